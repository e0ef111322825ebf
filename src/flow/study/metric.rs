//! What a study measures in each run.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    Offered,
    Accepted,
    /// Accepted over offered.
    Carried,
    /// Accepted, over all sources.
    Total,
    LatencyMean,
    LatencyP99,
    FctMean,
    FctP99,
    Saturation,
    Overloaded,
    Reordered,
    LinesMean,
    Refusals,
    StoppedCycles,
    Marks,
    ControlOverhead,
    Drops,
    ControlBits,
}

const RATE: &str = "flits/cycle/source";
const TIME: &str = "cycles";

impl Metric {
    /// The title, the unit, and the decimal places that a table shows.
    fn facts(self) -> (&'static str, &'static str, usize) {
        match self {
            Self::Offered => ("Offered load", RATE, 3),
            Self::Accepted => ("Throughput", RATE, 3),
            Self::Carried => ("Carried", "% of offered", 1),
            Self::Total => ("Total throughput", "flits/cycle", 3),
            Self::LatencyMean => ("Mean latency", TIME, 1),
            Self::LatencyP99 => ("99th-percentile latency", TIME, 0),
            Self::FctMean => ("Mean completion time", TIME, 1),
            Self::FctP99 => ("99th-percentile completion", TIME, 0),
            Self::Reordered => ("Reordered", "packets of all classes", 0),
            Self::Saturation => ("Saturation", RATE, 3),
            Self::Overloaded => ("Throughput at load 1", RATE, 3),
            Self::LinesMean => ("Lines in use", "lines of all switches", 1),
            Self::Refusals => ("Refusals by a full CAM", "input-cycles", 0),
            Self::StoppedCycles => ("Time stopped", "line-cycles", 0),
            Self::Marks => ("Marks", "packets of all classes", 0),
            Self::ControlOverhead => ("Control overhead", "flits/flit of data", 3),
            Self::Drops => ("Drops", "packets of all classes", 0),
            Self::ControlBits => ("Control state", "bits/port", 0),
        }
    }

    pub fn title(self) -> &'static str {
        self.facts().0
    }

    pub fn unit(self) -> &'static str {
        self.facts().1
    }

    pub fn places(self) -> usize {
        self.facts().2
    }

    pub fn may_be_logarithmic(self) -> bool {
        self.unit() == TIME || self == Self::ControlBits
    }

    /// Whether it is the same for every class of a run.
    pub fn is_of_the_run(self) -> bool {
        self.group().is_some() || matches!(self, Self::Reordered | Self::ControlBits)
    }

    /// The part of a result that counts it, for a mechanism.
    fn group(self) -> Option<&'static str> {
        match self {
            Self::LinesMean | Self::Refusals | Self::StoppedCycles | Self::Marks => {
                Some("congestion")
            }
            Self::ControlOverhead | Self::Drops => Some("reservations"),
            _ => None,
        }
    }

    pub fn needs_saturation(self) -> bool {
        matches!(self, Self::Saturation | Self::Overloaded)
    }

    /// From the JSON result of one run.
    pub fn of(self, result: &Value, class: &str) -> Option<f64> {
        let own = |metric: Self| result["classes"][class][metric.to_string()].as_f64();
        let saturation = Some(&result["saturation"]).filter(|found| found["class"] == class);
        match self {
            Self::Carried => {
                Some(100.0 * own(Self::Accepted)? / own(Self::Offered).filter(|&it| it > 0.0)?)
            }
            Self::Total => {
                Some(own(Self::Accepted)? * result["classes"][class]["sources"].as_f64()?)
            }
            Self::Reordered | Self::ControlBits => result[self.to_string()].as_f64(),
            _ if self.is_of_the_run() => result[self.group()?][self.to_string()].as_f64(),
            Self::Saturation => saturation?["throughput"].as_f64(),
            Self::Overloaded => saturation?["overloaded"].as_f64(),
            _ => own(self),
        }
    }
}
