//! A study's result as tables: in CSV files, on its page and in a terminal.

use std::fmt::{self, Display};

use anyhow::Result;
use itertools::Itertools;
use strum::VariantArray;
use thousands::Separable;

use super::report::{Findings, Measured, Report};
use crate::flow::study::{Axis, Metric};
use crate::report::estimate::Estimate;
use crate::report::outputs::Outputs;
use crate::report::page::{self, Table};
use crate::report::sheet::{Sheet, cell};
use crate::report::tables::{counted, table};

const MAX_FAILURES: usize = 5;
/// A longer table is left to the page and the CSV files.
const MAX_PRINTED_ROWS: usize = 40;

fn labels(findings: &Findings, measured: &Measured) -> Vec<String> {
    let axes = findings.experiment.axes.iter().zip(&measured.point.values);
    axes.map(|(axis, &value)| axis.labels[value].clone()).collect()
}

pub fn write_sheets(findings: &Findings, outputs: &mut Outputs) -> Result<()> {
    let Findings { experiment, points, .. } = findings;
    let classes = || points.iter().flat_map(|measured| measured.classes.values());
    let metrics =
        Metric::VARIANTS.iter().filter(|it| classes().any(|class| class.contains_key(*it)));
    let metrics = Vec::from_iter(metrics.copied());
    let header = |second: &str, figures: Vec<String>| {
        let axes = experiment.axes.iter().map(Axis::title);
        Vec::from_iter(axes.chain(["class".into(), second.into()]).chain(figures))
    };
    let mut path = |ending: &str| outputs.claim(&format!("tables/{}{ending}.csv", experiment.name));

    let compared = if experiment.baseline.is_some() { &metrics[..] } else { &[] };
    let columns = metrics.iter().map(|it| (it.to_string(), it.unit()));
    let columns = columns.chain(compared.iter().map(|it| (format!("{it} change"), "%")));
    let columns = columns
        .flat_map(|(name, unit)| [format!("{name} ({unit})"), format!("{name} ci95 ({unit})")]);
    let mut means = Sheet::create(&path("")?, header("seeds", columns.collect()))?;
    let columns = metrics.iter().map(|metric| format!("{metric} ({})", metric.unit()));
    let mut runs = Sheet::create(&path(".runs")?, header("seed", columns.collect()))?;

    for measured in points {
        let start = |class: &String, second: u64| {
            labels(findings, measured).into_iter().chain([class.clone(), second.to_string()])
        };
        for (class, figures) in &measured.classes {
            let changes = compared.iter().map(|metric| measured.change.get(class)?.get(metric));
            let figures = metrics.iter().map(|metric| figures.get(metric)).chain(changes);
            let cells = figures
                .flat_map(|it| [cell(it.map(|it| it.mean)), cell(it.and_then(|it| it.ci95))]);
            means.add(start(class, measured.runs.len() as u64).chain(cells))?;
        }
        for run in &measured.runs {
            for (class, figures) in &run.classes {
                runs.add(
                    start(class, run.seed).chain(metrics.iter().map(|it| cell(figures.get(it)))),
                )?;
            }
        }
    }
    means.close().and_then(|()| runs.close())
}

/// What is plotted, point by point.
pub fn plotted(findings: &Findings) -> Table {
    let Findings { experiment, points, .. } = findings;
    let compares = experiment.baseline.is_some();
    let titles = experiment.plot.iter().flat_map(|metric| {
        let change = compares.then(|| "change\n%".into());
        [format!("{metric}\n{}", metric.unit())].into_iter().chain(change)
    });
    let has = |metric| points.iter().any(|it| findings.figure(&it.classes, metric).is_some());
    let costs = experiment.against.iter().copied().filter(|&it| !experiment.plot.contains(&it));
    let costs = Vec::from_iter(costs.filter(|&it| has(it)));
    let titles = titles.chain(costs.iter().map(|metric| format!("{metric}\n{}", metric.unit())));
    let row = |measured: &Measured| {
        let text = |it: Option<Estimate>, places| it.map_or("-".into(), |it| it.text(places));
        let figures = experiment.plot.iter().flat_map(|&metric| {
            let change = compares.then(|| text(findings.figure(&measured.change, metric), 1));
            [text(findings.figure(&measured.classes, metric), metric.places())]
                .into_iter()
                .chain(change)
        });
        let costs = costs.iter().map(|&metric| {
            let figure = findings.figure(&measured.classes, metric);
            text(figure.map(|it| Estimate::exact(it.mean)), metric.places())
        });
        labels(findings, measured).into_iter().chain(figures).chain(costs).collect()
    };
    Table {
        header: experiment
            .axes
            .iter()
            .map(|axis| format!("\n{}", axis.name))
            .chain(titles)
            .collect(),
        first_number: experiment.axes.len(),
        rows: points.iter().map(row).collect(),
    }
}

/// Each reason for which points were left out, once.
pub fn left_out(findings: &Findings) -> impl Iterator<Item = String> {
    let reasons = findings.experiment.skipped.iter().map(|skipped| &skipped.reason);
    reasons.unique().map(|reason| format!("Left out: {reason}."))
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shard = self.shard.map_or(String::new(), |shard| format!(", shard {shard}"));
        let colon = if self.description.is_empty() { "" } else { ": " };
        writeln!(f, "{}{shard}{colon}{}\n{}", self.study, self.description, self.stamp)?;
        for findings in self.experiments.iter().filter(|_| self.shard.is_none()) {
            let (Table { header, first_number, rows }, experiment) =
                (plotted(findings), &findings.experiment);
            let (points, skipped) = (counted(rows.len() as u64, "point"), experiment.skipped.len());
            let skipped = if skipped > 0 {
                format!(", and {skipped} that pair illegally")
            } else {
                String::new()
            };
            writeln!(f, "{}: {points}{skipped}", experiment.name)?;
            if rows.len() <= MAX_PRINTED_ROWS {
                let header = Vec::from_iter(header.iter().map(String::as_str));
                writeln!(f, "{}", table(&header, first_number, rows))?;
            }
            writeln!(f)?;
        }
        for failure in self.failures.iter().take(MAX_FAILURES) {
            let cause = failure.outcome.cause.as_deref().unwrap_or_default();
            writeln!(
                f,
                "{}\n  cause      {}",
                failure.name,
                cause.replace('\n', "\n             ")
            )?;
            writeln!(f, "  run alone  {}\n", failure.command)?;
        }
        writeln!(f, "  report     {}", self.dir.join(page::FILE).display())?;
        writeln!(f, "  tables     {}", self.dir.join("tables").display())?;
        let runs = counted((self.passed + self.failures.len()) as u64, "run");
        writeln!(
            f,
            "{} {}{shard}: {} of {runs} passed",
            self.result,
            self.study,
            self.passed.separate_with_commas()
        )
    }
}
