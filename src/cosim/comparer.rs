//! The probe that runs on every cycle: it compares what a twin shows with the RTL's memory, through
//! the taps of a binding, and touches no string and no allocator unless they differ.

use super::binding::Tap;
use super::frame::{read_bits, read_limbs};
use crate::hw::probe::{Bits, Probe};

/// One live word of a signal in both twins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// An index into the taps.
    pub signal: usize,
    pub word: usize,
    pub rtl: Vec<u64>,
    pub model: Vec<u64>,
}

pub struct Comparer<'a> {
    state: &'a [u8],
    taps: &'a [Tap],
    next: usize,
    /// Not zero if equal words are sampled too.
    sample_all: u64,
    samples: &'a mut Vec<Sample>,
    pub bits: u64,
}

impl<'a> Comparer<'a> {
    /// Adds the words that differ to `samples`; with `sample_all`, every live word.
    #[inline(always)]
    pub fn new(
        state: &'a [u8],
        taps: &'a [Tap],
        sample_all: bool,
        samples: &'a mut Vec<Sample>,
    ) -> Self {
        Self { state, taps, next: 0, sample_all: sample_all.into(), samples, bits: 0 }
    }

    #[inline(always)]
    fn next_tap(&mut self) -> Tap {
        self.next += 1;
        self.taps[self.next - 1]
    }

    #[inline(always)]
    fn compare_word<V: Bits>(&mut self, tap: Tap, word: usize, value: V) {
        let differs = if V::WIDE && tap.width > 64 {
            let rtl = read_limbs(self.state, tap.bit(word), tap.width.into());
            rtl.enumerate().fold(0, |differs, (index, limb)| differs | (limb ^ value.limb(index)))
        } else {
            (read_bits(self.state, tap.bit(word), u64::MAX) ^ value.limb(0)) & tap.mask
        };
        self.bits += u64::from(tap.width);
        if differs | self.sample_all != 0 {
            sample(self.samples, self.state, self.next - 1, tap, word, value);
        }
    }
}

/// Takes no comparer, so that the compiler may keep one in registers.
#[cold]
#[inline(never)]
fn sample(
    samples: &mut Vec<Sample>,
    state: &[u8],
    signal: usize,
    tap: Tap,
    word: usize,
    value: impl Bits,
) {
    let rtl: Vec<u64> = read_limbs(state, tap.bit(word), tap.width.into()).collect();
    if !rtl.is_empty() {
        let model = (0..rtl.len()).map(|index| value.limb(index)).collect();
        samples.push(Sample { signal, word, rtl, model });
    }
}

impl Probe for Comparer<'_> {
    #[inline(always)]
    fn value_if(&mut self, _: &'static str, _: u32, live: bool, value: impl Bits) {
        fn is_wide<V: Bits>(_: &V) -> bool {
            V::WIDE
        }

        let tap = self.next_tap();
        if is_wide(&value) {
            if live {
                self.compare_word(tap, 0, value);
            }
            return;
        }
        // Whether a value is live is hard to predict, so it is a mask and not a branch.
        let live = u64::from(live).wrapping_neg();
        let bytes = self.state[tap.offset as usize..][..8].try_into().expect("a fixed size");
        let differs = (u64::from_le_bytes(bytes) ^ value.limb(0)) & tap.mask;
        self.bits += u64::from(tap.width) & live;
        if (differs | self.sample_all) & live != 0 {
            sample(self.samples, self.state, self.next - 1, tap, 0, value);
        }
    }

    #[inline(always)]
    fn words<V: Bits>(
        &mut self,
        _: &'static str,
        _: u32,
        _: usize,
        live: impl IntoIterator<Item = (usize, V)>,
    ) {
        let tap = self.next_tap();
        live.into_iter().for_each(
            #[inline(always)]
            |(word, value)| self.compare_word(tap, word, value),
        );
    }
}
