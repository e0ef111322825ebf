//! Twin of `fl_trail_store`: the trails of the packets in one input buffer, by ticket.
//!
//! A clock edge is `take` and then `put`, each with the number of the cycle.

use crate::hw::pkg::{count_width, index_width};
use crate::hw::probe::Probe;
use crate::hw::trail::{Trail, TrailFormat};

#[derive(Clone, Debug, Default)]
pub struct TrailStore {
    /// Under the tickets that were ever used.
    trails: Vec<Trail>,
    /// The RTL frees the last of these only in the cycle `free_from`, the one after it was taken.
    free: Vec<u16>,
    free_from: u64,
}

impl TrailStore {
    #[inline(always)]
    pub fn take(&mut self, ticket: u16, cycle: u64) -> Trail {
        self.free.push(ticket);
        self.free_from = cycle + 1;
        self.trails[usize::from(ticket)]
    }

    #[inline(always)]
    pub fn put(&mut self, trail: &Trail, cycle: u64) -> u16 {
        let freed = self.free.len() - usize::from(cycle < self.free_from);
        if freed == 0 {
            self.trails.push(*trail);
            return (self.trails.len() - 1) as u16;
        }
        let ticket = self.free.swap_remove(freed - 1);
        self.trails[usize::from(ticket)] = *trail;
        ticket
    }

    /// At the start of `cycle`.
    pub fn registers(&self, probe: &mut impl Probe, format: TrailFormat, depth: usize, cycle: u64) {
        let taken = self.free.last().copied().filter(|_| cycle == self.free_from);
        let free = &self.free[..self.free.len() - usize::from(taken.is_some())];
        let trails = self.trails.iter().map(|trail| format.word(trail));
        probe.words("trail_q", format.width(), depth, trails.enumerate());
        probe.words("free_q", index_width(depth), depth, free.iter().copied().enumerate());
        probe.value("freed_q", count_width(depth), free.len());
        probe.value("fresh_q", count_width(depth), self.trails.len());
        probe.flag("taken_q", taken.is_some());
        probe.value_if("ticket_q", index_width(depth), taken.is_some(), taken.unwrap_or(0));
        let read = taken.map(|ticket| (0, format.word(&self.trails[usize::from(ticket)])));
        probe.words("read_q", format.width(), 1, read);
    }
}
