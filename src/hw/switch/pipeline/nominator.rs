//! Twin of `fl_nominator`: a pipelined input nominates one head at a time for its output.
//!
//! A clock edge is `request` and `choose`, which change nothing, and then `advance`.

use super::queue_order::QueueOrder;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::Lane;
use crate::hw::pkg::{LEAST_CYCLES, count_width, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::queuing::input_buffer::{BufferShape, Head};
use crate::hw::set::{bit, contains};

const PATIENCE: u8 = 16;

/// The first goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Control,
    #[default]
    Normal,
    Speculative,
}

/// A head, with the port and the lane beyond that it would take now.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    pub head: Head,
    pub port: u8,
    pub next_lane: Lane,
    pub rank: Rank,
}

/// For the next cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    nominee: Option<Candidate>,
    watched: Option<Lane>,
    /// The watched queue of this cycle, if it has lost its credit.
    robbed: Option<Lane>,
}

/// The queue that is in each stage.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub nominee: Option<Lane>,
    pub bidder: Option<Lane>,
    pub start: Option<Lane>,
}

#[derive(Clone, Debug)]
pub struct Nominator {
    nominee: Option<Candidate>,
    bidder: Option<Candidate>,
    /// Whether the bidder starts in this cycle.
    is_granted: bool,
    pub is_ready: bool,
    pub reader: FlitCounter,
    pub leaving: Candidate,
    /// For nominees, and for the watch.
    turns: QueueOrder,
    order: QueueOrder,
    watched: Option<Lane>,
    passed: u8,
    insists: bool,
    /// By queue, where they share credits: it lost those while watched, and has not started since.
    robbed: Box<[bool]>,
    has_ranks: bool,
    /// The queue that need not wait for its turn.
    favourite: Option<Lane>,
}

fn queue(candidate: Option<Candidate>) -> Option<Lane> {
    candidate.map(|it| it.head.lane)
}

impl Nominator {
    pub fn new(order: QueueOrder, has_ranks: bool, favourite: Option<Lane>) -> Self {
        let sharers = if order.shares_credits() { order.queues() } else { 0 };
        Self {
            nominee: None,
            bidder: None,
            is_granted: false,
            is_ready: true,
            reader: FlitCounter::default(),
            leaving: Candidate::default(),
            turns: QueueOrder::InTurn { queues: order.queues(), first: 0 },
            order,
            watched: None,
            passed: 0,
            insists: false,
            robbed: vec![false; sharers].into(),
            has_ranks,
            favourite,
        }
    }

    /// Whether, with no head, `advance` would change nothing.
    pub fn is_idle(&self) -> bool {
        queue(self.nominee.or(self.bidder)).or(self.watched).is_none()
            && self.is_ready
            && !self.reader.is_valid()
    }

    pub fn stages(&self) -> Stages {
        let bidder = queue(self.bidder);
        Stages { nominee: queue(self.nominee), bidder, start: bidder.filter(|_| self.is_granted) }
    }

    /// The queue that started in the last cycle. Its head does not count in this one.
    pub fn popped(&self) -> Option<Lane> {
        self.reader.is_head().then_some(self.leaving.head.lane)
    }

    /// The port that the nominee asks for.
    pub fn request(&self, barred: u64) -> Option<u8> {
        let Candidate { port, rank, .. } = self.nominee.filter(|_| !self.is_granted)?;
        let yields = rank != Rank::Control && !self.insists && contains(barred, port.into());
        (!yields).then_some(port)
    }

    /// The bidder's lane beyond, and the body of what crosses.
    pub fn offer(&self) -> (Lane, u8) {
        let Candidate { head, next_lane, .. } = self.bidder.expect("a grant has its bidder");
        (next_lane, if head.has_expired { 0 } else { head.request.body })
    }

    /// Each candidate comes with whether it has credit, and whether its port is free.
    pub fn choose(&self, candidates: impl Iterator<Item = (Candidate, bool, bool)>) -> Choice {
        let (mut choice, place) = (Choice::default(), |queue| self.order.place(queue));
        let preferred = self.watched.filter(|_| self.passed >= PATIENCE / 4);
        let standing = |Candidate { head, rank, .. }| {
            let is_robbed = self.robbed.get(usize::from(head.lane)) == Some(&true);
            (
                rank,
                if is_robbed { place(head.lane) } else { u64::MAX },
                Some(head.lane) != preferred,
                Some(head.lane) != self.favourite,
                self.turns.place(head.lane),
            )
        };
        for (candidate, has_room, is_free) in candidates {
            let own = candidate.head.lane;
            if !has_room {
                choice.robbed = self.watched.filter(|&it| it == own).or(choice.robbed);
                continue;
            }
            if candidate.rank != Rank::Speculative
                && choice.watched.is_none_or(|other| place(own) < place(other))
            {
                choice.watched = Some(own);
            }
            let may_ask =
                Some(own) != queue(self.nominee) && (!self.insists || Some(own) == self.watched);
            if is_free
                && may_ask
                && choice.nominee.is_none_or(|it| standing(candidate) < standing(it))
            {
                choice.nominee = Some(candidate);
            }
        }
        choice
    }

