//! Twin of `fl_reaction_point`: the state and the timers of each flow under DCQCN.

use super::dcqcn_law::{DcqcnLaw, QUOTA_WIDTH, State, Stimulus};
use crate::hw::pkg::index_width;
use crate::hw::probe::Probe;
use crate::hw::set::{bit, contains, low_bits, members};

const CYCLES_TO_FIRST_WRAP: u32 = 16;

/// Its times have more bits than the RTL's, which do not count.
#[derive(Clone, Copy, Debug)]
struct Flow {
    state: State,
    alpha_due: u32,
    cut_due: u32,
    increase_due: u32,
    quota: u32,
}

impl Flow {
    const AT_START: Self =
        Self { state: State::AT_START, alpha_due: 0, cut_due: 0, increase_due: 0, quota: 0 };
}

#[derive(Clone, Debug)]
pub struct ReactionPoint {
    law: DcqcnLaw,
    pub limited: u64,
    scan: usize,
    now: u32,
    flows: Box<[Flow]>,
}

impl ReactionPoint {
    pub fn new(law: DcqcnLaw, entries: usize) -> Self {
        let (now, flows) = (CYCLES_TO_FIRST_WRAP.wrapping_neg(), vec![Flow::AT_START; entries]);
        Self { law, limited: 0, scan: 0, now, flows: flows.into() }
    }

    #[inline(always)]
    fn due(&self, flow: &Flow) -> Option<Stimulus> {
        let law = &self.law;
        let has_come = |due| self.now.wrapping_sub(due) >> (law.time_width - 1) & 1 == 0;
        match () {
            () if flow.quota == 0 && law.counts_bytes() => Some(Stimulus::BytesSent),
            () if has_come(flow.alpha_due) => Some(Stimulus::AlphaDue),
            () if law.defers && has_come(flow.cut_due) => Some(Stimulus::CutDue),
            () => has_come(flow.increase_due).then_some(Stimulus::IncreaseDue),
        }
    }

    /// The clock edge. `sent` is an entry with its flits, and `notified` one with the open flows.
    /// Returns an entry with its new rate.
    #[inline(always)]
    pub fn step(
        &mut self,
        live: u64,
        sent: Option<(usize, u32)>,
        notified: Option<(usize, u16)>,
        rate: impl FnOnce(usize) -> u32,
    ) -> Option<(usize, u32)> {
        let served = match notified {
            Some((entry, flows)) => Some((entry, Stimulus::Notified(flows))),
            None if !contains(self.limited & live, self.scan) => None,
            None => self.due(&self.flows[self.scan]).map(|stimulus| (self.scan, stimulus)),
        };
        if let Some((entry, flits)) = sent {
            self.flows[entry].quota = self.flows[entry].quota.saturating_sub(flits);
        }
        let set = served.map(|(entry, stimulus)| (entry, self.serve(entry, stimulus, rate(entry))));
        if self.limited != 0 {
            self.now = self.now.wrapping_add(1);
            self.scan += usize::from(set.is_none());
            self.scan = if self.scan == self.flows.len() { 0 } else { self.scan };
        }
        self.limited = self.limited & live | notified.map_or(0, |(entry, _)| bit(entry));
        set
    }

    fn serve(&mut self, entry: usize, stimulus: Stimulus, old_rate: u32) -> u32 {
        let (law, flow, now) = (&self.law, &mut self.flows[entry], self.now);
        let (is_first, mut rate) = (!contains(self.limited, entry), old_rate);
        if is_first {
            let cut_due = if law.defers { now.wrapping_add(law.cut_cycles) } else { 0 };
            *flow = Flow { cut_due, ..Flow::AT_START };
        }
        let restarts = law.apply(stimulus, is_first, &mut rate, &mut flow.state) || is_first;
        let [alpha, increase] = law.periods(&flow.state);
        match stimulus {
            Stimulus::AlphaDue => flow.alpha_due = flow.alpha_due.wrapping_add(alpha),
            Stimulus::CutDue => flow.cut_due = flow.cut_due.wrapping_add(law.cut_cycles),
            Stimulus::IncreaseDue => flow.increase_due = flow.increase_due.wrapping_add(increase),
            Stimulus::Notified(_) if restarts => flow.alpha_due = now.wrapping_add(alpha),
            _ => {}
        }
        if restarts {
            flow.increase_due = now.wrapping_add(increase);
        }
        if restarts || stimulus == Stimulus::BytesSent {
            flow.quota = law.quota(old_rate, &flow.state);
        }
        rate
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        let (entries, width) = (self.flows.len(), self.law.time_width);
        let wrapped = |time: u32| u64::from(time) & low_bits(width);
        let deadlines = |flow: &Flow| {
            let times = [flow.alpha_due, flow.cut_due, flow.increase_due].map(wrapped);
            times.into_iter().fold(0, |bits: u128, time| bits << width | u128::from(time))
        };
        let flows = members(self.limited).map(|entry| (entry, &self.flows[entry]));
        probe.set("limited_q", entries, self.limited);
        probe.value("scan_q", index_width(entries), self.scan);
        probe.value("now_q", width, wrapped(self.now));
        probe.words(
            "state_q",
            State::WIDTH,
            entries,
            flows.clone().map(|(e, it)| (e, it.state.pack())),
        );
        probe.words(
            "deadlines_q",
            3 * width,
            entries,
            flows.clone().map(|(e, it)| (e, deadlines(it))),
        );
        probe.words("quota_q", QUOTA_WIDTH, entries, flows.map(|(e, it)| (e, it.quota)));
    }
}
