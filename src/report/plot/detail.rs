//! The figures of runs that were followed in detail: over time, by flow size and by link.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::{Chart, Figure, Panel, Steps, tree};
use crate::report::detail::{ClassDetail, Detail, Rates, SizeBand};
use crate::report::estimate::Estimate;

/// More panels than this are not read.
const MAX_CLASSES: usize = 8;

/// One configuration, with a run for each seed and at least one.
pub struct Labelled<'a> {
    pub label: String,
    pub runs: &'a [Detail],
}

type Marks = Vec<(f64, Estimate)>;
type Rate = fn(&Rates) -> Option<f64>;
type Time = fn(&SizeBand) -> u64;

impl Labelled<'_> {
    fn class<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a Detail, &'a ClassDetail)> {
        let find = move |run: &'a Detail| run.classes.iter().find(|class| class.name == name);
        self.runs.iter().filter_map(move |run| Some((run, find(run)?)))
    }

    /// `bins` gives the first cycle and the figure of each bin of a run. Runs of different lengths
    /// may differ in their bins. Those like the first are averaged, and one that has ended counts
    /// as idle.
    fn over_time(&self, bins: impl Fn(&Detail) -> Vec<(u64, f64)>) -> Marks {
        let bin_cycles = self.runs[0].bin_cycles;
        let runs = Vec::from_iter(self.runs.iter().filter(|run| run.bin_cycles == bin_cycles));
        let (count, bins) = (runs.len() as f64, runs.into_iter().flat_map(bins));
        let marks = estimates(bins.map(|(start, figure)| (start + bin_cycles / 2, figure)));
        let mean = |it: Estimate| Estimate::exact(it.mean * it.samples as f64 / count);
        marks.into_iter().map(|(at, estimate)| (at, mean(estimate))).collect()
    }

    fn rates(&self, name: &str, rate: Rate) -> Marks {
        self.over_time(|run| {
            let classes = run.classes.iter().filter(|class| class.name == name);
            classes
                .flat_map(|class| run.rates(class))
                .filter_map(|it| Some((it.start, rate(&it)?)))
                .collect()
        })
    }

    fn by_size(&self, class: &str, time: Time) -> Marks {
        let bands = self.class(class).flat_map(|(_, class)| &class.sizes);
        estimates(bands.map(|band| (band.flits, time(band) as f64)))
    }
}

fn estimates(samples: impl Iterator<Item = (u64, f64)>) -> Marks {
    let groups = BTreeMap::from_iter(samples.into_group_map());
    groups.into_iter().filter_map(|(at, group)| Some((at as f64, Estimate::of(group)?))).collect()
}

/// `common` says what all the configurations share.
pub fn figures(sets: &[Labelled], common: &str) -> Result<Vec<Figure>> {
    let classes = sets.iter().flat_map(|set| &set.runs[0].classes).map(|class| &*class.name);
    let classes = Vec::from_iter(classes.unique().take(MAX_CLASSES));
    let charts = [
        (
            "throughput",
            "Each mark is the mean of a span of cycles. The warm-up is included.",
            throughput(sets, &classes),
        ),
        (
            "lines",
            "The congestion trees, as the lines that all inputs of a stage hold. Stage 0 has the nodes.",
            lines(sets),
        ),
        (
            "rate",
            "The mean rate at which the NICs pace the flows of a class.",
            feedback(sets, &classes, ("Paced rate over time", "Rate (flits/cycle/flow)"), |it| {
                it.paced
            }),
        ),
        (
            "queue",
            "The flits that wait for the busiest output of any switch.",
            queue(sets, &classes),
        ),
        (
            "completion",
            "A size stands for the flows of over half of it, up to it, that finished after the warm-up.",
            completion(sets, &classes),
        ),
    ];
    let mut figures = Vec::new();
    for (name, caption, mut chart) in charts {
        chart.title = titled(&chart.title, &[common]);
        figures.extend(chart.svg()?.map(|svg| Figure {
            name: name.into(),
            caption: caption.into(),
            svg,
        }));
    }
    let fullest = sets.iter().flat_map(|set| &set.runs[0].links).map(|link| link.queue_mean);
    let full_flits = (fullest.fold(1.0, f64::max) / 8.0).ceil() * 8.0;
    for (number, Labelled { label, runs }) in (1..).zip(sets) {
        let title = titled("Links and queues", &[common, label]);
        figures.push(Figure {
            name: if sets.len() > 1 { format!("tree-{number}") } else { "tree".into() },
            caption: "Over the measured cycles of one run. In a large tree, a column shows the \
                      busiest link and the fullest buffer of the switches in it."
                .into(),
            svg: tree::svg(&title, &runs[0], full_flits)?,
        });
    }
    Ok(figures)
}

