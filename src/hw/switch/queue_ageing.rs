//! Twin of `fl_queue_ageing`: bounds the priority of control packets at one input.
//!
//! A clock edge is a `claim` for each head of a ranked queue, `start` if a packet does, and `settle`.

use std::hint::select_unpredictable;

use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::flit::Lane;
use crate::hw::pkg::count_width;
use crate::hw::probe::{Probe, scope};

const PATIENCE: u8 = 8;

/// What a cycle has shown so far.
#[derive(Clone, Copy, Debug)]
struct Seen {
    /// The port at which the watched head has credit, as a set.
    way: u64,
    /// The least rank of a queue with credit, which no `u16` holds if there is none.
    next: u32,
    started: Option<Lane>,
}

const NOTHING: Seen = Seen { way: 0, next: u32::MAX, started: None };

#[derive(Clone, Copy, Debug)]
pub struct QueueAgeing {
    watch: IndexArbiter,
    age: u8,
    seen: Seen,
}

impl QueueAgeing {
    pub fn new(ranked: usize) -> Self {
        Self { watch: IndexArbiter::new(ranked), age: 0, seen: NOTHING }
    }

    #[inline(always)]
    pub fn claim(&mut self, queue: Lane, way: u64) {
        let rank = self.watch.rank(queue).into();
        self.seen.way |= select_unpredictable(queue == self.watch.last, way, 0);
        self.seen.next = self.seen.next.min(select_unpredictable(way != 0, rank, u32::MAX));
    }

    #[inline(always)]
    pub fn promotes(&self, queue: Lane) -> bool {
        (self.age == PATIENCE) & (queue == self.watch.last)
    }

    #[inline(always)]
    pub fn start(&mut self, queue: Lane) {
        self.seen.started = Some(queue);
    }

    #[inline(always)]
    pub fn settle(&mut self, barred: u64, open: u64) {
        let Seen { way, next, started } = std::mem::replace(&mut self.seen, NOTHING);
        if way == 0 || started == Some(self.watch.last) {
            self.age = 0;
            if let Ok(rank) = u16::try_from(next) {
                self.watch.last = self.watch.of_rank(rank);
            }
        } else if way & barred != 0 && (way & open != 0 || started.is_some()) {
            self.age = PATIENCE.min(self.age + 1);
        }
    }

    pub fn registers(&self, probe: &mut impl Probe, ranked: usize) {
        scope!(probe, "u_ageing.g_ranked", {
            probe.value("age_q", count_width(PATIENCE.into()), self.age);
            scope!(probe, "u_watch", self.watch.registers(probe, ranked));
        });
    }
}
