//! Twin of `fl_flow_scheduler`: the entry for a new flow, and the entry that sends next.

use super::flow_table::FlowTable;
use crate::hw::common::arbiter::Arbiter;
use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::flit::Lane;
use crate::hw::pkg::{ArbiterKind, SourceOrder, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{contains, low_bits};

#[derive(Clone, Debug)]
enum Order {
    RoundRobin { lanes: IndexArbiter, entries: Box<[Arbiter]> },
    Ring { oldest: usize, free: usize },
}

#[derive(Clone, Debug)]
pub struct FlowScheduler {
    pub entries: usize,
    order: Order,
}

fn step(entry: &mut usize, entries: usize) {
    *entry = if *entry + 1 == entries { 0 } else { *entry + 1 };
}

impl FlowScheduler {
    pub fn new(entries: usize, lanes: usize, order: SourceOrder, kind: ArbiterKind) -> Self {
        let order = match order {
            SourceOrder::PerDestination => Order::RoundRobin {
                lanes: IndexArbiter::new(lanes),
                entries: vec![Arbiter::new(kind, entries); lanes].into(),
            },
            SourceOrder::Fifo => Order::Ring { oldest: 0, free: 0 },
        };
        Self { entries, order }
    }

    #[inline(always)]
    pub fn free_entry(&self, valid: u64) -> Option<usize> {
        (valid != low_bits(self.entries as u32)).then_some(match self.order {
            Order::RoundRobin { .. } => valid.trailing_ones() as usize,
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
    pub fn pick(
        &mut self,
        table: &FlowTable,
        held: u64,
        has_room: impl Fn(Lane) -> bool,
    ) -> Option<usize> {
        match &mut self.order {
            Order::RoundRobin { lanes, entries } => {
                let ready = |lane| table.entries_of(lane) & !held;
                let asking = table.lanes().filter(|&lane| has_room(lane) && ready(lane) != 0);
                lanes.last = lanes.pick(asking)?;
                let turn = &mut entries[usize::from(lanes.last)];
                let entry = turn.pick(ready(lanes.last));
                turn.advance(entry);
                Some(entry)
            }
            &mut Order::Ring { oldest, .. } => (contains(table.valid & !held, oldest)
                && has_room(table.lane(oldest)))
            .then_some(oldest),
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
            Order::RoundRobin { ref lanes, ref entries } => scope!(probe, "g_round_robin", {
                scope!(probe, "u_lanes", lanes.registers(probe, entries.len()));
                for (l, turn) in entries.iter().enumerate() {
                    scope!(probe, "g_lane[{l}].u_entries", turn.registers(probe));
                }
            }),
            Order::Ring { oldest, free } => scope!(probe, "g_ring", {
                probe.value("oldest_q", index_width(self.entries), oldest);
                probe.value("free_q", index_width(self.entries), free);
            }),
        }
    }
}
