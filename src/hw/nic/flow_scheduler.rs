//! Twin of `fl_flow_scheduler`: the entry for a new flow, and the entry that sends next.

use crate::hw::common::arbiter::Arbitrate;
use crate::hw::common::rr_arbiter::RrArbiter;
use crate::hw::pkg::{SourceOrder, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{contains, low_bits};

#[derive(Clone, Copy, Debug)]
enum Order {
    RoundRobin(RrArbiter),
    Ring { oldest: usize, free: usize },
}

#[derive(Clone, Copy, Debug)]
pub struct FlowScheduler {
    pub entries: usize,
    order: Order,
}

fn step(entry: &mut usize, entries: usize) {
    *entry = if *entry + 1 == entries { 0 } else { *entry + 1 };
}

impl FlowScheduler {
    pub fn new(entries: usize, order: SourceOrder) -> Self {
        let order = match order {
            SourceOrder::PerDestination => Order::RoundRobin(RrArbiter::new(entries)),
            SourceOrder::Fifo => Order::Ring { oldest: 0, free: 0 },
        };
        Self { entries, order }
    }

    #[inline(always)]
    pub fn free_entry(&self, valid: u64) -> Option<usize> {
        (valid != low_bits(self.entries as u32)).then_some(match self.order {
            Order::RoundRobin(_) => valid.trailing_ones() as usize,
            Order::Ring { free, .. } => free,
        })
    }

    #[inline(always)]
    pub fn posted(&mut self) {
        if let Order::Ring { free, .. } = &mut self.order {
            step(free, self.entries);
        }
    }

    #[inline(always)]
    pub fn pick(&mut self, eligible: u64) -> Option<usize> {
        match &mut self.order {
            Order::RoundRobin(turn) => (eligible != 0).then(|| turn.grant(eligible)),
            Order::Ring { oldest, .. } => contains(eligible, *oldest).then_some(*oldest),
        }
    }

    /// Told of each picked packet.
    #[inline(always)]
    pub fn picked(&mut self, ends_flow: bool) {
        if let Order::Ring { oldest, .. } = &mut self.order
            && ends_flow
        {
            step(oldest, self.entries);
        }
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe) {
        match self.order {
            Order::RoundRobin(turn) => {
                scope!(probe, "g_round_robin.u_turn", turn.registers(probe));
            }
            Order::Ring { oldest, free } => scope!(probe, "g_ring", {
                probe.value("oldest_q", index_width(self.entries), oldest);
                probe.value("free_q", index_width(self.entries), free);
            }),
        }
    }
}
