//! Twin of `fl_credit_turns`: a lane's last room for a packet goes to the inputs in turn.

use super::crossbar::Crossbar;
use super::input_buffer::InputBuffer;
use crate::hw::common::arbiter::Arbitrate;
use crate::hw::common::rr_arbiter::RrArbiter;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{bit, collect, contains, members};

/// Empty in a switch with one lane, whose allocator is fair already.
#[derive(Clone, Debug)]
pub struct CreditTurns {
    /// By output, then by lane.
    turns: Box<[RrArbiter]>,
    lanes: usize,
    /// For each input, the lanes whose packet must wait for another input in this cycle.
    barred: Box<[u64]>,
}

impl CreditTurns {
    pub fn new(ports: usize, lanes: usize) -> Self {
        let (lanes, inputs) = if lanes > 1 { (lanes, ports) } else { (0, 0) };
        let turns = vec![RrArbiter::new(ports); ports * lanes].into();
        Self { turns, lanes, barred: vec![0; inputs].into() }
    }

    /// Decides who waits in this cycle. `waiting` are the inputs with a packet.
    #[inline(always)]
    pub fn decide(&mut self, buffers: &[impl InputBuffer], waiting: u64, crossbar: &Crossbar) {
        if self.lanes == 0 {
            return;
        }
        self.barred.fill(0);
        for lane in 0..self.lanes {
            for output in members(crossbar.ready(0).credited(lane) & crossbar.scarce[lane]) {
                let wants = |&input: &usize| buffers[input].wanted_port(lane) == Some(output);
                let wanting = collect(members(waiting).filter(wants));
                if wanting != 0 {
                    let holder = self.turns[output * self.lanes + lane].pick(wanting);
                    members(wanting & !bit(holder))
                        .for_each(|input| self.barred[input] |= bit(lane));
                }
            }
        }
    }

    #[inline(always)]
    pub fn barred_lanes(&self, input: usize) -> u64 {
        self.barred.get(input).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn started(&mut self, input: usize, output: usize, lane: usize, crossbar: &Crossbar) {
        if self.lanes != 0 && contains(crossbar.scarce[lane], output) {
            self.turns[output * self.lanes + lane].advance(input);
        }
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        for (o, turns) in self.turns.chunks(self.lanes.max(1)).enumerate() {
            for (l, turn) in turns.iter().enumerate() {
                scope!(probe, "g_output[{o}].g_lane[{l}].u_turn", turn.registers(probe));
            }
        }
    }
}
