//! Twin of `fl_credit_turns`: a lane's last room for a packet goes to the inputs in turn.
//!
//! A clock edge is `cross` for each flit, `claim` for each head of a queue, and then `settle`.

use crate::hw::common::rr_pick::RrPointer;
use crate::hw::flit::Lane;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{bit, low_bits};

#[derive(Clone, Copy, Debug)]
struct Turn {
    /// The inputs that have made a claim in this cycle.
    wanting: u64,
    /// The holder, or else the last one.
    holder: u8,
    is_held: bool,
    is_served: bool,
}

/// Empty in a switch with one queue an input, whose allocator is fair already.
#[derive(Clone, Debug)]
pub struct CreditTurns {
    /// By lane, then by output.
    turns: Box<[Turn]>,
    ports: usize,
    /// Those that are held or claimed.
    active: Vec<u32>,
}

impl CreditTurns {
    pub fn new(ports: usize, lanes: usize, has_one_head: bool) -> Self {
        let turn = Turn { wanting: 0, holder: ports as u8 - 1, is_held: false, is_served: false };
        let turns = vec![turn; if has_one_head { 0 } else { ports * lanes }].into();
        Self { turns, ports, active: Vec::new() }
    }

    #[inline(always)]
    pub fn are_taken(&self) -> bool {
        !self.turns.is_empty()
    }

    #[inline(always)]
    fn place(&self, output: usize, lane: Lane) -> usize {
        usize::from(lane) * self.ports + output
    }

    #[inline(always)]
    pub fn cross(&mut self, input: usize, output: usize, lane: Lane) {
        if let Some(turn) = self.turns.get_mut(self.place(output, lane)) {
            turn.is_served = turn.is_held && usize::from(turn.holder) == input;
        }
    }

    #[inline(always)]
    pub fn claim(&mut self, input: usize, output: usize, lane: Lane) {
        let place = self.place(output, lane);
        let turn = &mut self.turns[place];
        if !turn.is_held && turn.wanting == 0 {
            self.active.push(place as u32);
        }
        turn.wanting |= bit(input);
    }

    /// Whether `input` may take the lane's last room.
    #[inline(always)]
    pub fn allows(&self, input: usize, output: usize, lane: Lane) -> bool {
        let turn = self.turns[self.place(output, lane)];
        !turn.is_held || usize::from(turn.holder) == input
    }

    #[inline(always)]
    pub fn settle(&mut self) {
        self.active.retain(|&place| {
            let Turn { wanting, mut holder, is_held, is_served } = self.turns[place as usize];
            let keeps = is_held && !is_served && wanting & bit(holder.into()) != 0;
            if !keeps && wanting != 0 {
                holder = RrPointer::past(holder.into()).pick(wanting) as u8;
            }
            let is_held = wanting != 0;
            self.turns[place as usize] = Turn { wanting: 0, holder, is_held, is_served: false };
            is_held
        });
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        let ports = self.ports;
        for (l, turns) in self.turns.chunks(ports).enumerate() {
            for (o, &Turn { holder, is_held, .. }) in turns.iter().enumerate() {
                let allowed = if is_held { bit(holder.into()) } else { low_bits(ports as u32) };
                let mask = RrPointer::past(holder.into()).mask(ports);
                scope!(probe, "g_output[{o}].g_lane[{l}]", {
                    probe.flag("is_held_q", is_held);
                    probe.set("allowed_q", ports, allowed);
                    scope!(probe, "u_turn", probe.set("mask_q", ports, mask));
                });
            }
        }
    }
}
