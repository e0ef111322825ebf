//! One cycle of a switch's inputs: their flits cross, and their packets bid for the outputs.

use super::allocator::Bidders;
use super::credit_turns::CreditTurns;
use super::crossbar::Crossbar;
use super::detours::Detours;
use super::feedback::Feedback;
use super::input_buffer::{Head, InputBuffer, Request, Ways};
use super::output_stops::OutputStops;
use super::priorities::Priorities;
use super::time_to_wait::TimeToWait;
use crate::hw::common::generator::Generator;
use crate::hw::flit::{Flit, Lane};
use crate::hw::keys::Notice;
use crate::hw::set::{assign, bit, contains, members};
use crate::hw::trail::Trail;

/// What a switch does about congestion. The first five befall a line of a CAM.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Allocated,
    Refused,
    Released,
    Stopped,
    Restarted,
    Marked,
    /// These two befall a lane, under PFC.
    Paused,
    Resumed,
    /// The head of a speculative packet has become its NACK.
    Dropped,
    /// A further flit of that packet.
    Discarded,
}

/// Told of all that a switch will have on its outputs in the next cycle, and of each event.
pub trait Wires {
    fn flit(&mut self, _output: usize, _: Flit) {}
    fn trail(&mut self, _output: usize, _: &Trail) {}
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
    pub feedback: Option<Box<Feedback>>,
    pub priorities: Option<Box<Priorities>>,
    pub time_to_wait: Option<Box<TimeToWait>>,
}

impl Outputs {
    /// The port that a packet wants, and its lane beyond. An expired one goes back as its NACK.
    #[inline(always)]
    fn aim(&self, input: usize, head: Head) -> (usize, Lane) {
        let Request { port, onward, .. } = head.request;
        match &self.time_to_wait {
            Some(time) if head.has_expired => (input, time.reply_lane),
            _ => (self.detours.as_ref().map_or(port, |it| it.port(onward, port)).into(), onward),
        }
    }

    /// `port` as a set, if the input may spend its credit.
    #[inline(always)]
    fn credited(&self, input: usize, port: usize, onward: Lane) -> u64 {
        let room = self.crossbar.credits.room(onward);
        let is_kept = self.turns.are_taken() && contains(room.for_one & !room.for_two, port);
        let may_go = !is_kept || self.turns.allows(input, port, onward);
        room.for_one & u64::from(may_go) << port
    }

    #[inline(always)]
    fn ways(&self, input: usize) -> impl Ways {
        move |head| {
            let (port, onward) = self.aim(input, head);
            let allowed = self.priorities.as_ref().map_or(u64::MAX, |it| it.allows(input, onward));
            self.credited(input, port, onward) & allowed
        }
    }

    /// The lane beyond, for the packet that is `leaving` an input.
    pub fn onward(&self, leaving: Head) -> Lane {
        self.aim(0, leaving).1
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
    /// Whether credits go back, as they do but for PFC.
    pub repays: bool,
    /// The inputs with a packet that has not started, and those with one that is leaving.
    pub waiting: u64,
    pub reading: u64,
}

impl<B: InputBuffer, W: Wires> Round<'_, B, W> {
    #[inline(always)]
    pub fn cross(&mut self) {
        self.drain();
        let Outputs { crossbar, turns, detours, feedback, time_to_wait, .. } = self.outputs;
        if let Some(telemetry) = feedback.as_mut().and_then(|it| it.telemetry_mut()) {
            telemetry.settle(crossbar.heads());
        }
        crossbar.valid = crossbar.crossing;
        for output in members(crossbar.crossing) {
            let input = usize::from(crossbar.source[output]);
            let buffer = &mut self.buffers[input];
            let mut flit = buffer.read();
            let more = buffer.reader().is_valid();
            let mut stays = more;
            if let Some(time) = time_to_wait.as_mut().filter(|_| flit.head) {
                let is_dropped = contains(time.dropping, input);
                flit.header = time.cross(flit.header, is_dropped);
                if is_dropped {
                    (flit.lane, stays) = (time.reply_lane, false);
                    assign(&mut time.draining, input, more);
                    self.wires.event(Event::Dropped);
                }
            }
            crossbar.cross(output, flit, stays);
            turns.cross(input, output, flit.lane);
            if let Some(feedback) = feedback {
                let is_victim = !contains(crossbar.credits.room(flit.lane).for_two, output);
                if feedback.cross(input, output, &mut flit, is_victim) {
                    self.wires.event(Event::Marked);
                }
                if let Some(telemetry) = feedback.telemetry().filter(|_| flit.head) {
                    self.wires.trail(output, &telemetry.leaving[output]);
                }
                crossbar.flits[output] = flit;
            }
            detours.iter_mut().for_each(|detours| detours.note_change(output, flit.lane));
            assign(&mut self.reading, input, more);
            self.wires.flit(output, flit);
            if more && self.repays {
                self.wires.credit(input, buffer.leaving().lane);
            }
        }
    }

