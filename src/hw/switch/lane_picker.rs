//! Twin of `fl_lane_picker`: chooses among the lanes of an input buffer, so that none starves.

use crate::hw::common::arbiter::Arbitrate;
use crate::hw::common::matrix_arbiter::MatrixArbiter;
use crate::hw::common::rr_arbiter::RrArbiter;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::bit;

const PATIENCE: u8 = 15;

/// `credited` is always the lanes whose next packet has room beyond its port.
#[derive(Clone, Debug)]
pub struct LanePicker {
    turn: MatrixArbiter,
    watch: RrArbiter,
    passed: u8,
}

impl LanePicker {
    pub fn new(lanes: usize) -> Self {
        Self { turn: MatrixArbiter::new(lanes), watch: RrArbiter::new(lanes), passed: 0 }
    }

    #[inline(always)]
    pub fn may_ask(&self, credited: impl FnOnce() -> u64) -> u64 {
        if self.passed < PATIENCE {
            return u64::MAX;
        }
        match credited() {
            0 => 0,
            lanes => bit(self.watch.pick(lanes)),
        }
    }

    /// The lane that starts, among those that want the granted port.
    #[inline(always)]
    pub fn choose(&mut self, credited: u64, wanting_port: u64) -> usize {
        let lane = self.turn.grant(credited & wanting_port & self.may_ask(|| credited));
        if lane == self.watch.pick(credited) {
            self.watch.advance(lane);
            self.passed = 0;
        } else {
            self.passed += 1;
        }
        lane
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        probe.value("passed_q", 4, self.passed);
        scope!(probe, "u_turn", self.turn.registers(probe));
        scope!(probe, "u_watch", self.watch.registers(probe));
    }
}
