//! Twin of `fl_set_aside`: what an isolating input decides about the heads of its queues.
//!
//! A clock edge is `examine` for each head, cold first and then by line, `start` for one that
//! leaves, `step`, and `arrive`. A queue is a line, or `None` for the cold one.

use anyhow::Result;

use super::output_stops::OutputStops;
use super::recn_cam::{CamShape, Commands, MAX_HOLD, Move, Outcome, RecnCam};
use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::keys::{Keys, Prefix};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::count_width;
use crate::hw::probe::{Probe, scope};
use crate::hw::protocol::Protocol;

/// Two changes make one missed gap between stops.
const MOST_CHANGES: u8 = 2 * 7;

/// In packets, and the hold time in cycles.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    detect: u32,
    xoff: u32,
    xon: u32,
    hold: u32,
}

impl Thresholds {
    pub fn read(parameters: &mut Parameters, protocol: &Protocol) -> Result<Self> {
        let (reserve, most) = (protocol.allotment.reserve as usize, protocol.allotment.flits());
        let meaning = "Cold packets at which the head's output is taken for a root";
        let detect = parameters.number("DetectPackets", reserve.min(8), 1..=most, meaning)?;
        let meaning = "Packets at which a line stops the sender";
        let xoff = parameters.number("XoffPackets", reserve.min(6), 1..=most, meaning)?;
        let meaning = "Packets at which a line restarts the sender; below XoffPackets";
        let xon = parameters.number("XonPackets", xoff / 2, 0..=xoff - 1, meaning)?;
        let meaning = "Cycles that an empty line is kept";
        let hold = parameters.number("HoldCycles", 8, 1..=MAX_HOLD, meaning)?;
        let [detect, xoff, xon, hold] = [detect, xoff, xon, hold].map(|number| number as u32);
        Ok(Self { detect, xoff, xon, hold })
    }
}

#[derive(Clone, Debug)]
pub struct SetAside {
    pub cam: RecnCam,
    detect: u32,
    cold: u32,
    /// By [`number`].
    changes: Box<[u8]>,
    mover: IndexArbiter,
    /// What this cycle has decided so far.
    plan: Commands,
    root: Option<Prefix>,
}

/// The number of a queue in the RTL.
#[inline(always)]
fn number(queue: Option<usize>) -> usize {
    queue.map_or(0, |line| line + 1)
}

impl SetAside {
    pub fn new(keys: Keys, packets: usize, thresholds: Thresholds) -> Self {
        let Thresholds { detect, xoff, xon, hold } = thresholds;
        let (lines, key_width, packets) = (keys.lines.into(), keys.width.into(), packets as u32);
        let shape = CamShape { lines, key_width, lookups: lines + 1, packets, xoff, xon, hold };
        Self {
            cam: RecnCam::empty(shape),
            detect,
            cold: 0,
            changes: vec![0; lines + 1].into(),
            mover: IndexArbiter::new(lines + 1),
            plan: Commands::default(),
            root: None,
        }
    }

    /// Says whether the head of `queue` may ask for its `port`.
    #[inline(always)]
    pub fn examine(
        &mut self,
        queue: Option<usize>,
        key: u64,
        port: u8,
        stops: &OutputStops,
    ) -> bool {
        let (stop_mask, changes) = (stops.stop_mask(port, key), &mut self.changes[number(queue)]);
        let (is_stopped, is_patient) = (stop_mask != 0, *changes < MOST_CHANGES);
        *changes += u8::from(is_patient && is_stopped != (*changes & 1 != 0));

        if let Some(to) = self.cam.next_line(self.cam.matches(key, stops.home), queue) {
            let rank = |from| self.mover.rank(number(from) as u16);
            if self.plan.movement.is_none_or(|other| rank(queue) < rank(other.from)) {
                self.plan.movement = Some(Move { from: queue, to });
            }
            return false;
        }
        if stop_mask > queue.map_or(0, |line| self.cam.prefix(line).mask) {
            self.plan.allocate.get_or_insert(Prefix::of(key, stop_mask));
        } else if queue.is_none() && self.cold >= self.detect {
            self.root = Some(Prefix::of(key, stops.root_mask(port)));
        }
        !(is_stopped && is_patient)
    }

    #[inline(always)]
    pub fn start(&mut self, queue: Option<usize>) {
        self.plan.leave = queue;
        self.lose_head(queue);
    }

    #[inline(always)]
    fn lose_head(&mut self, queue: Option<usize>) {
        self.changes[number(queue)] = 0;
        self.cold -= u32::from(queue.is_none());
    }

    /// Whether `step` would change nothing.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.cam.valid() == 0 && self.plan.allocate.is_none() && self.root.is_none()
    }

    /// Returns the move that the owner must make, and what the CAM did.
    pub fn step(&mut self) -> (Option<Move>, Outcome) {
        let plan = std::mem::take(&mut self.plan);
        let allocate = plan.allocate.or(self.root.take());
        if let Some(Move { from, .. }) = plan.movement {
            self.mover.last = number(from) as u16;
            self.lose_head(from);
        }
        (plan.movement, self.cam.step(&Commands { allocate, notify_ready: true, ..plan }))
    }

    #[inline(always)]
    pub fn arrive(&mut self) {
        self.cold += 1;
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        probe.value("cold_q", count_width(self.cam.shape.packets as usize), self.cold);
        probe.array("changes_q", count_width(MOST_CHANGES.into()), self.changes.iter().copied());
        scope!(probe, "u_mover", self.mover.registers(probe, self.changes.len()));
        scope!(probe, "u_cam", crate::hw::Twin::registers(&self.cam, probe));
    }
}
