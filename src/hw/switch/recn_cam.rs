//! Twin of `fl_recn_cam`: the ternary lines by which a switch input sets congested flows aside.
//!
//! Where a method takes a queue as an `Option`, `None` is the cold queue.

use anyhow::Result;

use crate::hw::Twin;
use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::flit::MAX_BUFFER_FLITS;
use crate::hw::keys::{CamMessage, Prefix};
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{MAX_SET, count_width, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, contains, members};

pub const MAX_HOLD: usize = 1 << 16;

/// The answer to a request for a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    New(usize),
    Existing(usize),
    Refused,
}

impl Allocation {
    pub fn line(self) -> Option<usize> {
        match self {
            Self::New(line) | Self::Existing(line) => Some(line),
            Self::Refused => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: Option<usize>,
    pub to: usize,
}

/// All that the user does in one cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Commands {
    pub allocate: Option<Prefix>,
    pub movement: Option<Move>,
    pub leave: Option<usize>,
    pub notify_ready: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub allocation: Option<Allocation>,
    pub released: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct CamShape {
    pub lines: usize,
    pub key_width: u32,
    pub lookups: usize,
    pub packets: u32,
    pub xoff: u32,
    pub xon: u32,
    pub hold: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Line {
    prefix: Prefix,
    count: u32,
    idle: u32,
}

#[derive(Clone, Debug)]
pub struct RecnCam {
    pub shape: CamShape,
    lines: Box<[Line]>,
    valid: u64,
    occupied: u64,
    stop: u64,
    sent: u64,
    offer: Option<usize>,
    turns: IndexArbiter,
}

impl RecnCam {
    pub fn empty(shape: CamShape) -> Self {
        Self {
            shape,
            lines: vec![Line::default(); shape.lines].into(),
            valid: 0,
            occupied: 0,
            stop: 0,
            sent: 0,
            offer: None,
            turns: IndexArbiter::new(shape.lines),
        }
    }

    pub fn valid(&self) -> u64 {
        self.valid
    }

    /// The lines that hold a packet.
    pub fn occupied(&self) -> u64 {
        self.occupied
    }

    pub fn stopped(&self) -> u64 {
        self.stop
    }

    pub fn prefix(&self, line: usize) -> Prefix {
        self.lines[line].prefix
    }

    pub fn count(&self, line: usize) -> u32 {
        self.lines[line].count
    }

    /// Whether a step without an allocation, a move or a departure would change nothing.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.valid == self.occupied && self.stop == self.sent && self.offer.is_none()
    }

    /// The lines that `key` matches.
    #[inline(always)]
    pub fn matches(&self, key: u64, home: Option<u64>) -> u64 {
        self.matches_among(self.valid, key, home)
    }

    /// `lines` may be those that were valid before the last step.
    #[inline(always)]
    pub fn matches_among(&self, lines: u64, key: u64, home: Option<u64>) -> u64 {
        members(lines).fold(0, |matches, line| {
            matches | u64::from(self.prefix(line).matches(key, self.shape.key_width, home)) << line
        })
    }

    /// Where the head of queue `from` moves: to the shortest of its `matches` that is longer. Older
    /// packets of its flow may wait there, so a longer step would overtake them.
    #[inline(always)]
    pub fn next_line(&self, matches: u64, from: Option<usize>) -> Option<usize> {
        let present = from.map_or(0, |line| self.prefix(line).mask);
        let longer = members(matches).filter(|&line| self.prefix(line).mask > present);
        longer.min_by_key(|&line| self.prefix(line).mask)
    }

    /// The message on offer in this cycle.
    #[inline(always)]
    pub fn message(&self) -> Option<CamMessage> {
        let line = self.offer?;
        Some(CamMessage { line, stop: !contains(self.sent, line), prefix: self.prefix(line) })
    }

    /// Takes the clock edge.
    #[inline]
    pub fn step(&mut self, commands: &Commands) -> Outcome {
        // Allocation comes first, so that it finds no line free that this cycle releases.
        let allocation = commands.allocate.map(|prefix| self.allocate(prefix));
        let target = commands.movement.map(|movement| movement.to);
        let wanted = as_set(allocation.and_then(Allocation::line)) | as_set(target);
        let released = self.age(wanted);
        self.notify(commands.notify_ready);
        self.count_packets(commands);
        Outcome { allocation, released }
    }

    fn allocate(&mut self, prefix: Prefix) -> Allocation {
        if let Some(line) = members(self.valid).find(|&line| self.prefix(line) == prefix) {
            return Allocation::Existing(line);
        }
        let first_free = self.valid.trailing_ones() as usize;
        let Some(line) = self.lines.get_mut(first_free) else { return Allocation::Refused };
        line.prefix = prefix;
        self.valid |= bit(first_free);
        Allocation::New(first_free)
    }

    /// Runs the hold time of the empty lines, and returns those that it released.
    fn age(&mut self, wanted: u64) -> u64 {
        members(wanted).for_each(|line| self.lines[line].idle = 0);
        let mut expired = 0;
        for line in members(self.valid & !self.occupied & !wanted) {
            let idle = &mut self.lines[line].idle;
            if *idle + 1 < self.shape.hold {
                *idle += 1;
            } else {
                expired |= bit(line);
            }
        }
        let released = expired & !self.sent & !as_set(self.offer);
        self.valid &= !released;
        released
    }

    fn notify(&mut self, ready: bool) {
        if ready || self.offer.is_none() {
            let taken = as_set(self.offer);
            let unsent = (self.stop ^ self.sent) & !taken;
            self.sent ^= taken;
            let picked = self.turns.pick(members(unsent).map(|line| line as u16));
            self.offer = picked.map(usize::from);
            self.turns.last = picked.unwrap_or(self.turns.last);
        }
    }

    fn count_packets(&mut self, commands: &Commands) {
        let entering = as_set(commands.movement.map(|movement| movement.to));
        let moving_out = as_set(commands.movement.and_then(|movement| movement.from));
        let leaving = as_set(commands.leave);
        // The thresholds see only the net change of a line.
        for line in members(entering | moving_out | leaving) {
            let one_if_in = |set| u32::from(contains(set, line));
            let count =
                self.count(line) - one_if_in(moving_out) - one_if_in(leaving) + one_if_in(entering);
            let CamShape { xoff, xon, .. } = self.shape;
            let stop = if contains(self.stop, line) { count > xon } else { count >= xoff };
            self.lines[line].count = count;
            assign(&mut self.occupied, line, count != 0);
            assign(&mut self.stop, line, stop);
        }
    }

    /// Shows a field that has a meaning only in valid lines.
    fn show_valid(
        &self,
        probe: &mut impl Probe,
        name: &'static str,
        width: u32,
        field: impl Fn(&Line) -> u64,
    ) {
        let live = members(self.valid).map(|line| (line, field(&self.lines[line])));
        probe.words(name, width, self.shape.lines, live);
    }

    fn show_counts(&self, probe: &mut impl Probe, name: &'static str) {
        let counts = self.lines.iter().map(|line| line.count);
        probe.array(name, count_width(self.shape.packets as usize), counts);
    }
}

/// A line as the ports name it: one-hot, or zero for none.
#[inline(always)]
pub fn as_set(line: Option<usize>) -> u64 {
    line.map_or(0, bit)
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CamInputs {
    pub exclude_home: bool,
    pub home: u64,
    /// A word of one bit for each port: there can be more of them than a set holds.
    pub lookup: Vec<u64>,
    pub lookup_key: Vec<u64>,
    pub lookup_from: Vec<u64>,
    pub alloc: bool,
    pub alloc_value: u64,
    pub alloc_mask: u64,
    pub moving: bool,
    pub move_from: u64,
    pub move_to: u64,
    pub leave: u64,
    pub notify_ready: bool,
}

impl CamInputs {
    pub fn commands(&self) -> Commands {
        let to = members(self.move_to).next().filter(|_| self.moving);
        Commands {
            allocate: self.alloc.then(|| Prefix::of(self.alloc_value, self.alloc_mask)),
            movement: to.map(|to| Move { from: members(self.move_from).next(), to }),
            leave: members(self.leave).next(),
            notify_ready: self.notify_ready,
        }
    }
}

impl Twin for RecnCam {
    const MODULE: &'static str = "fl_recn_cam";
    type Inputs = CamInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let lines = parameters.number("Lines", 4, 1..=MAX_SET, "Lines, and set-aside queues")?;
        let key_width =
            parameters.width("KeyWidth", 12, 1..=64, "Bits of a route or an address")?;
        let meaning = "Lookup ports; Lines + 1 serve the head of every queue at once";
        let lookups = parameters.number("Lookups", 2, 1..=MAX_SET + 1, meaning)?;
        let packets = parameters.number(
            "Packets",
            64,
            1..=MAX_BUFFER_FLITS,
            "The most packets in one line",
        )?;
        let meaning = "Packets at which a line stops the sender; at most Packets";
        let xoff = parameters.number("Xoff", packets.min(6), 1..=packets, meaning)?;
        let meaning = "Packets at which a line restarts the sender; below Xoff";
        let xon = parameters.number("Xon", xoff / 2, 0..=xoff - 1, meaning)?;
        let hold =
            parameters.number("Hold", 8, 1..=MAX_HOLD, "Cycles that an empty line is kept")?;
        let [packets, xoff, xon, hold] = [packets, xoff, xon, hold].map(|number| number as u32);
        Ok(Self::empty(CamShape { lines, key_width, lookups, packets, xoff, xon, hold }))
    }

    fn pins(&self, inputs: &mut CamInputs, pins: &mut impl Pins) {
        let CamShape { lines, key_width, lookups, .. } = self.shape;
        pins.flag("exclude_home_i", &mut inputs.exclude_home);
        pins.word("home_i", key_width, &mut inputs.home);
        pins.array("lookup_i", 1, lookups, &mut inputs.lookup);
        pins.array("lookup_key_i", key_width, lookups, &mut inputs.lookup_key);
        pins.array("lookup_from_i", lines as u32, lookups, &mut inputs.lookup_from);
        pins.flag("alloc_i", &mut inputs.alloc);
        pins.word("alloc_value_i", key_width, &mut inputs.alloc_value);
        pins.word("alloc_mask_i", key_width, &mut inputs.alloc_mask);
        pins.flag("move_i", &mut inputs.moving);
        pins.set("move_from_i", lines, &mut inputs.move_from);
        pins.set("move_to_i", lines, &mut inputs.move_to);
        pins.set("leave_i", lines, &mut inputs.leave);
        pins.flag("notify_ready_i", &mut inputs.notify_ready);
    }

    fn registers(&self, probe: &mut impl Probe) {
        let CamShape { lines, key_width, hold, .. } = self.shape;
        probe.set("valid_q", lines, self.valid);
        probe.set("stop_q", lines, self.stop);
        probe.set("sent_q", lines, self.sent);
        probe.set("offer_q", lines, as_set(self.offer));
        scope!(probe, "u_turns", self.turns.registers(probe, lines));
        self.show_valid(probe, "value_q", key_width, |line| line.prefix.value);
        self.show_valid(probe, "mask_q", key_width, |line| line.prefix.mask);
        self.show_valid(probe, "idle_q", index_width(hold as usize), |line| line.idle.into());
        self.show_counts(probe, "count_q");
    }

    fn tick(&mut self, inputs: &CamInputs, outputs: &mut impl Probe) {
        let CamShape { lines, key_width, lookups, .. } = self.shape;
        let home = inputs.exclude_home.then_some(inputs.home);
        let matches = |port: usize| match inputs.lookup[port] {
            0 => 0,
            _ => self.matches(inputs.lookup_key[port], home),
        };
        let next = |port: usize| match matches(port) {
            0 => 0,
            matches => as_set(self.next_line(matches, members(inputs.lookup_from[port]).next())),
        };
        outputs.array("lookup_match_o", lines as u32, (0..lookups).map(matches));
        outputs.array("lookup_next_o", lines as u32, (0..lookups).map(next));

        let CamMessage { line, stop, prefix } = self.message().unwrap_or_default();
        outputs.flag("notify_valid_o", self.offer.is_some());
        outputs.value("notify_line_o", index_width(lines), line);
        outputs.flag("notify_stop_o", stop);
        outputs.value("notify_value_o", key_width, prefix.value);
        outputs.value("notify_mask_o", key_width, prefix.mask);

        outputs.set("valid_o", lines, self.valid);
        outputs.set("stop_o", lines, self.stopped());
        self.show_valid(outputs, "mask_o", key_width, |line| line.prefix.mask);
        self.show_counts(outputs, "count_o");

        // Lockstep takes the short cut too, and so checks it.
        let quiet = self.is_idle() && !inputs.alloc && !inputs.moving && inputs.leave == 0;
        let Outcome { allocation, released } =
            if quiet { Outcome::default() } else { self.step(&inputs.commands()) };
        outputs.set("alloc_line_o", lines, as_set(allocation.and_then(Allocation::line)));
        outputs.flag("alloc_new_o", matches!(allocation, Some(Allocation::New(_))));
        outputs.flag("alloc_refused_o", allocation == Some(Allocation::Refused));
        outputs.set("release_o", lines, released);
    }
}

#[cfg(test)]
mod tests;
