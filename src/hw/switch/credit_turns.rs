//! Twin of `fl_credit_turns`: a lane's last room for a packet goes to the inputs in turn.

use super::crossbar::Crossbar;
use super::input_buffer::InputBuffer;
use crate::hw::common::arbiter::Arbitrate;
use crate::hw::common::rr_arbiter::RrArbiter;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{bit, collect, members};

/// Empty in a switch with one lane, whose allocator is fair already.
#[derive(Clone, Debug)]
pub struct CreditTurns {
    /// By output, then by lane.
    turns: Box<[RrArbiter]>,
    lanes: usize,
    /// For each input, the lanes whose packet must wait for another input in this cycle.
    barred: Box<[u64]>,
}

/// Those of `inputs` whose next packet in `lane` wants `output`.
#[inline(always)]
fn wanting(buffers: &[impl InputBuffer], inputs: u64, output: usize, lane: usize) -> u64 {
    let wants = |input: usize| u64::from(buffers[input].wanted_port(lane) == Some(output)) << input;
    members(inputs).map(wants).sum()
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
                let wanting = wanting(buffers, waiting, output, lane);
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

    /// `input` has started a packet. So have the other `starters` of this cycle, whose lanes now
    /// show packets that the RTL does not see yet.
    #[inline(always)]
    pub fn started(
        &mut self,
        buffers: &[impl InputBuffer],
        (input, output): (usize, usize),
        waiting: u64,
        starters: u64,
    ) {
        if self.lanes == 0 {
            return;
        }
        let lane = usize::from(buffers[input].lane());
        let moved_on =
            collect(members(starters).filter(|&it| usize::from(buffers[it].lane()) == lane));
        let rivals = wanting(buffers, waiting & !moved_on, output, lane);
        let turn = &mut self.turns[output * self.lanes + lane];
        if turn.pick(rivals | bit(input)) == input {
            turn.advance(input);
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
