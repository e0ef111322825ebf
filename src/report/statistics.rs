//! What is measured of each traffic class.

use hdrhistogram::Histogram;
use indexmap::IndexMap;
use serde::Serialize;

use crate::workload::{Class, Reading};

/// Times in cycles. The mean and the maximum are exact, and so are percentiles below 32,768; above
/// that a percentile is within 0.01%.
pub struct Times {
    histogram: Histogram<u64>,
    sum: u128,
    max: u64,
}

impl Default for Times {
    fn default() -> Self {
        Self { histogram: Histogram::new(4).expect("4 digits are in range"), sum: 0, max: 0 }
    }
}

impl Times {
    #[inline(always)]
    pub fn record(&mut self, cycles: u64) {
        self.histogram.record(cycles).expect("the histogram grows as needed");
        self.sum += u128::from(cycles);
        self.max = self.max.max(cycles);
    }

    pub fn count(&self) -> u64 {
        self.histogram.len()
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.sum as f64 / self.count() as f64)
    }

    pub fn quantile(&self, quantile: f64) -> Option<u64> {
        (self.count() > 0).then(|| self.histogram.value_at_quantile(quantile).min(self.max))
    }
}

#[derive(Default)]
pub struct ClassStatistics {
    pub offered_flits: u64,
    pub accepted_flits: u64,
    pub arrived_in_warmup: bool,
    latency: Times,
    completion: Times,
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
    pub flows: u64,
    pub fct_mean: Option<f64>,
    pub fct_p99: Option<u64>,
    pub fct_max: Option<u64>,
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
    /// A packet has arrived, `age` cycles after its flow was created.
    #[inline(always)]
    pub fn record(&mut self, age: u64, ends_flow: bool) {
        self.latency.record(age);
        if ends_flow {
            self.completion.record(age);
        }
    }

    pub fn result(&self, class: &Class, measured_cycles: u64) -> ClassResult {
        let rate = |flits| flits as f64 / (measured_cycles.max(1) as f64 * class.sources as f64);
        ClassResult {
            sources: class.sources,
            offered: rate(self.offered_flits),
            accepted: rate(self.accepted_flits),
            packets: self.latency.count(),
            latency_mean: self.latency.mean(),
            latency_p99: self.latency.quantile(0.99),
            flows: self.completion.count(),
            fct_mean: self.completion.mean(),
            fct_p99: self.completion.quantile(0.99),
            fct_max: self.completion.quantile(1.0),
            reading: class.reading.clone(),
        }
    }
}
