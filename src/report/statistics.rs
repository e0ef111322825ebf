//! What is measured of each traffic class.

use hdrhistogram::Histogram;
use indexmap::IndexMap;
use serde::Serialize;

use crate::workload::{Class, Reading};

/// Times in cycles. The mean and the maximum are exact, and so are percentiles below 32,768; above
/// that a percentile is within 0.01%.
#[derive(Clone)]
pub struct Times {
    /// By time, as far as short times have been seen. Counting here is several times as quick.
    short: Vec<u64>,
    long: Histogram<u64>,
    long_sum: u128,
    long_max: u64,
}

impl Default for Times {
    fn default() -> Self {
        let long = Histogram::new(4).expect("4 digits are in range");
        Self { short: Vec::new(), long, long_sum: 0, long_max: 0 }
    }
}

impl Times {
    const SHORT: u64 = 1 << 15;

    #[inline(always)]
    pub fn record(&mut self, cycles: u64) {
        match self.short.get_mut(cycles as usize) {
            Some(count) => *count += 1,
            None => self.record_many(cycles, 1),
        }
    }

    pub fn record_many(&mut self, cycles: u64, count: u64) {
        if cycles < Self::SHORT {
            self.short.resize(self.short.len().max(cycles as usize + 1), 0);
            self.short[cycles as usize] += count;
        } else {
            self.long.record_n(cycles, count).expect("the histogram grows as needed");
            self.long_sum += u128::from(cycles) * u128::from(count);
            self.long_max = self.long_max.max(cycles);
        }
    }

    fn short(&self) -> impl Iterator<Item = (u64, u64)> {
        (0..).zip(self.short.iter().copied()).filter(|&(_, count)| count > 0)
    }

    pub fn count(&self) -> u64 {
        self.long.len() + self.short.iter().sum::<u64>()
    }

    pub fn mean(&self) -> Option<f64> {
        let short: u128 =
            self.short().map(|(time, count)| u128::from(time) * u128::from(count)).sum();
        (self.count() > 0).then(|| (short + self.long_sum) as f64 / self.count() as f64)
    }

    pub fn quantile(&self, quantile: f64) -> Option<u64> {
        let (mut all, mut max) = (self.long.clone(), self.long_max);
        for (time, count) in self.short() {
            all.record_n(time, count).expect("the histogram grows as needed");
            max = max.max(time);
        }
        (!all.is_empty()).then(|| all.value_at_quantile(quantile).min(max))
    }
}

/// Slowdowns are kept in these parts.
const SLOWDOWN_PARTS: f64 = 1000.0;

/// Of flows that have finished.
#[derive(Default)]
struct Finished {
    times: Times,
    slowdowns: Times,
}

/// Jain's index of some rates.
#[derive(Clone, Copy, Default)]
pub struct Fairness {
    count: u64,
    sum: f64,
    squares: f64,
}

impl Extend<f64> for Fairness {
    #[inline(always)]
    fn extend<I: IntoIterator<Item = f64>>(&mut self, rates: I) {
        for rate in rates {
            (self.count, self.sum) = (self.count + 1, self.sum + rate);
            self.squares += rate * rate;
        }
    }
}

impl Fairness {
    fn index(self) -> Option<f64> {
        (self.sum > 0.0).then(|| self.sum * self.sum / (self.count as f64 * self.squares))
    }
}

#[derive(Default)]
pub struct ClassStatistics {
    pub offered_flits: u64,
    pub accepted_flits: u64,
    pub arrived_in_warmup: bool,
    /// Of the flows that have finished.
    pub fairness: Fairness,
    latency: Times,
    finished: Finished,
    /// By size: each band's largest flow, and its flows.
    bands: Vec<(u32, Finished)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Completion {
    pub flows: u64,
    pub fct_mean: Option<f64>,
    pub fct_p99: Option<u64>,
    pub fct_max: Option<u64>,
    /// A completion time over that of the same flow in an empty network.
    pub slowdown_mean: Option<f64>,
    pub slowdown_p50: Option<f64>,
    pub slowdown_p99: Option<f64>,
}

impl From<&Finished> for Completion {
    fn from(Finished { times, slowdowns }: &Finished) -> Self {
        let slowdown = |quantile| Some(slowdowns.quantile(quantile)? as f64 / SLOWDOWN_PARTS);
        Self {
            flows: times.count(),
            fct_mean: times.mean(),
            fct_p99: times.quantile(0.99),
            fct_max: times.quantile(1.0),
            slowdown_mean: slowdowns.mean().map(|parts| parts / SLOWDOWN_PARTS),
            slowdown_p50: slowdown(0.5),
            slowdown_p99: slowdown(0.99),
        }
    }
}

/// A time is `None` where nothing arrived to be timed.
#[derive(Clone, Debug, Serialize)]
pub struct ClassResult {
    pub sources: usize,
    pub offered: f64,
    pub accepted: f64,
    pub packets: u64,
    pub latency_mean: Option<f64>,
    pub latency_p99: Option<u64>,
    #[serde(flatten)]
    pub completion: Completion,
    pub jain: Option<f64>,
    /// By a range of flits, such as `1-64` or `65+`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub bands: IndexMap<String, Completion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TrafficResult {
    pub flit_hops: u64,
    pub lost: u64,
    pub reordered: u64,
    pub unfinished: u64,
    pub classes: IndexMap<String, ClassResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub congestion: Option<Congestion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reservations: Option<Reservations>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_control: Option<RateControl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<Queue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pfc: Option<Pauses>,
}

/// What DCQCN or HPCC did, over the whole network and the whole run.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RateControl {
    /// A packet counts at each switch that marks it.
    pub marks: u64,
    /// Notifications or ACKs.
    pub control_flits: u64,
}

