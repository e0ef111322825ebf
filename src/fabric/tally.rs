//! Counts what the mechanisms against congestion do in a run.

use crate::hw::switch::round::Event;
use crate::report::statistics::Congestion;

#[derive(Clone, Debug)]
pub struct Tally {
    /// The lines now in use, by stage.
    pub lines: Box<[u64]>,
    /// The lines that have now stopped their sender.
    stops: u64,
    line_cycles: u64,
    pub becns_sent: u64,
    pub totals: Congestion,
}

impl Tally {
    pub fn new(stages: u32) -> Self {
        let (lines, totals) = (vec![0; stages as usize].into(), Congestion::default());
        Self { lines, stops: 0, line_cycles: 0, becns_sent: 0, totals }
    }

    #[inline(always)]
    pub fn note(&mut self, stage: u32, event: Event) {
        match event {
            Event::Allocated => {
                self.lines[stage as usize] += 1;
                self.totals.allocations += 1;
            }
            Event::Refused => self.totals.refusals += 1,
            Event::Released => self.lines[stage as usize] -= 1,
            Event::Stopped => self.stops += 1,
            Event::Restarted => self.stops -= 1,
            Event::Marked => self.totals.marks += 1,
        }
    }

    /// After each step. No line is in use in a cycle that is skipped.
    #[inline(always)]
    pub fn close_cycle(&mut self) {
        let lines = self.lines.iter().sum();
        self.line_cycles += lines;
        self.totals.lines_max = self.totals.lines_max.max(lines);
        self.totals.stopped_cycles += self.stops;
    }

    pub fn becns_in_flight(&self) -> u64 {
        self.becns_sent - self.totals.becns
    }

    pub fn result(&self, cycles: u64) -> Congestion {
        Congestion { lines_mean: self.line_cycles as f64 / cycles.max(1) as f64, ..self.totals }
    }
}
