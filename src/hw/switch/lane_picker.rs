//! Twin of `fl_lane_picker`: chooses among the lanes of an input buffer, so that none starves.

use super::input_buffer::{Head, Ways};
use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::bit;

const PATIENCE: u8 = 15;

/// `heads` are always the next packets of the lanes that have one, in any order.
#[derive(Clone, Debug)]
pub struct LanePicker {
    /// By port.
    turns: Box<[IndexArbiter]>,
    watch: IndexArbiter,
    passed: u8,
}

impl LanePicker {
    pub fn new(ports: usize, lanes: usize) -> Self {
        let arbiter = IndexArbiter::new(lanes);
        let turns = vec![arbiter; if lanes > 1 { ports } else { 0 }].into();
        Self { turns, watch: arbiter, passed: 0 }
    }

    /// The ports that the lanes ask for, free or not.
    #[inline(always)]
    pub fn request(&self, heads: &[Head], ways: impl Ways) -> u64 {
        if self.passed < PATIENCE {
            return heads.iter().fold(0, |ports, &head| ports | ways(head));
        }
        let credited = heads.iter().filter(|&&head| ways(head) != 0);
        credited.min_by_key(|head| self.watch.rank(head.lane)).map_or(0, |&head| ways(head))
    }

    /// The place in `heads` of the packet that starts when `port` is granted.
    #[inline(always)]
    pub fn choose(&mut self, heads: &[Head], port: usize, ways: impl Ways) -> usize {
        let turn = &mut self.turns[port];
        // A rank above a place, so that the least of these is the winner.
        let (mut watched, mut next) = (u32::MAX, u32::MAX);
        for (place, &head) in (0..).zip(heads) {
            let way = ways(head);
            let bid = |arbiter: IndexArbiter, asks: bool| {
                (u32::from(arbiter.rank(head.lane)) << 16 | place) | u32::from(asks).wrapping_sub(1)
            };
            watched = watched.min(bid(self.watch, way != 0));
            next = next.min(bid(*turn, way == bit(port)));
        }
        let place = usize::from(if self.passed < PATIENCE { next } else { watched } as u16);
        turn.last = heads[place].lane;
        if place == usize::from(watched as u16) {
            (self.watch, self.passed) = (*turn, 0);
        } else {
            self.passed += 1;
        }
        place
    }

    pub fn registers(&self, probe: &mut impl Probe, lanes: usize) {
        probe.value("passed_q", 4, self.passed);
        scope!(probe, "u_watch", self.watch.registers(probe, lanes));
        for (p, turn) in self.turns.iter().enumerate() {
            scope!(probe, "g_port[{p}].u_turn", turn.registers(probe, lanes));
        }
    }
}
