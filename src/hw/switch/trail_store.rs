//! Twin of `fl_trail_store`: the trails of the packets in one input buffer, by ticket.
//!
//! A clock edge is `take` and then `put`, each with the number of the cycle.

use crate::hw::common::free_list::FreeList;
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};
use crate::hw::trail::{Trail, TrailFormat};

#[derive(Clone, Debug, Default)]
pub struct TrailStore {
    trails: FreeList<Trail>,
    /// The last ticket that was taken, and the cycle in which the RTL gives it back. Here that
    /// waits for the next call, as an idle switch is not stepped.
    taken: Option<(u16, u64)>,
}

impl TrailStore {
    #[inline(always)]
    fn give_back(&mut self, cycle: u64) {
        if let Some((ticket, _)) = self.taken.take_if(|(_, due)| *due <= cycle) {
            self.trails.give(ticket);
        }
    }

    #[inline(always)]
    pub fn take(&mut self, ticket: u16, cycle: u64) -> Trail {
        self.give_back(cycle);
        self.taken = Some((ticket, cycle + 1));
        self.trails.items[usize::from(ticket)]
    }

    #[inline(always)]
    pub fn put(&mut self, trail: &Trail, cycle: u64) -> u16 {
        self.give_back(cycle);
        self.trails.take(*trail)
    }

    /// At the start of `cycle`.
    pub fn registers(&self, probe: &mut impl Probe, format: TrailFormat, depth: usize, cycle: u64) {
        let taken = self.taken.filter(|&(_, due)| due == cycle).map(|(ticket, _)| ticket);
        let given = self.taken.filter(|&(_, due)| due < cycle).map(|(ticket, _)| ticket);
        let trails = &self.trails.items;
        probe.words(
            "trail_q",
            format.width(),
            depth,
            trails.iter().map(|it| format.word(it)).enumerate(),
        );
        probe.flag("taken_q", taken.is_some());
        probe.value_if("ticket_q", index_width(depth), taken.is_some(), taken.unwrap_or(0));
        let read = taken.map(|ticket| (0, format.word(&trails[usize::from(ticket)])));
        probe.words("read_q", format.width(), 1, read);
        scope!(probe, "u_free", self.trails.registers(probe, depth, given));
    }
}
