//! Twin of `fl_queue_order`: an order among the queues of a pipelined input.

use crate::hw::flit::Lane;
use crate::hw::probe::{Probe, scope};

#[derive(Clone, Debug)]
pub enum QueueOrder {
    /// Round-robin, from this queue on.
    InTurn {
        queues: usize,
        first: Lane,
    },
    /// By queue: when it last started.
    LeastRecent(Box<[u64]>),
    OldestFirst {
        queues: usize,
    },
}

impl QueueOrder {
    pub fn least_recent(queues: usize) -> Self {
        Self::LeastRecent((0..queues as u64).collect())
    }

    pub fn queues(&self) -> usize {
        match self {
            Self::InTurn { queues, .. } | Self::OldestFirst { queues } => *queues,
            Self::LeastRecent(starts) => starts.len(),
        }
    }

    /// Whether one queue is watched, so that it does not starve.
    pub fn has_watch(&self) -> bool {
        self.queues() > 1 && !matches!(self, Self::OldestFirst { .. })
    }

    /// Whether one queue can take the credit that another waits for.
    pub fn shares_credits(&self) -> bool {
        matches!(self, Self::LeastRecent(_))
    }

    /// The lowest is first.
    pub fn place(&self, queue: Lane) -> u64 {
        match self {
            Self::InTurn { first, .. } => queue.wrapping_sub(*first).into(),
            Self::LeastRecent(starts) => starts[usize::from(queue)],
            Self::OldestFirst { .. } => queue.into(),
        }
    }

    /// Only the start of a holder moves the turn on.
    pub fn start(&mut self, queue: Lane, is_holder: bool) {
        match self {
            Self::InTurn { first, .. } if is_holder => *first = queue + 1,
            Self::LeastRecent(starts) => {
                starts[usize::from(queue)] = starts.iter().max().map_or(0, |latest| latest + 1);
            }
            Self::InTurn { .. } | Self::OldestFirst { .. } => {}
        }
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        match self {
            &Self::InTurn { queues, first } => {
                let later = (0..queues).map(|q| first > 0 && q >= first.into());
                scope!(probe, "g_in_turn", probe.array("later_q", 1, later));
            }
            Self::LeastRecent(starts) => {
                for q in 1..starts.len() {
                    let behind = starts[..q].iter().map(|&lower| lower > starts[q]);
                    scope!(probe, "g_least_recent.g_queue[{q}].g_row", {
                        probe.array("behind_q", 1, behind);
                    });
                }
            }
            Self::OldestFirst { .. } => {}
        }
    }
}
