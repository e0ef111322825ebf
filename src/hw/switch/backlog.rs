//! Twin of `fl_backlog`: the flits that wait for each output of a switch.

use crate::hw::probe::Probe;

#[derive(Clone, Debug)]
pub struct Backlog {
    flits: Box<[u32]>,
    width: u32,
}

impl Backlog {
    pub fn new(ports: usize, width: u32) -> Self {
        Self { flits: vec![0; ports].into(), width }
    }

    #[inline(always)]
    pub fn arrive(&mut self, output: u8, flits: u32) {
        self.flits[usize::from(output)] += flits;
    }

    /// Returns the backlog with the flit that crosses.
    #[inline(always)]
    pub fn cross(&mut self, output: usize) -> u32 {
        self.flits[output] -= 1;
        self.flits[output] + 1
    }

    pub fn longest(&self) -> u32 {
        self.flits.iter().copied().max().unwrap_or(0)
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        probe.array("backlog_q", self.width, self.flits.iter().copied());
    }
}
