//! Running a saved failure again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::check::Check;
use super::failure::{
    BlockCase, CHECK, Manifest, RTL, SCENARIO, SHRUNK_STIMULUS, STIMULUS, Subject, window_before,
};
use super::job::{Job, Stimulus};
use super::simulate::Experiment;
use crate::cosim::block::BlockSetup;
use crate::cosim::finding::Finding;
use crate::cosim::harness::Harness;
use crate::cosim::monitor::Monitor;
use crate::cosim::sources::{PREPROCESSED, Sources};
use crate::cosim::stimulus_file;
use crate::cosim::waveform::WaveRequest;
use crate::input::text::read_text;
use crate::report::result::RunResult;

pub struct Replay {
    pub dir: PathBuf,
    /// In place of the saved RTL.
    pub rtl_dir: Option<PathBuf>,
    /// In place of the saved check file and its sources.
    pub check_file: Option<PathBuf>,
    pub shrunk: bool,
    /// The waveform's cycles and scopes. What is left out follows the failure.
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub scopes: Vec<String>,
    pub wave_file: PathBuf,
}

impl Replay {
    pub fn run(&self) -> Result<RunResult> {
        let manifest = Manifest::read(&self.dir)?;
        ensure!(self.from <= self.to || self.to.is_none(), "--from is after --to");
        let shrunk = self.shrunk.then_some(manifest.shrunk.as_ref());
        let shrunk =
            shrunk.map(|it| it.context("this failure has no shrunk stimulus")).transpose()?;
        let saved = shrunk.map_or(&manifest.finding, |shrunk| &shrunk.finding);
        let (job, sources) = self.job(&manifest.subject, shrunk.map(|shrunk| &shrunk.setup))?;
        let harness = Harness::new(sources, manifest.narrowing.clone())?;

        let mut monitor = self.monitor(saved);
        let mut done = job.run(&harness, &mut monitor)?;
        if let Some(other) = &done.finding
            && (other.cycle, &other.instance) != (saved.cycle, &saved.instance)
        {
            monitor = self.monitor(other);
            done = job.run(&harness, &mut monitor)?;
        }
        if let Job::Random { .. } | Job::Check { stimulus: Stimulus::Random { .. }, .. } = job
            && let Subject::Block(case) | Subject::Check { case, .. } = &manifest.subject
            && case.stimulus_digest.is_some()
        {
            ensure!(
                done.finding.is_some() || done.stimulus_digest == case.stimulus_digest,
                "the seed no longer gives the saved stimulus, so this run confirms nothing"
            );
        }
        if monitor.wave_file.is_none() && (self.from.is_some() || self.to.is_some()) {
            done.result.warn("no waveform: the run ends before the window".into());
        }
        done.result.artifacts.waveform = monitor.wave_file.map(|file| file.display().to_string());
        Ok(done.result)
    }

    /// `shrunk` is the block of the shrunk stimulus, if that is the one to play.
    fn job(&self, subject: &Subject, shrunk: Option<&BlockSetup>) -> Result<(Job, Sources)> {
        let shrunk_stimulus = |setup| recorded(setup, &self.dir.join(SHRUNK_STIMULUS));
        let job = match (subject, shrunk) {
            (Subject::Check { name, case }, _) => {
                let stimulus = shrunk.map_or_else(|| self.stimulus(case), shrunk_stimulus)?;
                let (check, sources) = self.check(name, &case.setup)?;
                return Ok((Job::Check { check: Box::new(check), stimulus }, sources));
            }
            (_, Some(setup)) => shrunk_stimulus(setup)?.on_block(setup.clone()),
            (Subject::Block(case), None) => self.stimulus(case)?.on_block(case.setup.clone()),
            (&Subject::Network { assembly }, None) => {
                let experiment = Box::new(Experiment::load(&self.dir.join(SCENARIO), &[])?);
                assembly.admit(&experiment.scenario)?;
                Job::Network { experiment, assembly }
            }
        };
        ensure!(self.check_file.is_none(), "--check is for a failure that `check` saved");
        job.designs()?;
        Ok((job, Sources::read(self.rtl_dir.as_ref().unwrap_or(&self.dir.join(RTL)))?))
    }

    fn stimulus(&self, case: &BlockCase) -> Result<Stimulus> {
        let file = self.dir.join(STIMULUS);
        if file.exists() {
            return recorded(&case.setup, &file);
        }
        Ok(Stimulus::Random { cycles: case.cycles, resets: case.resets })
    }

    fn check(&self, name: &str, golden: &BlockSetup) -> Result<(Check, Sources)> {
        const MAX_MEBIBYTES: u64 = 64;
        let parameters = Vec::from_iter(golden.parameters.clone());
        let file = self.check_file.clone().unwrap_or_else(|| self.dir.join(CHECK));
        let mut check = Check::load(&file, &parameters, golden.seed)?;
        let (saved, given) = (&golden.block, &check.foreign.golden.block);
        ensure!(saved == given, "the failure is of {saved}, and {} of {given}", file.display());
        check.name = name.into();

        let sources = match (&self.check_file, &self.rtl_dir) {
            (None, None) => {
                let design = self.dir.join(RTL).join(PREPROCESSED);
                let text = read_text(&design, MAX_MEBIBYTES)?;
                Sources::preprocessed(design.display().to_string(), text)
            }
            (_, folder) => check.sources(folder.as_deref())?,
        };
        Ok((check, sources))
    }

    fn monitor(&self, finding: &Finding) -> Monitor {
        let to = self.to.unwrap_or(finding.cycle.max(self.from.unwrap_or(0)));
        let from = self.from.unwrap_or(*window_before(to).start());
        let scopes = if self.scopes.is_empty() {
            vec![finding.instance.clone()]
        } else {
            self.scopes.clone()
        };
        Monitor::new(
            None,
            Some(WaveRequest { file: self.wave_file.clone(), cycles: from..=to, scopes }),
        )
    }
}

fn recorded(setup: &BlockSetup, file: &Path) -> Result<Stimulus> {
    Ok(Stimulus::Recorded(stimulus_file::read(file, &setup.bench()?.declaration().inputs)?))
}
