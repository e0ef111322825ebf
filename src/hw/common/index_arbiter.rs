//! Twin of `fl_index_arbiter`: round-robin among requesters that may be too many for a set.

use crate::hw::pkg::index_width;
use crate::hw::probe::Probe;

#[derive(Clone, Copy, Debug)]
pub struct IndexArbiter {
    pub last: u16,
}

impl IndexArbiter {
    pub fn new(n: usize) -> Self {
        Self { last: n as u16 - 1 }
    }

    /// Of the requesters, the one of lowest rank wins.
    #[inline(always)]
    pub fn rank(self, requester: u16) -> u16 {
        requester.wrapping_sub(self.last).wrapping_sub(1)
    }

    /// `requesters` may come in any order.
    #[inline(always)]
    pub fn pick(self, requesters: impl Iterator<Item = u16>) -> Option<u16> {
        let lowest = requesters.map(|requester| self.rank(requester)).min()?;
        Some(self.of_rank(lowest))
    }

    #[inline(always)]
    pub fn of_rank(self, rank: u16) -> u16 {
        rank.wrapping_add(1).wrapping_add(self.last)
    }

    #[inline(always)]
    pub fn registers(self, probe: &mut impl Probe, n: usize) {
        probe.value("last_q", index_width(n), self.last);
    }
}
