//! The twin of `rtl/stack.sv`. `tests/lockstep.rs` runs the two side by side.

use flitlock::{Dice, Error, Parameters, Pins, Probe, Twin};

#[derive(Clone)]
pub struct Stack {
    depth: usize,
    width: u32,
    /// Only the live words, the bottom one first.
    words: Vec<u64>,
}

#[derive(Default)]
pub struct Inputs {
    push: bool,
    data: u64,
    pop: bool,
}

impl Stack {
    fn count_width(&self) -> u32 {
        self.depth.ilog2() + 1
    }
}

impl Twin for Stack {
    const MODULE: &'static str = "stack";
    type Inputs = Inputs;

    fn new(parameters: &mut Parameters) -> Result<Self, Error> {
        let depth = parameters.number("Depth", 4, 2..=1024)? as usize;
        let width = parameters.number("Width", 8, 1..=64)?;
        Ok(Self { depth, width, words: Vec::new() })
    }

    fn pins(&self, inputs: &mut Inputs, pins: &mut Pins) {
        pins.flag("push_i", &mut inputs.push);
        pins.word("data_i", self.width, &mut inputs.data);
        pins.flag("pop_i", &mut inputs.pop);
    }

    fn registers(&self, probe: &mut Probe) {
        probe.words("words_q", self.width, self.depth, self.words.iter().copied().enumerate());
        probe.value("count_q", self.count_width(), self.words.len());
    }

    fn tick(&mut self, inputs: &Inputs, outputs: &mut Probe) {
        let top = self.words.last().copied();
        outputs.value_if("top_o", self.width, top.is_some(), top.unwrap_or(0));
        outputs.value("count_o", self.count_width(), self.words.len());

        if inputs.pop {
            self.words.pop();
        }
        if inputs.push {
            self.words.push(inputs.data);
        }
    }

    /// With even odds a deep stack would seldom fill.
    fn shape(&self, dice: &mut Dice, inputs: &mut Inputs) {
        inputs.push = dice.chance("push");
        inputs.pop = dice.chance("pop");
    }

    fn constrain(&self, inputs: &mut Inputs) {
        inputs.pop &= !self.words.is_empty();
        inputs.push &= inputs.pop || self.words.len() < self.depth;
    }
}
