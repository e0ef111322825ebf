//! Twin of `fl_generator`: a 32-bit xorshift with the seed added at every step.

use anyhow::Result;

use crate::hw::Twin;
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::xorshift;
use crate::hw::probe::Probe;

#[derive(Clone, Copy, Debug, Default)]
pub struct Generator {
    state: u32,
}

impl Generator {
    /// The present word; the generator then moves on.
    pub fn draw(&mut self, seed: u32) -> u32 {
        self.state = self.value(seed);
        self.state
    }

    fn value(self, seed: u32) -> u32 {
        xorshift(self.state ^ (seed << 1 | 1))
    }
}

#[derive(Debug, Default)]
pub struct GeneratorInputs {
    pub seed: u64,
    pub next: bool,
}

impl Twin for Generator {
    const MODULE: &'static str = "fl_generator";
    type Inputs = GeneratorInputs;

    fn new(_: &mut Parameters) -> Result<Self> {
        Ok(Self::default())
    }

    fn pins(&self, inputs: &mut GeneratorInputs, pins: &mut impl Pins) {
        pins.word("seed_i", 31, &mut inputs.seed);
        pins.flag("next_i", &mut inputs.next);
    }

    fn registers(&self, probe: &mut impl Probe) {
        probe.value("state_q", 32, self.state);
    }

    fn tick(&mut self, inputs: &GeneratorInputs, outputs: &mut impl Probe) {
        outputs.value("value_o", 32, self.value(inputs.seed as u32));
        if inputs.next {
            self.draw(inputs.seed as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_of_seed_zero_is_xorshift32_of_one() {
        assert_eq!(Generator::default().value(0), 270_369);
    }

    #[test]
    fn every_bit_is_balanced_and_neighbouring_seeds_are_unrelated() {
        let words = |seed| {
            let next = move |&state: &u32| Some(Generator { state }.value(seed));
            std::iter::successors(Some(0), next).skip(1).take(10_000)
        };
        for bit in 0..32 {
            let ones = words(6).filter(|word| word >> bit & 1 == 1).count();
            let equal = words(6).zip(words(7)).filter(|(a, b)| (a ^ b) >> bit & 1 == 0).count();
            assert!((4800..5200).contains(&ones) && (4800..5200).contains(&equal), "bit {bit}");
        }
    }
}
