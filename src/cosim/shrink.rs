//! Cuts a failing stimulus down to what the failure needs.
//!
//! Every trial goes through the block's constraints, so the result is legal stimulus.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::block::{BlockRig, Inputs};
use super::finding::Finding;
use super::frame::Frame;
use super::monitor::{Monitor, Tape};
use crate::report::progress::Progress;

pub struct Shrunk {
    pub frames: Vec<Frame>,
    pub finding: Box<Finding>,
}

struct Shrinker<'a, 'b> {
    rig: &'a mut BlockRig<'b>,
    signature: &'a str,
    deadline: Instant,
    best: Option<Shrunk>,
}

/// `None` if `frames`, played from reset, do not fail as `finding` did.
pub fn shrink(
    rig: &mut BlockRig<'_>,
    frames: &[Frame],
    finding: &Finding,
    budget: Duration,
) -> Result<Option<Shrunk>> {
    let (signature, deadline) = (finding.signature(), Instant::now() + budget);
    let mut shrinker = Shrinker { rig, signature, deadline, best: None };

    // Most faults need only their last few cycles.
    let mut tail = 1;
    while !shrinker.keeps(&frames[frames.len().saturating_sub(tail)..])? {
        if tail >= frames.len() {
            return Ok(None);
        }
        tail *= 4;
    }
    while shrinker.drop_cycles()? | shrinker.clear_ports()? {}
    Ok(shrinker.best)
}

impl Shrinker<'_, '_> {
    fn frames(&self) -> &[Frame] {
        self.best.as_ref().map_or(&[], |best| &best.frames)
    }

    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// Plays `trial`, and keeps it if it fails in the same way and is simpler than the best so far.
    fn keeps(&mut self, trial: &[Frame]) -> Result<bool> {
        let mut monitor = Monitor::new(Some(Tape::of(self.rig.path())), None);
        let run = self.rig.run(Inputs::Recorded(trial), &mut monitor, &Progress::hidden())?;
        let Some(finding) = run.finding.filter(|finding| finding.signature() == self.signature)
        else {
            return Ok(false);
        };
        let frames: Vec<Frame> = monitor.tape.unwrap_or_default().frames.into();
        let is_simpler = self.best.is_none() || weight(&frames) < weight(self.frames());
        if is_simpler {
            self.best = Some(Shrunk { frames, finding });
        }
        Ok(is_simpler)
    }

    fn drop_cycles(&mut self) -> Result<bool> {
        let before = self.frames().len();
        let mut chunk = before.div_ceil(2);
        while chunk > 0 {
            let mut start = 0;
            while start < self.frames().len() && self.has_time() {
                let frames = self.frames();
                let trial = [&frames[..start], frames.get(start + chunk..).unwrap_or(&[])].concat();
                if !self.keeps(&trial)? {
                    start += chunk;
                }
            }
            chunk /= 2;
        }
        Ok(self.frames().len() < before)
    }

    /// Sets each port to zero: in all cycles if the failure allows, else cycle by cycle.
    fn clear_ports(&mut self) -> Result<bool> {
        let before = weight(self.frames());
        let ports: Vec<_> = Frame::ranges(&self.rig.rig.declaration.inputs).collect();
        let length = self.frames().len();
        for cycles in std::iter::once(0..length).chain((0..length).map(|cycle| cycle..cycle + 1)) {
            for port in &ports {
                if !self.has_time() {
                    return Ok(false);
                }
                let mut trial = self.frames().to_vec();
                let frames = trial.iter_mut().take(cycles.end).skip(cycles.start);
                frames.for_each(|frame| frame.bytes[port.clone()].fill(0));
                if trial != self.frames() {
                    self.keeps(&trial)?;
                }
            }
        }
        Ok(weight(self.frames()) < before)
    }
}

/// Fewer cycles are simpler, then fewer bits that are set.
fn weight(frames: &[Frame]) -> (usize, u32) {
    (frames.len(), frames.iter().flat_map(|frame| &frame.bytes).map(|byte| byte.count_ones()).sum())
}
