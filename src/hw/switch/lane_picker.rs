//! Twin of `fl_lane_picker`: chooses among the lanes of an input buffer, so that none starves.
//!
//! A clock edge is `read` if a flit leaves, `bid` if a packet could start, and `choose` if one does.

use super::input_buffer::{Head, Ways};
use crate::hw::common::index_arbiter::IndexArbiter;
use crate::hw::flit::Lane;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::bit;

const PATIENCE: u8 = 16;

/// `heads` are always the next packets of the lanes that have one, in any order.
#[derive(Clone, Debug)]
pub struct LanePicker {
    /// By port.
    turns: Box<[IndexArbiter]>,
    watch: IndexArbiter,
    passed: u8,
    /// The lane of this cycle's flit and whether it is a head, until `bid` counts it.
    flit: Option<(Lane, bool)>,
    /// What `insisted` was at the last `bid`.
    bidder: Option<Lane>,
}

impl LanePicker {
    pub fn new(ports: usize, lanes: usize) -> Self {
        let arbiter = IndexArbiter::new(lanes);
        let turns = vec![arbiter; if lanes > 1 { ports } else { 0 }].into();
        Self { turns, watch: arbiter, passed: 0, flit: None, bidder: None }
    }

    /// The lane that alone may ask.
    #[inline(always)]
    fn insisted(&self) -> Option<Lane> {
        (self.passed == PATIENCE).then_some(self.watch.last)
    }

    #[inline(always)]
    pub fn read(&mut self, lane: Lane, is_head: bool, bid_follows: bool) {
        self.flit = Some((lane, is_head));
        if !bid_follows {
            self.count_flit();
        }
    }

    /// Says whether the watched lane has been served.
    #[inline(always)]
    fn count_flit(&mut self) -> bool {
        let Some((lane, is_head)) = self.flit.take() else { return false };
        let is_served = lane == self.watch.last;
        self.passed = if is_served { 0 } else { PATIENCE.min(self.passed + u8::from(is_head)) };
        is_served
    }

    /// The ports that the lanes ask for, free or not.
    #[inline(always)]
    pub fn request(&self, heads: &[Head], ways: impl Ways) -> u64 {
        let asking = heads.iter().filter(|head| self.insisted().is_none_or(|it| it == head.lane));
        asking.fold(0, |ports, &head| ports | ways(head))
    }

    /// `request`, and then the clock edge of the watch.
    #[inline(always)]
    pub fn bid(&mut self, heads: &[Head], ways: impl Ways) -> u64 {
        let (mut ports, mut watched_way, mut next) = (0, 0, None);
        for &head in heads {
            let way = ways(head);
            ports |= way;
            watched_way |= if head.lane == self.watch.last { way } else { 0 };
            let rank = (way != 0).then(|| std::cmp::Reverse(self.watch.rank(head.lane)));
            next = next.max(rank);
        }
        self.bidder = self.insisted();
        if let (true, Some(next)) = (self.count_flit() || watched_way == 0, next) {
            self.watch.last = self.watch.of_rank(next.0);
        }
        if self.bidder.is_some() { watched_way } else { ports }
    }

    /// The place in `heads` of the packet that asks for `port`, before this cycle's `bid`.
    pub fn pick(&self, heads: &[Head], port: usize, ways: impl Ways) -> usize {
        self.first_in_turn(heads, port, ways, self.insisted())
    }

    /// The place in `heads` of the packet that starts when `port` is granted.
    #[inline(always)]
    pub fn choose(&mut self, heads: &[Head], port: usize, ways: impl Ways) -> usize {
        let place = self.first_in_turn(heads, port, ways, self.bidder);
        self.turns[port].last = heads[place].lane;
        place
    }

    #[inline(always)]
    fn first_in_turn(
        &self,
        heads: &[Head],
        port: usize,
        ways: impl Ways,
        only: Option<Lane>,
    ) -> usize {
        if heads.len() == 1 {
            return 0;
        }
        // A rank above a place, so that the least of these is the winner.
        let bids = (0..).zip(heads).map(|(place, &head)| {
            let asks = only.is_none_or(|lane| lane == head.lane) && ways(head) == bit(port);
            u32::from(self.turns[port].rank(head.lane)) << 16
                | place
                | u32::from(asks).wrapping_sub(1)
        });
        usize::from(bids.fold(u32::MAX, u32::min) as u16)
    }

    pub fn registers(&self, probe: &mut impl Probe, lanes: usize) {
        probe.value("passed_q", 5, self.passed);
        scope!(probe, "u_watch", self.watch.registers(probe, lanes));
        for (p, turn) in self.turns.iter().enumerate() {
            scope!(probe, "g_port[{p}].u_turn", turn.registers(probe, lanes));
        }
    }
}
