//! The result of a study. As JSON it holds no time, so it is the same wherever the runs ran.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantArray;

use super::{figures, tables};
use crate::flow::batch::{Finished, Outcome, Record, Shard, Stamp};
use crate::flow::study::{Experiment, Metric, Outline, Point};
use crate::report::detail::{self, Detail};
use crate::report::estimate::Estimate;
use crate::report::files;
use crate::report::outputs::Outputs;
use crate::report::result::{SCHEMA, Verdict};
use crate::report::traffic_tables::band_name;

/// By class, then by metric.
pub type Figures<T> = IndexMap<String, IndexMap<Metric, T>>;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub result: Verdict,
    pub study: String,
    pub description: String,
    pub quick: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// The versions of Yosys that gave the prices.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    synthesizers: Vec<String>,
    pub passed: usize,
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
    pub experiments: Vec<Findings>,
    #[serde(skip)]
    pub dir: PathBuf,
}

#[derive(Serialize)]
pub struct Failure {
    pub name: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub command: String,
}

#[derive(Serialize)]
pub struct Findings {
    name: String,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<IndexMap<String, String>>,
    pub points: Vec<Measured>,
    skipped: Vec<LeftOut>,
    #[serde(skip)]
    pub experiment: Experiment,
}

#[derive(Serialize)]
struct LeftOut {
    values: IndexMap<String, String>,
    reason: String,
}

#[derive(Serialize)]
pub struct Measured {
    values: IndexMap<String, String>,
    /// Runs the first seed alone.
    command: String,
    pub classes: Figures<Estimate>,
    /// In percent of the baseline, seed by seed.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub change: Figures<Estimate>,
    /// Those that passed.
    pub runs: Vec<Sample>,
    #[serde(skip)]
    pub point: Point,
    #[serde(skip)]
    pub details: Vec<Detail>,
}

#[derive(Serialize)]
pub struct Sample {
    pub seed: u64,
    pub classes: Figures<f64>,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}; --fresh runs it again", path.display()))
}

/// For each node. Empty unless all of the point's designs have an area.
fn price(point: &Point, areas: &[Option<Value>]) -> Vec<(Metric, f64)> {
    let total = |metric: Metric| {
        let shares = point.hardware.iter().map(|share| {
            Some(share.per_node * areas[share.design].as_ref()?[metric.to_string()].as_f64()?)
        });
        Some((metric, shares.sum1::<Option<f64>>()??))
    };
    Metric::PRICES.into_iter().filter_map(total).collect()
}

impl Sample {
    fn read(seed: u64, dir: &Path, price: &[(Metric, f64)]) -> Result<Self> {
        let result: Value = read(&dir.join("result.json"))?;
        let classes = result["classes"].as_object().into_iter().flat_map(|classes| classes.keys());
        let figures = |class: &String| {
            let metrics = Metric::VARIANTS.iter();
            let figures = metrics.filter_map(|&it| Some((it, it.of(&result, class)?)));
            (class.clone(), figures.chain(price.iter().copied()).collect())
        };
        let with_bands = |class: &String| {
            let bands = result["classes"][class]["bands"].as_object().into_iter().flatten();
            let bands = bands.map(|(band, times)| {
                let metrics =
                    [Metric::FctMean, Metric::FctP99, Metric::SlowdownMean, Metric::SlowdownP99]
                        .into_iter();
                let figures = metrics.filter_map(|it| Some((it, times[it.to_string()].as_f64()?)));
                (band_name(class, band), figures.collect())
            });
            Vec::from_iter([figures(class)].into_iter().chain(bands))
        };
        Ok(Self { seed, classes: classes.flat_map(with_bands).collect() })
    }

    fn get(&self, class: &str, metric: Metric) -> Option<f64> {
        self.classes.get(class)?.get(&metric).copied()
    }
}

/// Over the runs, of every figure that `value` gives for any.
fn estimates(
    runs: &[Sample],
    value: impl Fn(&Sample, &str, Metric) -> Option<f64>,
) -> Figures<Estimate> {
    let of_class = |class: &String| {
        let estimate =
            |metric| Estimate::of(runs.iter().filter_map(|run| value(run, class, metric)));
        let metrics = Metric::VARIANTS.iter();
        (class.clone(), metrics.filter_map(|&it| Some((it, estimate(it)?))).collect())
    };
    runs.iter().flat_map(|run| run.classes.keys()).unique().map(of_class).collect()
}

fn named(experiment: &Experiment, values: &[usize]) -> IndexMap<String, String> {
    let axes = experiment.axes.iter().zip(values);
    axes.map(|(axis, &value)| (axis.name.clone(), axis.labels[value].clone())).collect()
}

impl Findings {
    fn new(experiment: Experiment, mut points: Vec<Measured>) -> Self {
        let changes = Vec::from_iter(points.iter().map(|it| change(&experiment, it, &points)));
        points
            .iter_mut()
            .zip(changes)
            .for_each(|(it, change)| it.change = change.unwrap_or_default());
        let skipped = experiment.skipped.iter().map(|skipped| LeftOut {
            values: named(&experiment, &skipped.values),
            reason: skipped.reason.clone(),
        });
        let baseline = experiment.baseline.map(|(axis, value)| {
            let axis = &experiment.axes[axis];
            [(axis.name.clone(), axis.labels[value].clone())].into()
        });
        let (name, description) = (experiment.name.clone(), experiment.description.clone());
        Self { name, description, baseline, points, skipped: skipped.collect(), experiment }
    }

