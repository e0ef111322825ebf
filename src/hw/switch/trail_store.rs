//! Twin of `fl_trail_store`: the trails of the packets in one input buffer, by ticket.
//!
//! A clock edge is `settle`, `take`, and then `put`.

use crate::hw::pkg::{count_width, index_width};
use crate::hw::probe::Probe;
use crate::hw::trail::{Trail, TrailFormat};

#[derive(Clone, Debug, Default)]
pub struct TrailStore {
    /// Under the tickets that were ever used.
    trails: Vec<Trail>,
    free: Vec<u16>,
    taken: Option<u16>,
}

impl TrailStore {
    #[inline(always)]
    pub fn settle(&mut self) {
        self.free.extend(self.taken.take());
    }

    #[inline(always)]
    pub fn take(&mut self, ticket: u16) -> Trail {
        self.taken = Some(ticket);
        self.trails[usize::from(ticket)]
    }

    #[inline(always)]
    pub fn put(&mut self, trail: &Trail) -> u16 {
        let ticket = self.free.pop().unwrap_or_else(|| {
            self.trails.push(Trail::default());
            (self.trails.len() - 1) as u16
        });
        self.trails[usize::from(ticket)] = *trail;
        ticket
    }

    pub fn registers(&self, probe: &mut impl Probe, format: TrailFormat, depth: usize) {
        let trails = self.trails.iter().map(|trail| format.word(trail));
        probe.words("trail_q", format.width(), depth, trails.enumerate());
        probe.words("free_q", index_width(depth), depth, self.free.iter().copied().enumerate());
        probe.value("freed_q", count_width(depth), self.free.len());
        probe.value("fresh_q", count_width(depth), self.trails.len());
        probe.flag("taken_q", self.taken.is_some());
        probe.value_if(
            "ticket_q",
            index_width(depth),
            self.taken.is_some(),
            self.taken.unwrap_or(0),
        );
        let read = self.taken.map(|ticket| (0, format.word(&self.trails[usize::from(ticket)])));
        probe.words("read_q", format.width(), 1, read);
    }
}