fn titled(title: &str, parts: &[&str]) -> String {
    let rest = parts.iter().filter(|part| !part.is_empty()).join(", ");
    if rest.is_empty() { title.into() } else { format!("{title}: {rest}") }
}

fn throughput(sets: &[Labelled], classes: &[&str]) -> Chart {
    let mut lines = Vec::from_iter(sets.iter().map(|set| {
        (
            set,
            if sets.len() > 1 { &*set.label } else { "accepted" },
            (|it| Some(it.accepted)) as Rate,
        )
    }));
    if let [only] = sets {
        lines.push((only, "offered", |it| Some(it.offered)));
    }
    let panel = |class: &&str| Panel {
        title: class.to_string(),
        marks: lines.iter().map(|(set, _, rate)| set.rates(class, *rate)).collect(),
    };
    Chart {
        title: "Throughput over time".into(),
        x_title: "Time (cycles)".into(),
        y_title: "Throughput (flits/cycle/source)".into(),
        steps: Steps::Linear,
        may_be_logarithmic: false,
        panels: classes.iter().map(panel).collect(),
        series: lines.iter().map(|line| line.1.into()).collect(),
    }
}

fn feedback(sets: &[Labelled], classes: &[&str], titles: (&str, &str), figure: Rate) -> Chart {
    let panel = |class: &&str| Panel {
        title: class.to_string(),
        marks: sets.iter().map(|set| set.rates(class, figure)).collect(),
    };
    Chart {
        title: titles.0.into(),
        x_title: "Time (cycles)".into(),
        y_title: titles.1.into(),
        steps: Steps::Linear,
        may_be_logarithmic: false,
        panels: classes.iter().map(panel).collect(),
        series: sets.iter().map(|set| set.label.clone()).collect(),
    }
}

fn queue(sets: &[Labelled], classes: &[&str]) -> Chart {
    let titles = ("Longest queue over time", "Queue (flits)");
    let mut chart = feedback(sets, &classes[..classes.len().min(1)], titles, |it| it.queue);
    chart.panels.iter_mut().for_each(|panel| panel.title.clear());
    chart
}

fn lines(sets: &[Labelled]) -> Chart {
    let sets = Vec::from_iter(sets.iter().filter(|set| !set.runs[0].line_cycles.is_empty()));
    let stages = sets.iter().map(|set| set.runs[0].line_cycles.len()).max().unwrap_or(0);
    let panel = |stage| Panel {
        title: format!("stage {stage}"),
        marks: sets.iter().map(|set| set.over_time(|run| run.lines(stage).collect())).collect(),
    };
    Chart {
        title: "Lines in use over time".into(),
        x_title: "Time (cycles)".into(),
        y_title: "In use (lines)".into(),
        steps: Steps::Linear,
        may_be_logarithmic: false,
        panels: (0..stages).map(panel).collect(),
        series: sets.iter().map(|set| set.label.clone()).collect(),
    }
}

fn completion(sets: &[Labelled], classes: &[&str]) -> Chart {
    let percentiles: [(&str, Time); 2] =
        [("median", |it| it.fct_p50), ("99th percentile", |it| it.fct_p99)];
    let panels = classes.iter().cartesian_product(percentiles).map(|(class, (name, time))| Panel {
        title: format!("{class}, {name}"),
        marks: sets.iter().map(|set| set.by_size(class, time)).collect(),
    });
    let mut panels = Vec::from_iter(panels);
    let sizes =
        panels.iter_mut().flat_map(|panel| &mut panel.marks).flatten().map(|mark| &mut mark.0);
    let mut sizes = Vec::from_iter(sizes);
    // At one size, the series' marks would hide each other.
    let only_size = sizes.iter().map(|size| **size).all_equal_value().ok();
    if only_size.is_some() {
        sizes.iter_mut().for_each(|size| **size = 0.0);
    }
    Chart {
        title: "Completion time by flow size".into(),
        x_title: "Flow size (flits)".into(),
        y_title: "Completion time (cycles)".into(),
        steps: only_size.map_or(Steps::Doubling, |size| Steps::Named(vec![size.to_string()])),
        may_be_logarithmic: true,
        series: sets.iter().map(|set| set.label.clone()).collect(),
        panels,
    }
}