/// The flits that wait for the busiest output of any switch, over the measured cycles.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Queue {
    pub mean: f64,
    pub p50: u64,
    pub p95: u64,
    pub p99: u64,
    pub max: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Pauses {
    /// Over the whole run, and one for each cycle in which a lane was paused.
    pub pauses: u64,
    pub paused_cycles: u64,
    /// The part of the measured cycles in which any was.
    pub paused_share: f64,
}

/// What a reserving transport did, over the whole network and the whole run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Reservations {
    /// Requests, grants, ACKs and NACKs, and those for each flit of data that arrived.
    pub control_flits: u64,
    pub control_overhead: f64,
    /// Speculative packets.
    pub drops: u64,
    pub dropped_flits: u64,
    pub resent: u64,
    /// One for each cycle in which a NIC's full table held a request back.
    pub full_cycles: u64,
}

/// What isolation and congestion control did, over the whole network and the whole run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Congestion {
    /// Which of the two the network has.
    #[serde(skip)]
    pub isolates: bool,
    #[serde(skip)]
    pub throttles: bool,
    pub lines_mean: f64,
    pub lines_max: u64,
    pub allocations: u64,
    /// One for each cycle in which an input wanted a line and had none free.
    pub refusals: u64,
    /// One for each cycle in which a line had its sender stopped.
    pub stopped_cycles: u64,
    /// A packet counts at each switch that marks it.
    pub marks: u64,
    /// Those that reached the source of a marked packet.
    pub becns: u64,
}

impl ClassStatistics {
    /// `size_bands` are the largest flows of all bands but the last.
    pub fn new(size_bands: &[u32]) -> Self {
        let limits = size_bands.iter().copied().chain(size_bands.first().map(|_| u32::MAX));
        Self {
            bands: limits.map(|limit| (limit, Finished::default())).collect(),
            ..Self::default()
        }
    }

    /// A packet has arrived, `age` cycles after its flow was created.
    #[inline(always)]
    pub fn record_packet(&mut self, age: u64) {
        self.latency.record(age);
    }

    /// A flow has finished, which would have taken `alone` cycles in an empty network.
    #[inline(always)]
    pub fn record_flow(&mut self, flits: u32, age: u64, alone: u64) {
        let slowdown = (age as f64 * SLOWDOWN_PARTS / alone as f64) as u64;
        let band = self.bands.iter_mut().find(|(limit, _)| flits <= *limit).map(|(_, band)| band);
        for Finished { times, slowdowns } in [&mut self.finished].into_iter().chain(band) {
            times.record(age);
            slowdowns.record(slowdown);
        }
    }

    fn bands(&self) -> impl Iterator<Item = (String, Completion)> {
        let starts = [1].into_iter().chain(self.bands.iter().map(|(limit, _)| limit + 1));
        self.bands.iter().zip(starts).map(|((limit, times), start)| match *limit {
            u32::MAX => (format!("{start}+"), times.into()),
            limit => (format!("{start}-{limit}"), times.into()),
        })
    }

    pub fn result(&self, class: &Class, measured_cycles: u64, fairness: Fairness) -> ClassResult {
        let rate = |flits| flits as f64 / (measured_cycles.max(1) as f64 * class.sources as f64);
        ClassResult {
            sources: class.sources,
            offered: rate(self.offered_flits),
            accepted: rate(self.accepted_flits),
            packets: self.latency.count(),
            latency_mean: self.latency.mean(),
            latency_p99: self.latency.quantile(0.99),
            completion: (&self.finished).into(),
            jain: fairness.index(),
            bands: self.bands().collect(),
            reading: class.reading.clone(),
        }
    }
}
