//! Twin of `fl_divider`: pipelined, exact division with 16 fractional bits.

use crate::hw::probe::Probe;
use crate::hw::set::{low_bits, members};

pub const DIVISION_CYCLES: usize = 12;
const WIDTH: u32 = 24;

#[derive(Clone, Copy, Debug, Default)]
pub struct Division {
    pub dividend: u32,
    pub divisor: u32,
}

/// It keeps the operands, and works out a stage's registers only when they are asked for.
#[derive(Clone, Debug, Default)]
pub struct Divider {
    valid: u64,
    /// A ring, in which stage 0 is at `youngest`.
    divisions: [Division; DIVISION_CYCLES],
    youngest: usize,
}

impl Divider {
    fn at(&self, stage: usize) -> (u64, u64) {
        let Division { dividend, divisor } =
            self.divisions[(self.youngest + stage) % DIVISION_CYCLES];
        (u64::from(dividend) << 16, divisor.into())
    }

    #[inline(always)]
    pub fn quotient(&self) -> Option<u32> {
        (self.valid >> (DIVISION_CYCLES - 1) != 0).then(|| {
            let (dividend, divisor) = self.at(DIVISION_CYCLES - 1);
            (dividend / divisor) as u32
        })
    }

    #[inline(always)]
    pub fn step(&mut self, division: Option<Division>) {
        self.valid = (self.valid << 1 | u64::from(division.is_some())) % (1 << DIVISION_CYCLES);
        self.youngest = self.youngest.checked_sub(1).unwrap_or(DIVISION_CYCLES - 1);
        self.divisions[self.youngest] = division.unwrap_or_default();
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        let work = members(self.valid).map(|stage| {
            let ((dividend, divisor), done) = (self.at(stage), 2 * (stage as u32 + 1));
            let taken = dividend >> (WIDTH - done);
            let bits = dividend << done & low_bits(WIDTH) | (taken / divisor);
            (stage, u128::from(divisor << WIDTH | (taken % divisor)) << WIDTH | u128::from(bits))
        });
        probe.set("valid_q", DIVISION_CYCLES, self.valid);
        probe.words("work_q", 3 * WIDTH, DIVISION_CYCLES, work);
    }
}
