//! One instance of a user's design, behind the golden block's ports.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::field::Field;
use super::wiring::Wiring;
use super::{Foreign, Found, Method};
use crate::cosim::binding::Tap;
use crate::cosim::comparer::{Comparer, Sample};
use crate::cosim::declaration::Declaration;
use crate::cosim::design::{Design, Library};
use crate::cosim::device::Device;
use crate::cosim::finding::Cause;
use crate::cosim::frame::{Frame, read_limbs};
use crate::hw::set::low_bits;

pub struct Adapted<'a> {
    foreign: &'a Foreign,
    wiring: &'a Wiring,
    design: Design,
    /// The compared signals as the last `drive` left them, laid out as a frame is.
    pub sensed: Vec<u8>,
    taps: Vec<Tap>,
}

impl<'a> Adapted<'a> {
    pub fn new(foreign: &'a Foreign, wiring: &'a Wiring, library: Library) -> Self {
        let compared = Vec::from_iter(wiring.declaration.compared().cloned());
        let taps = Field::all(&compared).zip(0..).map(|((signal, field), place)| Tap {
            mask: low_bits(signal.width),
            offset: (field.bit / 8) as u32,
            signal: place,
            stride: signal.width as u16,
            width: signal.width as u16,
        });
        let (taps, sensed) = (taps.collect(), Frame::zero(&compared).bytes);
        let seed = SplitMix64::seed_from_u64(foreign.golden.seed).next_u64();
        let mut design = library.instantiate(seed);
        wiring.ties.drive_level(false, &mut design);
        Self { foreign, wiring, design, sensed, taps }
    }

    /// Reset comes twice. The first keeps assertions off the random initial values; the second has
    /// an edge, which a flip-flop behind a gated clock needs.
    pub fn power_on(&mut self) -> Found {
        self.idle(0, true, self.foreign.reset_cycles)?;
        self.wiring.reset.drive_level(false, &mut self.design);
        self.clock(0, false)?;
        self.idle(0, true, 1)?;
        self.finish_reset(0)
    }

    /// All that follows the first clock edge of a reset, and that the golden block does not see.
    pub fn finish_reset(&mut self, cycle: u64) -> Found {
        self.idle(cycle, true, self.foreign.reset_cycles - 1)?;
        self.idle(cycle, false, self.foreign.settle_cycles)
    }

    fn idle(&mut self, cycle: u64, reset: bool, edges: u32) -> Found {
        let mut frame = Frame { reset, ..Frame::zero(&self.wiring.declaration.inputs) };
        self.wiring.hold(&mut frame);
        (0..edges)
            .try_for_each(|_| self.drive(cycle, &frame).and_then(|()| self.clock(cycle, true)))
    }

    /// Every word that is sensed, for a waveform without a model.
    pub fn samples(&self) -> Vec<Sample> {
        let signals = self.taps.iter().zip(self.wiring.declaration.compared());
        let words = signals.flat_map(|(tap, signal)| (0..signal.count).map(move |at| (tap, at)));
        let sample = |(tap, word): (&Tap, usize)| {
            let rtl = Vec::from_iter(read_limbs(&self.sensed, tap.bit(word), tap.width.into()));
            Sample { signal: tap.signal as usize, word, model: rtl.clone(), rtl }
        };
        words.map(sample).collect()
    }
}

impl Device for Adapted<'_> {
    fn path(&self) -> &str {
        &self.foreign.top
    }

    fn declaration(&self) -> &Declaration {
        &self.wiring.declaration
    }

    fn has_model(&self) -> bool {
        matches!(self.foreign.method, Method::Exact { .. })
    }

    fn drive(&mut self, cycle: u64, frame: &Frame) -> Found {
        self.wiring.inputs.drive(&frame.bytes, &mut self.design);
        self.wiring.reset.drive_level(frame.reset, &mut self.design);
        self.clock(cycle, false)?;
        self.wiring.sensed.sense(&self.design, &mut self.sensed);
        Ok(())
    }

    fn clock(&mut self, cycle: u64, level: bool) -> Found {
        self.wiring.clock.drive_level(level, &mut self.design);
        self.design.eval().map_err(|printed| self.finding(cycle, Cause::stopped(&printed)))
    }

    fn comparer<'a>(&'a self, sample_all: bool, samples: &'a mut Vec<Sample>) -> Comparer<'a> {
        Comparer::new(&self.sensed, &self.taps, sample_all, samples)
    }
}
