//! Bernoulli arrivals for a synthetic class.
//!
//! The trials of all senders and cycles form one sequence, in order of cycle and then of sender.
//! Jumping from one success to the next costs one draw a flow, however idle the network is.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::pattern::Senders;
use super::random::{Geometric, Stream};
use super::sizes::FlowSizes;
use super::{NEVER, NewFlow};
use crate::scenario::{MAX_CYCLE, Traffic};

struct Recipe {
    senders: Senders,
    sizes: FlowSizes,
    gaps: Geometric,
    stop: u64,
}

#[derive(Clone)]
pub struct Generator {
    recipe: Arc<Recipe>,
    stream: Stream,
    /// The next trial that succeeds.
    cycle: u64,
    sender: usize,
    flows_left: u64,
}

impl Generator {
    /// `load` is above 0.
    pub fn new(
        traffic: &Traffic,
        load: f64,
        senders: Senders,
        sizes: FlowSizes,
        stream: Stream,
    ) -> Result<Self> {
        let mean_flits = sizes.mean_flits();
        ensure!(
            load <= mean_flits,
            "load {load} needs more than one flow a cycle from each source; \
             with these sizes the limit is {mean_flits}"
        );
        let gaps = Geometric::new(load / mean_flits);
        let stop = traffic.stop.unwrap_or(MAX_CYCLE);
        let mut generator = Self {
            recipe: Arc::new(Recipe { senders, sizes, gaps, stop }),
            stream,
            cycle: traffic.start,
            sender: 0,
            flows_left: traffic.flows.unwrap_or(u64::MAX),
        };
        generator.skip_failures();
        Ok(generator)
    }

    pub fn next_cycle(&self) -> u64 {
        if self.flows_left > 0 && self.cycle < self.recipe.stop { self.cycle } else { NEVER }
    }

    pub fn create(&mut self, class: u16, cycle: u64, out: &mut Vec<NewFlow>) {
        let last = cycle.min(self.recipe.stop - 1);
        while self.cycle <= last && self.flows_left > 0 {
            let Recipe { senders, sizes, .. } = &*self.recipe;
            out.push(NewFlow {
                class,
                source: senders.nodes[self.sender],
                destination: senders.destination(self.sender, &mut self.stream),
                flits: sizes.draw(&mut self.stream),
            });
            self.flows_left -= 1;
            self.sender += 1;
            self.skip_failures();
        }
    }

    #[inline]
    fn skip_failures(&mut self) {
        let senders = self.recipe.senders.nodes.len() as u64;
        let mut trial = self.recipe.gaps.draw(&mut self.stream).saturating_add(self.sender as u64);
        if trial >= senders {
            // A draw that overflowed is later than any run, and must not come back as a cycle.
            let cycles = if trial == u64::MAX { NEVER } else { trial / senders };
            self.cycle = self.cycle.saturating_add(cycles);
            trial %= senders;
        }
        self.sender = trial as usize;
    }
}
