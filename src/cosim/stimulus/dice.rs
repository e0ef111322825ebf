//! The random choices of a block run.

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::hw::set::{low_bits, members};

const KNOBS: usize = 16;
const EARLY_RESETS_END: u64 = 1 << 15;

/// Names one kind of event of a stimulus, by a number below 16.
#[derive(Clone, Copy)]
pub struct Knob(pub usize);

/// A run is a series of phases, and each gives every knob new odds, often extreme ones. Even odds
/// throughout would leave queues half full and never starve, flood or drain anything.
pub struct Dice {
    random: Xoshiro256PlusPlus,
    /// In 64ths.
    odds: [u64; KNOBS],
    /// Constant through a phase.
    favourite: u64,
    phase_left: u64,
    cycle: u64,
    /// Whether a reset is still to come, so that the block may be put in a state it never leaves.
    pub reset_will_come: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (favourite, phase_left, cycle) = (0, 0, 0);
        Self { random, odds: [0; KNOBS], favourite, phase_left, cycle, reset_will_come: false }
    }

    /// Fills `inputs` with random bits.
    pub fn next_cycle(&mut self, inputs: &mut [u8]) {
        if self.phase_left == 0 {
            // Only a long phase fills a deep queue, but short ones visit more corners.
            let longest = if self.below(64) == 0 { 14 } else { 8 };
            self.phase_left = log_uniform(&mut self.random, longest);
            self.odds = [(); KNOBS].map(|()| [0, 2, 8, 32, 32, 56, 62, 64, 64][self.below(9)]);
            self.favourite = self.random.next_u64();
        }
        self.phase_left -= 1;
        self.cycle += 1;
        self.random.fill_bytes(inputs);
    }

    pub fn chance(&mut self, knob: Knob) -> bool {
        self.random.next_u64() % 64 < self.odds[knob.0]
    }

    /// Whether to put into a store of `capacity`, and whether to take from it. Chance would never
    /// fill a deep one, so now and then it is filled and drained outright, as when early resets end.
    pub fn traffic(&mut self, put: Knob, take: Knob, capacity: usize) -> (bool, bool) {
        let turn = (capacity + capacity / 8 + 4) as i64;
        match (self.cycle as i64 - EARLY_RESETS_END as i64).div_euclid(turn).rem_euclid(16) {
            0 => (true, false),
            1 => (false, true),
            _ => (self.chance(put), self.chance(take)),
        }
    }

    /// Whether this is one of the few cycles that go to a case that chance would hardly build.
    pub fn is_directed(&self) -> bool {
        self.cycle % 4096 >= 4096 - 128
    }

    /// A set in which each of `count` members is by its own chance.
    pub fn set(&mut self, knob: Knob, count: usize) -> u64 {
        // Each bit of the odds, lowest first, halves the chance so far and may add a half.
        let odds = self.odds[knob.0];
        let all = (0..6).fold(0, |set, place| match odds >> place & 1 {
            0 => set & self.random.next_u64(),
            _ => set | self.random.next_u64(),
        });
        (if odds == 64 { u64::MAX } else { all }) & low_bits(count as u32)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit as u64) as usize
    }

    /// A number below `limit` that, by the chance of `knob`, is the phase's favourite: a hot spot.
    pub fn biased(&mut self, knob: Knob, limit: usize) -> usize {
        let favourite = self.favourite.rotate_right(4 * knob.0 as u32) % limit as u64;
        if self.chance(knob) { favourite as usize } else { self.below(limit) }
    }

    pub fn member(&mut self, set: u64) -> Option<usize> {
        members(set).nth(self.below(set.count_ones().max(1) as usize))
    }
}

/// From 2 to `2 << longest`, with every power of two equally likely.
fn log_uniform(random: &mut Xoshiro256PlusPlus, longest: u64) -> u64 {
    let scale = 1 << random.random_range(1..=longest);
    random.random_range(scale..2 * scale)
}

/// When a block is reset in mid-traffic.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
    strum::VariantArray
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Resets {
    /// In the first 32,768 cycles, so that a long run also has a long stretch without one
    #[default]
    Early,
    /// Throughout the run
    Always,
    /// Only at power-on
    Never,
}

pub struct ResetSchedule {
    random: Xoshiro256PlusPlus,
    next: u64,
    end: u64,
}

impl ResetSchedule {
    pub fn new(resets: Resets, seed: u64) -> Self {
        let end = match resets {
            Resets::Early => EARLY_RESETS_END,
            Resets::Always => u64::MAX,
            Resets::Never => 0,
        };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        Self { next: log_uniform(&mut random, 6), random, end }
    }

    pub fn has_more(&self) -> bool {
        self.next < self.end
    }

    pub fn is_due(&mut self, cycle: u64) -> bool {
        let due = cycle == self.next && cycle < self.end;
        if due {
            self.next += log_uniform(&mut self.random, 11) - 1;
        }
        due
    }
}
