//! A network's statistics as text for a terminal.

use std::fmt::{self, Display};

use thousands::Separable;

use super::result::Saturation;
use super::statistics::{
    ClassResult, Completion, Congestion, Pauses, Queue, RateControl, Reservations, TrafficResult,
};
use super::tables::{count, counted, line, table};

impl Display for TrafficResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, class) in &self.classes {
            class
                .reading
                .iter()
                .try_for_each(|it| line(f, "workload", format_args!("{name}: {it}")))?;
        }
        let text = format!(
            "{}, {} lost, {} reordered, {} unfinished",
            counted(self.flit_hops, "flit-hop"),
            counted(self.lost, "flit"),
            counted(self.reordered, "packet"),
            counted(self.unfinished, "flow")
        );
        line(f, "traffic", text)?;
        self.congestion.iter().try_for_each(|congestion| congestion.fmt(f))?;
        self.reservations.iter().try_for_each(|reservations| reservations.fmt(f))?;
        if let Some(RateControl { marks, control_flits }) = self.rate_control {
            let (flits, marks) = (counted(control_flits, "flit"), counted(marks, "mark"));
            line(f, "control", format_args!("{flits}, {marks}"))?;
            self.classes.iter().try_for_each(|(name, class)| write_sharing(f, name, class))?;
        }
        self.queue.iter().try_for_each(|queue| queue.fmt(f))?;
        self.pfc.iter().try_for_each(|pauses| pauses.fmt(f))?;
        writeln!(f, "\n{}\n", table(&CLASS_HEADER, 1, self.rows()))
    }
}

fn write_sharing(f: &mut fmt::Formatter<'_>, name: &str, class: &ClassResult) -> fmt::Result {
    let Some(jain) = class.jain else { return Ok(()) };
    line(f, "sharing", format_args!("{}: Jain's index {jain:.3}", name.escape_debug()))
}

impl Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mean, p99, max) = (self.mean, count(self.p99), count(self.max));
        line(f, "queue", format_args!("the longest has {mean:.1} flits, p99 {p99}, at most {max}"))
    }
}

impl Display for Pauses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pauses, time) =
            (counted(self.pauses, "pause"), counted(self.paused_cycles, "lane-cycle"));
        let share = 100.0 * self.paused_share;
        line(f, "pfc", format_args!("{pauses} for {time}; {share:.1}% of the measured time"))
    }
}

impl Display for Congestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.isolates {
            let text = format!(
                "{:.1} in use, at most {}; {}, {}, {} stopped",
                self.lines_mean,
                count(self.lines_max),
                counted(self.allocations, "allocation"),
                counted(self.refusals, "refusal"),
                counted(self.stopped_cycles, "line-cycle")
            );
            line(f, "lines", text)?;
        }
        if self.throttles {
            let (marks, becns) = (counted(self.marks, "FECN"), counted(self.becns, "BECN"));
            line(f, "marks", format_args!("{marks}, {becns}"))?;
        }
        Ok(())
    }
}

impl Display for Reservations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!(
            "{}, {:.1}% of the data; {} dropped, {} resent; tables full for {}",
            counted(self.control_flits, "flit"),
            100.0 * self.control_overhead,
            counted(self.drops, "packet"),
            count(self.resent),
            counted(self.full_cycles, "NIC-cycle")
        );
        line(f, "control", text)
    }
}

pub const CLASS_HEADER: [&str; 9] = [
    "\nclass",
    "offered\nflits/cycle",
    "accepted\nflits/cycle",
    "latency\nmean, cycles",
    "latency\np99, cycles",
    "finished\nflows",
    "completion\nmean, cycles",
    "completion\np99, cycles",
    "slowdown\nmean",
];

impl TrafficResult {
    pub fn rows(&self) -> impl Iterator<Item = [String; CLASS_HEADER.len()]> {
        let mean = |time: Option<f64>| {
            time.map_or("-".into(), |it| format!("{it:.1}").separate_with_commas())
        };
        let exact = |time: Option<u64>| time.map_or("-".into(), count);
        let row = move |name: String, rates: [String; 4], done: &Completion| {
            let [offered, accepted, latency, tail] = rates;
            let (fct_mean, fct_p99) = (mean(done.fct_mean), exact(done.fct_p99));
            let slowdown = done.slowdown_mean.map_or("-".into(), |it| format!("{it:.2}"));
            [name, offered, accepted, latency, tail, count(done.flows), fct_mean, fct_p99, slowdown]
        };
        self.classes.iter().flat_map(move |(name, class)| {
            let [offered, accepted] = [class.offered, class.accepted].map(|it| format!("{it:.4}"));
            let rates = [offered, accepted, mean(class.latency_mean), exact(class.latency_p99)];
            let name = name.escape_debug().to_string();
            let whole = row(name.clone(), rates, &class.completion);
            let bands = class
                .bands
                .iter()
                .map(move |(band, done)| row(band_name(&name, band), Default::default(), done));
            [whole].into_iter().chain(bands)
        })
    }
}

pub fn band_name(class: &str, band: &str) -> String {
    format!("{class}, {band} flits")
}

impl Display for Saturation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, load, throughput, overloaded } = self;
        let text = format!(
            "{class} sustains {throughput:.4} at load {load:.4}, and gets {overloaded:.4} at load 1"
        );
        line(f, "saturation", text)
    }
}
