//! The result of a regression. As JSON it holds no time, so it is the same wherever the jobs ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use thousands::Separable;

use super::{Brief, JobBrief, junit, page};
use crate::cosim::coverage::Coverage;
use crate::flow::batch::{Finished, Folder, Outcome, Record, Shard, Stamp};
use crate::flow::coverage::{self, Summary};
use crate::flow::plan::JobKind;
use crate::flow::plan::signoff::{Feature, Goals};
use crate::report::out_dir::OutDir;
use crate::report::result::{Fault, SCHEMA, Verdict};

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub result: Verdict,
    pub plan: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub stamp: Stamp,
    pub passed: usize,
    pub failed: usize,
    /// Of the blocks and scenarios that passed.
    pub lockstep_cycles: u64,
    pub compared_bits: u64,
    /// The commonest first.
    pub failures: Vec<Failure>,
    pub goals: Vec<Goal>,
    pub warnings: Vec<String>,
    pub coverage: Option<Summary>,
    pub features: Vec<FeatureResult>,
    pub jobs: Vec<Job>,
    #[serde(skip)]
    pub dir: PathBuf,
}

#[derive(Serialize)]
pub struct Job {
    pub name: String,
    pub group: String,
    pub kind: JobKind,
    pub tags: Vec<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Runs the job alone.
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    #[serde(skip)]
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct Failure {
    pub fault: Fault,
    pub signature: String,
    /// Indices into the jobs, the easiest to debug first.
    pub jobs: Vec<usize>,
}

#[derive(Serialize)]
pub struct Goal {
    pub name: String,
    pub wanted: String,
    pub found: String,
    pub met: bool,
}

#[derive(Serialize)]
pub struct FeatureResult {
    #[serde(flatten)]
    pub feature: Feature,
    /// What this run leaves to be shown.
    pub open: Vec<String>,
}

impl Report {
    pub fn new(finished: &Finished, shard: Option<Shard>) -> Result<Self> {
        let Finished { folder, records } = finished;
        let brief = Brief::deserialize(&folder.batch.brief).context("the run's plan is damaged")?;
        ensure!(brief.jobs.len() == folder.batch.tasks.len(), "the run's plan is damaged");
        let missing = Outcome::of_gap(finished);

        let (mut jobs, mut merged) = (Vec::new(), None::<Coverage>);
        for (task, record) in records {
            let job = Job::new(folder, *task, &brief.jobs[*task], record.as_ref(), &missing)?;
            if brief.jobs[*task].coverage && job.passed() {
                merged.get_or_insert_default().merge(coverage::load(&folder.task_dir(*task))?);
            }
            jobs.push(job);
        }
        let (sources, signoff) = (folder.sources()?, &brief.signoff);
        let passing = || jobs.iter().filter(|job| job.passed());
        let lockstep =
            || passing().filter(|job| job.kind != JobKind::Check).map(|job| &job.outcome);
        let mut report = Self {
            schema: SCHEMA,
            result: jobs.iter().map(|job| job.outcome.result).max().unwrap_or_default(),
            plan: folder.batch.name.clone(),
            description: brief.description.clone(),
            shard,
            stamp: folder.batch.stamp(),
            passed: passing().count(),
            failed: jobs.len() - passing().count(),
            lockstep_cycles: lockstep().map(|outcome| outcome.cycles).sum(),
            compared_bits: lockstep().map(|outcome| outcome.compared_bits).sum(),
            failures: failures(&jobs),
            goals: Vec::new(),
            warnings: Vec::new(),
            coverage: merged.as_ref().map(|it| Summary::new(it, &sources, &signoff.waivers)),
            features: Vec::new(),
            jobs,
            dir: folder.report_dir(shard),
        };
        if brief.has_goals && shard.is_none() {
            report.follow(&signoff.features, &merged.unwrap_or_default());
            report.judge(&signoff.goals);
        }
        Ok(report)
    }

    fn follow(&mut self, features: &[Feature], coverage: &Coverage) {
        let covers = coverage.covers();
        let result = |feature: &Feature| {
            let failing = feature
                .jobs
                .iter()
                .filter(|tag| self.jobs.iter().any(|job| job.tags.contains(tag) && !job.passed()));
            let unreached =
                feature.covers.iter().filter(|it| covers.get(*it).is_none_or(|&hits| hits == 0));
            let open = failing.map(|tag| format!("a job of {tag} did not pass"));
            let open = open.chain(unreached.map(|cover| format!("{cover} was not reached")));
            FeatureResult { feature: feature.clone(), open: open.collect() }
        };
        self.features = features.iter().map(result).collect();
    }

