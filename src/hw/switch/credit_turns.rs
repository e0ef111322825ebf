//! Twin of `fl_credit_turns`: a lane's last room for a packet goes to the inputs in turn.

use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::common::rr_pick::RrPointer;
use crate::hw::flit::Lane;
use crate::hw::probe::{Probe, scope};

const NOBODY: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
struct Turn {
    arbiter: IndexArbiter,
    /// The rank of this cycle's holder.
    holder: u16,
}

/// Empty in a switch with one queue an input, whose allocator is fair already.
#[derive(Clone, Debug)]
pub struct CreditTurns {
    /// By lane, then by output.
    turns: Box<[Turn]>,
    ports: usize,
    /// Those that have a holder.
    claimed: Vec<u32>,
}

impl CreditTurns {
    pub fn new(ports: usize, lanes: usize, has_one_head: bool) -> Self {
        let turn = Turn { arbiter: IndexArbiter::new(ports), holder: NOBODY };
        let turns = vec![turn; if has_one_head { 0 } else { ports * lanes }].into();
        Self { turns, ports, claimed: Vec::new() }
    }

    #[inline(always)]
    pub fn are_taken(&self) -> bool {
        !self.turns.is_empty()
    }

    #[inline(always)]
    fn place(&self, output: usize, lane: Lane) -> usize {
        usize::from(lane) * self.ports + output
    }

    /// Forgets the claims of the last cycle.
    #[inline(always)]
    pub fn open(&mut self) {
        self.claimed.drain(..).for_each(|place| self.turns[place as usize].holder = NOBODY);
    }

    /// A claim may be left out where the lane has no room, as nothing can start there.
    #[inline(always)]
    pub fn claim(&mut self, input: usize, output: usize, lane: Lane) {
        let place = self.place(output, lane);
        let Turn { arbiter, holder } = &mut self.turns[place];
        *holder = arbiter.rank(input as u16).min(*holder);
        self.claimed.push(place as u32);
    }

    /// Only for an input that has made this claim, and before any packet starts at `output`.
    #[inline(always)]
    pub fn is_held_by(&self, input: usize, output: usize, lane: Lane) -> bool {
        let Turn { arbiter, holder } = self.turns[self.place(output, lane)];
        arbiter.rank(input as u16) == holder
    }

    /// Told of each start, once no input will ask for a holder again in this cycle.
    #[inline(always)]
    pub fn started(&mut self, input: usize, output: usize, lane: Lane) {
        if self.is_held_by(input, output, lane) {
            self.turns[self.place(output, lane)].arbiter.last = input as u16;
        }
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        for (l, turns) in self.turns.chunks(self.ports).enumerate() {
            for (o, turn) in turns.iter().enumerate() {
                let mask = RrPointer::past(turn.arbiter.last.into()).mask(self.ports);
                scope!(
                    probe,
                    "g_output[{o}].g_lane[{l}].u_turn",
                    probe.set("mask_q", self.ports, mask)
                );
            }
        }
    }
}
