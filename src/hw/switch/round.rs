//! One cycle of a switch's inputs: their flits cross, and their packets bid for the outputs.

use super::allocator::Bidders;
use super::credit_turns::CreditTurns;
use super::crossbar::Crossbar;
use super::detours::Detours;
use super::input_buffer::{Head, InputBuffer, Request, Ways};
use super::marking::Marking;
use super::output_stops::OutputStops;
use crate::hw::common::generator::Generator;
use crate::hw::flit::{Flit, Lane};
use crate::hw::keys::Notice;
use crate::hw::set::{assign, bit, contains, members};

/// What a switch does about congestion. All but the last befall a line of a CAM.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Allocated,
    Refused,
    Released,
    Stopped,
    Restarted,
    Marked,
}

/// Told of all that a switch will have on its outputs in the next cycle, and of each event.
pub trait Wires {
    fn flit(&mut self, _output: usize, _: Flit) {}
    fn credit(&mut self, _input: usize, _: Lane) {}
    fn notice(&mut self, _input: usize, _: Notice) {}
    fn event(&mut self, _: Event) {}
}

impl Wires for () {}

/// All that a switch keeps for its outputs.
#[derive(Clone, Debug)]
pub struct Outputs {
    pub crossbar: Crossbar,
    pub turns: CreditTurns,
    pub detours: Option<Box<Detours>>,
    pub stops: Option<Box<OutputStops>>,
    pub marking: Option<Box<Marking>>,
}

impl Outputs {
    #[inline(always)]
    fn port(&self, Request { port, onward, .. }: Request) -> usize {
        self.detours.as_ref().map_or(port, |detours| detours.port(onward, port)).into()
    }

    #[inline(always)]
    fn ways(&self, input: usize) -> impl Ways {
        move |Head { request, .. }| {
            let (port, room) = (self.port(request), self.crossbar.credits.room(request.onward));
            let is_kept = self.turns.are_taken() && contains(room.for_one & !room.for_two, port);
            let may_go = !is_kept || self.turns.is_held_by(input, port, request.onward);
            room.for_one & u64::from(may_go) << port
        }
    }

    /// A credit has come back.
    #[inline(always)]
    pub fn credit(&mut self, output: usize, lane: Lane) {
        self.crossbar.credits.give(output, lane);
        self.detours.iter_mut().for_each(|detours| detours.note_change(output, lane));
    }

    pub fn notice(&mut self, output: usize, notice: Notice) {
        self.stops.iter_mut().for_each(|stops| stops.hear(output, notice));
    }
}

pub struct Round<'a, B, W> {
    pub buffers: &'a mut [B],
    pub outputs: &'a mut Outputs,
    /// For a wavefront, with its seed.
    pub dice: (&'a mut Generator, u32),
    pub wires: &'a mut W,
    /// The inputs with a packet that has not started, and those with one that is leaving.
    pub waiting: u64,
    pub reading: u64,
}

impl<B: InputBuffer, W: Wires> Round<'_, B, W> {
    #[inline(always)]
    pub fn cross(&mut self) {
        let Outputs { crossbar, detours, marking, .. } = self.outputs;
        crossbar.valid = crossbar.crossing;
        for output in members(crossbar.crossing) {
            let input = usize::from(crossbar.source[output]);
            let buffer = &mut self.buffers[input];
            let mut flit = buffer.read();
            let more = buffer.reader().is_valid();
            crossbar.cross(output, flit, more);
            if let Some(marking) = marking {
                let is_victim = !contains(crossbar.credits.room(flit.lane).for_two, output);
                if marking.cross(output, &mut flit, is_victim) {
                    crossbar.flits[output] = flit;
                    self.wires.event(Event::Marked);
                }
            }
            detours.iter_mut().for_each(|detours| detours.note_change(output, flit.lane));
            assign(&mut self.reading, input, more);
            self.wires.flit(output, flit);
            if more {
                self.wires.credit(input, buffer.leaving().lane);
            }
        }
    }

    /// Finds the input whose turn it is, at each lane of each output.
    #[inline(always)]
    pub fn claim_turns(&mut self) {
        self.outputs.turns.open();
        for input in members(self.waiting) {
            for &Head { request, .. } in self.buffers[input].heads() {
                let port = self.outputs.port(request);
                if contains(self.outputs.crossbar.credits.room(request.onward).for_one, port) {
                    self.outputs.turns.claim(input, port, request.onward);
                }
            }
        }
    }

    /// `granted` are the outputs at which a packet has just started.
    #[inline(always)]
    pub fn pass_turns(&mut self, granted: u64) {
        for output in members(granted) {
            let input = usize::from(self.outputs.crossbar.source[output]);
            self.outputs.turns.started(input, output, self.buffers[input].leaving().request.onward);
        }
    }
}

impl<B: InputBuffer, W: Wires> Bidders for Round<'_, B, W> {
    #[inline(always)]
    fn inputs(&self) -> u64 {
        self.waiting & !self.reading
    }

    #[inline(always)]
    fn request(&self, input: usize) -> u64 {
        self.buffers[input].request(self.outputs.ways(input), !self.outputs.crossbar.crossing)
    }

    #[inline(always)]
    fn grant(&mut self, input: usize, output: usize) {
        let buffer = &mut self.buffers[input];
        buffer.start(output, self.outputs.ways(input));
        self.outputs.crossbar.connect(input, output);
        assign(&mut self.waiting, input, buffer.has_waiting());
        self.reading |= bit(input);
        self.wires.credit(input, buffer.leaving().lane);
    }

    fn rest(&mut self) -> bool {
        let (dice, seed) = &mut self.dice;
        dice.draw(*seed).is_multiple_of(8)
    }
}
