//! Running a saved failure again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::failure::{Manifest, RTL, SCENARIO, SHRUNK_STIMULUS, STIMULUS, Subject, window_before};
use super::job::Job;
use super::simulate::Experiment;
use crate::cosim::block::BlockSetup;
use crate::cosim::finding::Finding;
use crate::cosim::harness::Harness;
use crate::cosim::monitor::Monitor;
use crate::cosim::sources::Sources;
use crate::cosim::stimulus_file;
use crate::cosim::waveform::WaveRequest;
use crate::report::result::RunResult;

pub struct Replay {
    pub dir: PathBuf,
    /// In place of the saved RTL.
    pub rtl_dir: Option<PathBuf>,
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
        let (job, saved) = self.job(&manifest)?;
        job.designs()?;
        ensure!(self.from <= self.to || self.to.is_none(), "--from is after --to");
        let sources = Sources::read(self.rtl_dir.as_ref().unwrap_or(&self.dir.join(RTL)))?;
        let harness = Harness::new(sources, manifest.narrowing.clone())?;

        let mut monitor = self.monitor(saved);
        let mut done = job.run(&harness, &mut monitor)?;
        if let Some(other) = &done.finding
            && (other.cycle, &other.instance) != (saved.cycle, &saved.instance)
        {
            monitor = self.monitor(other);
            done = job.run(&harness, &mut monitor)?;
        }
        if let (Job::Random { .. }, Subject::Block { stimulus_digest: saved @ Some(_), .. }) =
            (&job, &manifest.subject)
        {
            ensure!(
                done.finding.is_some() || done.stimulus_digest == *saved,
                "the seed no longer gives the saved stimulus, so this run confirms nothing"
            );
        }
        if monitor.wave_file.is_none() && (self.from.is_some() || self.to.is_some()) {
            done.result.warn("no waveform: the run ends before the window".into());
        }
        done.result.artifacts.waveform = monitor.wave_file.map(|file| file.display().to_string());
        Ok(done.result)
    }

    fn job<'a>(&self, manifest: &'a Manifest) -> Result<(Job, &'a Finding)> {
        if self.shrunk {
            let shrunk = manifest.shrunk.as_ref().context("this failure has no shrunk stimulus")?;
            return Ok((
                recorded(&shrunk.setup, &self.dir.join(SHRUNK_STIMULUS))?,
                &shrunk.finding,
            ));
        }
        let job = match manifest.subject {
            Subject::Block { ref setup, .. } if self.dir.join(STIMULUS).exists() => {
                recorded(setup, &self.dir.join(STIMULUS))?
            }
            Subject::Block { ref setup, cycles, resets, .. } => {
                Job::Random { setup: setup.clone(), cycles, resets }
            }
            Subject::Network { assembly } => {
                let experiment = Box::new(Experiment::load(&self.dir.join(SCENARIO), &[])?);
                assembly.admit(&experiment.scenario)?;
                Job::Network { experiment, assembly }
            }
        };
        Ok((job, &manifest.finding))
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

fn recorded(setup: &BlockSetup, file: &Path) -> Result<Job> {
    let frames = stimulus_file::read(file, &setup.bench()?.declaration().inputs)?;
    Ok(Job::Recorded { setup: setup.clone(), frames })
}