    /// Of the class that is plotted.
    pub fn figure(&self, figures: &Figures<Estimate>, metric: Metric) -> Option<Estimate> {
        let class = self.experiment.class.as_ref();
        let class = class.map_or(figures.values().next(), |class| figures.get(class));
        class?.get(&metric).copied()
    }
}

/// Runs of one seed meet the same traffic, so their ratio varies less than either does.
fn change(experiment: &Experiment, own: &Measured, all: &[Measured]) -> Option<Figures<Estimate>> {
    let (axis, value) =
        experiment.baseline.filter(|&(axis, value)| own.point.values[axis] != value)?;
    let mut values = own.point.values.clone();
    values[axis] = value;
    let baseline = &all[all.binary_search_by(|it| it.point.values.cmp(&values)).ok()?];
    Some(estimates(&own.runs, |run, class, metric| {
        let usual = baseline.runs.iter().find(|it| it.seed == run.seed)?.get(class, metric)?;
        Some(100.0 * (run.get(class, metric)? / Some(usual).filter(|&it| it > 0.0)? - 1.0))
    }))
}

impl Report {
    pub fn new(finished: &Finished, shard: Option<Shard>) -> Result<Self> {
        let Finished { folder, records } = finished;
        let outline =
            Outline::deserialize(&folder.batch.brief).context("the run's study is damaged")?;
        let points = outline.experiments.iter().flat_map(|experiment| &experiment.points);
        let mut shares = points.clone().flat_map(|point| &point.hardware);
        let has_designs = shares.all(|share| share.design < outline.designs);
        let runs = points.fold(outline.designs, |runs, it| runs.saturating_add(it.seeds.len()));
        ensure!(has_designs && runs == folder.batch.tasks.len(), "the run's study is damaged");
        let mut report = Self {
            schema: SCHEMA,
            result: Verdict::Pass,
            study: folder.batch.name.clone(),
            description: outline.description,
            quick: outline.is_quick,
            shard,
            stamp: folder.batch.stamp(),
            synthesizers: Vec::new(),
            passed: 0,
            failures: Vec::new(),
            warnings: Vec::new(),
            experiments: Vec::new(),
            dir: folder.report_dir(shard),
        };

        let (missing, mut passed) = (Outcome::of_gap(finished), vec![false; runs]);
        for (task, record) in records {
            let outcome = record.as_ref().map_or(&missing, |Record { outcome, .. }| outcome);
            report.warnings.extend(outcome.warnings.iter().cloned());
            report.result = report.result.max(outcome.result);
            passed[*task] = outcome.result == Verdict::Pass;
            if !passed[*task] {
                let (name, command) =
                    (folder.batch.tasks[*task].name.clone(), folder.batch.command_line(*task, 0)?);
                report.failures.push(Failure { name, outcome: outcome.clone(), command });
            }
        }
        report.passed = records.len() - report.failures.len();
        report.warnings = report.warnings.into_iter().unique().collect();

        let area =
            |task: usize| passed[task].then(|| read(&folder.task_dir(task).join("result.json")));
        let areas: Vec<Option<Value>> =
            (0..outline.designs).map(|task| area(task).transpose()).try_collect()?;
        let versions = areas.iter().flatten().filter_map(|area| area["tools"]["yosys"].as_str());
        report.synthesizers = versions.unique().map(String::from).collect();

        let mut first_task = outline.designs;
        for experiment in outline.experiments {
            let mut points = Vec::new();
            for point in &experiment.points {
                let tasks = (first_task..).zip(&point.seeds).filter(|(task, _)| passed[*task]);
                let dirs = tasks.map(|(task, &seed)| (seed, folder.task_dir(task)));
                let price = price(point, &areas);
                let runs = dirs
                    .clone()
                    .map(|(seed, dir)| Sample::read(seed, &dir, &price))
                    .collect::<Result<Vec<_>>>()?;
                let details = dirs
                    .filter(|_| point.is_detailed)
                    .map(|(_, dir)| read(&dir.join(detail::FILE)));
                points.push(Measured {
                    values: named(&experiment, &point.values),
                    command: folder.batch.command_line(first_task, 0)?,
                    classes: estimates(&runs, Sample::get),
                    change: Figures::new(),
                    runs,
                    point: point.clone(),
                    details: details.collect::<Result<_>>()?,
                });
                first_task += point.seeds.len();
            }
            report.experiments.push(Findings::new(experiment, points));
        }
        Ok(report)
    }

    pub fn write(&self) -> Result<()> {
        files::write_json(&self.dir.join("result.json"), self)?;
        let mut outputs = Outputs::open(&self.dir);
        for findings in &self.experiments {
            tables::write_sheets(findings, &mut outputs)?;
        }
        figures::page(self)?.write(&mut outputs)
    }
}