    /// `is_granted` answers this cycle's request.
    pub fn advance(&mut self, Choice { nominee, watched, robbed }: Choice, is_granted: bool) {
        let starts = std::mem::replace(&mut self.is_granted, is_granted);
        let nominee = nominee.filter(|_| self.is_ready && !starts);
        let bidder = std::mem::replace(&mut self.bidder, self.nominee);
        self.nominee = nominee;

        self.is_ready = !starts && self.reader.due() <= LEAST_CYCLES;
        if self.reader.is_valid() {
            self.reader.advance();
        }
        let is_watched = self.watched.is_some() && queue(bidder) == self.watched;
        self.note_robbed(robbed, true);
        if let Some(bidder) = bidder.filter(|_| starts) {
            self.note_robbed(Some(bidder.head.lane), false);
            self.leaving = bidder;
            self.reader.start(bidder.head.request.body);
            self.turns.start(bidder.head.lane, self.order.has_watch());
            self.order.start(bidder.head.lane, is_watched);
        }

        if self.order.has_watch() {
            (self.watched, self.insists) = (watched, self.passed == PATIENCE && watched.is_some());
            let is_passed = starts || self.has_ranks && is_watched;
            self.passed = match starts && is_watched {
                true => 0,
                false => PATIENCE.min(self.passed + u8::from(is_passed)),
            };
        }
    }

    fn note_robbed(&mut self, queue: Option<Lane>, is_robbed: bool) {
        if let Some(flag) = queue.and_then(|queue| self.robbed.get_mut(usize::from(queue))) {
            *flag = is_robbed;
        }
    }

    pub fn registers(&self, probe: &mut impl Probe, shape: &BufferShape) {
        let (queues, reading) = (self.order.queues(), self.reader.is_valid());
        let one_hot = |queue: Option<Lane>| (0..queues).map(move |q| queue == Some(q as Lane));
        let nominee = self.nominee.map(|it| (usize::from(it.head.lane), it));
        let (has_bidder, bidder) = (self.bidder.is_some(), self.bidder.unwrap_or_default());
        probe.flag("ready_q", self.is_ready);
        probe.array("nominee_q", 1, one_hot(queue(self.nominee)));
        probe.array("bidder_q", 1, one_hot(queue(self.bidder)));
        probe.array("popped_q", 1, one_hot(self.popped()));
        let wanted = nominee.map(|(q, it)| (q, bit(it.port.into())));
        probe.words("wanted_q", shape.ports as u32, queues, wanted);
        probe.value_if("lane_q", shape.format.lane_width, has_bidder, bidder.next_lane);
        probe.value_if("body_q", shape.body_width, has_bidder, bidder.head.request.body);
        scope!(probe, "u_flits.u_counter", self.reader.registers(probe, shape.body_width));
        if queues > 1 {
            scope!(probe, "g_queues", {
                probe.value_if("queue_q", index_width(queues), reading, self.leaving.head.lane);
            });
        }
        if self.order.has_watch() {
            scope!(probe, "g_watch", {
                probe.value("passed_q", count_width(PATIENCE.into()), self.passed);
                probe.flag("insists_q", self.insists);
                probe.array("watched_q", 1, one_hot(self.watched));
                scope!(probe, "u_turns", self.turns.registers(probe));
                scope!(probe, "u_order", self.order.registers(probe));
                if !self.robbed.is_empty() {
                    scope!(probe, "g_shared_credits", {
                        probe.array("robbed_q", 1, self.robbed.iter().copied());
                    });
                }
            });
        }
        if self.has_ranks {
            scope!(probe, "g_ranks", {
                let control = nominee.map(|(q, it)| (q, it.rank == Rank::Control));
                probe.words("control_q", 1, queues, control);
                probe.words(
                    "expired_q",
                    1,
                    queues,
                    nominee.map(|(q, it)| (q, it.head.has_expired)),
                );
                probe.value_if("drop_q", 1, has_bidder, bidder.head.has_expired);
                probe.value_if("discard_q", 1, reading, self.leaving.head.has_expired);
            });
        }
    }
}