    /// Reads on in the dropped packets, for their credits.
    #[inline(always)]
    fn drain(&mut self) {
        let Some(time) = &mut self.outputs.time_to_wait else { return };
        for input in members(time.draining) {
            let buffer = &mut self.buffers[input];
            buffer.read();
            self.wires.event(Event::Discarded);
            if !buffer.reader().is_valid() {
                time.draining &= !bit(input);
                self.reading &= !bit(input);
            } else if self.repays {
                self.wires.credit(input, buffer.leaving().lane);
            }
        }
    }

    /// Tells the turns and the priorities what the head of each queue wants.
    #[inline(always)]
    pub fn claim(&mut self) {
        let mut priorities = self.outputs.priorities.take();
        priorities.iter_mut().for_each(|it| it.open(self.waiting));
        for input in members(self.waiting) {
            for &head in self.buffers[input].heads() {
                let (port, onward) = self.outputs.aim(input, head);
                self.outputs.turns.claim(input, port, onward);
                if let Some(priorities) = &mut priorities {
                    priorities.claim(
                        input,
                        port,
                        onward,
                        self.outputs.credited(input, port, onward),
                    );
                }
            }
        }
        let (bidders, free) = (self.waiting & !self.reading, !self.outputs.crossbar.crossing);
        priorities.iter_mut().for_each(|it| it.rank(bidders, free));
        self.outputs.priorities = priorities;
    }

    /// Ends a cycle in which some packet has waited.
    #[inline(always)]
    pub fn age(&mut self) {
        let Some(time) = &mut self.outputs.time_to_wait else { return };
        time.count();
        members(self.waiting).for_each(|input| self.buffers[input].age(|it| time.is_overdue(it)));
    }
}

impl<B: InputBuffer, W: Wires> Bidders for Round<'_, B, W> {
    #[inline(always)]
    fn inputs(&self) -> u64 {
        self.waiting & !self.reading
    }

    #[inline(always)]
    fn request(&mut self, input: usize) -> u64 {
        self.buffers[input].bid(self.outputs.ways(input), !self.outputs.crossbar.crossing)
    }

    #[inline(always)]
    fn grant(&mut self, input: usize, output: usize) {
        let buffer = &mut self.buffers[input];
        buffer.start(output, self.outputs.ways(input));
        self.outputs.crossbar.connect(input, output);
        if let Some(time) = &mut self.outputs.time_to_wait {
            assign(&mut time.dropping, input, buffer.leaving().has_expired);
        }
        assign(&mut self.waiting, input, buffer.has_waiting());
        self.reading |= bit(input);
        if self.repays {
            self.wires.credit(input, buffer.leaving().lane);
        }
    }

    fn rest(&mut self) -> bool {
        let (dice, seed) = &mut self.dice;
        dice.draw(*seed).is_multiple_of(8)
    }
}