    fn judge(&mut self, goals: &Goals) {
        let mut add = |name: &str, wanted: String, found: String, met: bool| {
            self.goals.push(Goal { name: name.into(), wanted, found, met });
        };
        if let Some(wanted) = goals.lockstep_cycles {
            let [least, found] = [wanted, self.lockstep_cycles].map(|it| it.separate_with_commas());
            add("lockstep cycles", least, found, self.lockstep_cycles >= wanted);
        }
        let tallies = self.coverage.as_ref().map(|summary| summary.tallies).unwrap_or_default();
        for ((kind, tally), wanted) in
            tallies.by_kind().into_iter().zip([goals.line, goals.toggle, goals.cover])
        {
            let Some(wanted) = wanted else { continue };
            let found = tally.percent.map_or("no points".into(), |found| format!("{found}%"));
            add(
                &format!("{kind} coverage"),
                format!("{wanted}%"),
                found,
                tally.percent >= Some(wanted),
            );
        }
        if let Some(summary) = self.coverage.as_ref().filter(|_| goals.line == Some(100.0)) {
            let count = summary.not_built.len();
            add("files that no job builds", "0".into(), count.to_string(), count == 0);
        }
        if !self.features.is_empty() {
            let open = self.features.iter().filter(|feature| !feature.open.is_empty()).count();
            add("open features", "0".into(), open.to_string(), open == 0);
        }
        if self.goals.iter().any(|goal| !goal.met) {
            self.result = self.result.max(Verdict::Failed);
        }

        let waivers = self.coverage.iter().flat_map(|summary| &summary.waivers);
        for unused in waivers.filter(|used| used.excused == 0).map(|used| &used.waiver) {
            let (file, reason) = (&unused.file, &unused.reason);
            self.warnings.push(format!("a waiver for {file} excuses nothing: {reason}"));
        }
    }

    /// Whether the only trouble is RTL that does not build.
    pub fn only_fails_to_build(&self) -> bool {
        self.failed > 0 && self.failures.iter().all(|failure| failure.fault == Fault::Build)
    }

    pub fn write(&self) -> Result<()> {
        let out = OutDir::new(&self.dir);
        out.write_json("result.json", self)?;
        out.write_all([(junit::FILE, junit::render(self)?), (page::FILE, page::render(self)?)])?;
        self.coverage.iter().try_for_each(|summary| summary.write(&self.dir))
    }
}

impl Job {
    fn new(
        folder: &Folder,
        index: usize,
        brief: &JobBrief,
        record: Option<&Record>,
        missing: &Outcome,
    ) -> Result<Self> {
        let task = &folder.batch.tasks[index];
        let mut outcome = record.map_or(missing, |record| &record.outcome).clone();
        outcome.saved = outcome.saved.map(|name| shown(&folder.task_dir(index).join(name)));
        let replay =
            outcome.saved.as_ref().map(|saved| shlex::try_join(["flitlock", "replay", saved]));
        let JobBrief { group, kind, tags, .. } = brief;
        Ok(Self {
            name: task.name.clone(),
            group: group.clone(),
            kind: *kind,
            tags: tags.clone(),
            command: folder.batch.command_line(index, 0)?,
            replay: replay.transpose()?,
            outcome,
            seconds: record.map_or(0.0, |record| record.seconds),
        })
    }

    pub fn passed(&self) -> bool {
        self.outcome.result == Verdict::Pass
    }
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn failures(jobs: &[Job]) -> Vec<Failure> {
    let keyed = jobs.iter().enumerate().filter(|(_, job)| !job.passed()).map(|(index, job)| {
        let Outcome { fault, signature, .. } = job.outcome.clone();
        ((fault.unwrap_or(Fault::Crash), signature.unwrap_or_default()), index)
    });
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    keyed.for_each(|(key, index)| groups.entry(key).or_default().push(index));
    let groups = groups.into_iter().map(|((fault, signature), mut group)| {
        group.sort_by_key(|&index| {
            let Job { kind, outcome, .. } = &jobs[index];
            (
                *kind == JobKind::Scenario,
                outcome.shrunk_cycles.unwrap_or(usize::MAX),
                outcome.cycles,
            )
        });
        Failure { fault, signature, jobs: group }
    });
    groups.sorted_by_key(|failure| Reverse(failure.jobs.len())).collect()
}
