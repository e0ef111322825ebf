//! A saved failure: a folder that holds all inputs of a run that failed.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::job::{Done, Job, Stimulus};
use crate::cosim::block::{BlockRig, BlockSetup};
use crate::cosim::builder::Purpose;
use crate::cosim::declaration::Signal;
use crate::cosim::finding::{Cause, Finding};
use crate::cosim::foreign::ForeignRig;
use crate::cosim::harness::Harness;
use crate::cosim::monitor::{Monitor, Tape};
use crate::cosim::narrowing::Narrowing;
use crate::cosim::network::Assembly;
use crate::cosim::shrink::{Rerun, Shrunk, shrink};
use crate::cosim::stimulus::Resets;
use crate::cosim::stimulus_file;
use crate::cosim::waveform::WaveRequest;
use crate::input::text::read_text;
use crate::report::files;
use crate::report::progress;
use crate::report::result::{Artifacts, Counterexample};

const FORMAT: u32 = 1;
const MANIFEST: &str = "failure.json";
pub const RTL: &str = "rtl";
pub const SCENARIO: &str = "scenario.toml";
pub const CHECK: &str = "check.toml";
pub const STIMULUS: &str = "stimulus.csv";
pub const SHRUNK_STIMULUS: &str = "shrunk.csv";
const WAVE_CYCLES: u64 = 100;
/// The most of a stimulus that a report prints.
const PRINTED_CYCLES: usize = 16;
const PRINTED_DIGITS: usize = 80;

/// A run under a block's stimulus. That is in [`STIMULUS`] unless it was too long. The seed then
/// gives it again, which the digest confirms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockCase {
    pub setup: BlockSetup,
    pub cycles: u64,
    pub resets: Resets,
    pub stimulus_digest: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Block(BlockCase),
    /// The scenario is in [`SCENARIO`].
    Network {
        assembly: Assembly,
    },
    /// The check file is in [`CHECK`], and the block is its golden one.
    Check {
        name: String,
        #[serde(flatten)]
        case: BlockCase,
    },
}

/// The block that [`SHRUNK_STIMULUS`] is for, and how it fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShrunkCase {
    pub setup: BlockSetup,
    pub finding: Finding,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub subject: Subject,
    pub narrowing: Narrowing,
    pub finding: Finding,
    pub shrunk: Option<ShrunkCase>,
}

impl Manifest {
    pub fn read(dir: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        let path = dir.join(MANIFEST);
        ensure!(path.exists(), "{} is not a saved failure: it has no {MANIFEST}", dir.display());
        let (text, name) = (read_text(&path, 64)?, || path.display().to_string());
        let Version { format } = serde_json::from_str(&text).with_context(name)?;
        ensure!(format == FORMAT, "{} has format {format}; this flitlock reads {FORMAT}", name());
        serde_json::from_str(&text).with_context(name)
    }
}

/// The cycles of a waveform that ends with `last`.
pub fn window_before(last: u64) -> RangeInclusive<u64> {
    last.saturating_sub(WAVE_CYCLES - 1)..=last
}

fn last_cycles(file: PathBuf, finding: &Finding) -> Option<WaveRequest> {
    Some(WaveRequest {
        file,
        cycles: window_before(finding.cycle),
        scopes: vec![finding.instance.clone()],
    })
}

fn counterexample(
    inputs: &[Signal],
    Shrunk { frames, finding }: &Shrunk,
) -> Option<Counterexample> {
    if !(1..=PRINTED_CYCLES).contains(&frames.len()) {
        return None;
    }
    let rows = Vec::from_iter(stimulus_file::rows(inputs, frames));
    let what = match &finding.cause {
        Cause::Unmatched(differences) | Cause::Differences(differences) => differences
            .iter()
            .map(|it| format!("{} is {} where the model has {}", it.signal, it.rtl, it.model))
            .join(",\n  and "),
        Cause::Stopped(_) => format!("the RTL stops at {}", finding.signature()),
        Cause::Broken { message, .. } => message.clone(),
    };
    let fits = rows.iter().flatten().all(|cell| cell.len() <= PRINTED_DIGITS);
    fits.then(|| Counterexample { rows, ending: format!("In cycle {}, {what}.", finding.cycle) })
}

pub struct Saver<'a> {
    pub harness: &'a Harness,
    /// The folder in which each failure gets one of its own.
    pub out: &'a Path,
    pub shrink_budget: Duration,
}

impl Saver<'_> {
    /// Saves the failure, and only then spends time on a waveform and a shorter stimulus. Does
    /// nothing for a run in which the twins agreed.
    pub fn save(&self, job: &Job, done: &mut Done) -> Result<()> {
        let Some(finding) = &done.finding else { return Ok(()) };
        let case = |setup: &BlockSetup, cycles: u64, resets| BlockCase {
            setup: setup.clone(),
            cycles: cycles.min(finding.cycle + 1),
            resets,
            stimulus_digest: done.stimulus_digest.clone(),
        };
        let subject = match *job {
            Job::Random { ref setup, cycles, resets } => {
                Subject::Block(case(setup, cycles, resets))
            }
            Job::Network { assembly, .. } => Subject::Network { assembly },
            Job::Check { ref check, stimulus: Stimulus::Random { cycles, resets } } => {
                let case = case(&check.foreign.golden, cycles, resets);
                Subject::Check { name: check.name.clone(), case }
            }
            Job::Recorded { .. } | Job::Check { .. } => return Ok(()),
        };
        let narrowing = self.harness.narrowing.clone();
        let mut manifest = Manifest {
            format: FORMAT,
            subject,
            narrowing,
            finding: (**finding).clone(),
            shrunk: None,
        };

        let dir = self.new_folder(&done.result.name, done.result.seed)?;
        self.harness.sources.write(&dir.join(RTL))?;
        match job {
            Job::Network { experiment, .. } => experiment.scenario.save(&dir)?,
            Job::Check { check, .. } => files::write(&dir.join(CHECK), check.text.as_bytes())?,
            Job::Random { .. } | Job::Recorded { .. } => {}
        }
        files::write_json(&dir.join(MANIFEST), &manifest)?;

        let (shown, artifacts) = (dir.display().to_string(), &mut done.result.artifacts);
        artifacts.replay = Some(format!("flitlock replay {}", shlex::try_quote(&shown)?));
        artifacts.saved = Some(shown.clone());
        if !matches!(finding.cause, Cause::Unmatched(_)) {
            progress::note(&format!(
                "failed in cycle {}; saved in {shown}; shrinking",
                finding.cycle
            ));
            self.examine(job, done.culprit.as_ref(), &dir, &mut manifest, artifacts)?;
            files::write_json(&dir.join(MANIFEST), &manifest)?;
        }
        Ok(())
    }

    /// Runs the job again, this time with a waveform and a tape of the failing block's inputs.
    fn examine(
        &self,
        job: &Job,
        culprit: Option<&BlockSetup>,
        dir: &Path,
        manifest: &mut Manifest,
        artifacts: &mut Artifacts,
    ) -> Result<()> {
        let finding = &manifest.finding;
        let tape = Some(Tape::of(&finding.instance));
        let mut monitor = Monitor::new(tape, last_cycles(dir.join("wave.vcd"), finding));
        job.run(self.harness, &mut monitor)?;
        artifacts.waveform = monitor.wave_file.map(|file| file.display().to_string());

        let (Some(setup), Some(mut tape)) = (culprit, monitor.tape) else { return Ok(()) };
        let mut rig: Box<dyn Rerun> = match job {
            Job::Check { check, .. } => Box::new(ForeignRig::new(self.harness, &check.foreign)?),
            Job::Network { .. } => Box::new(BlockRig::new(self.harness, setup, Purpose::Lockstep)?),
            _ => Box::new(BlockRig::new(self.harness, setup, Purpose::Block)?),
        };
        let inputs = rig.inputs().to_vec();
        if !matches!(job, Job::Network { .. }) && tape.is_whole && !tape.frames.is_empty() {
            stimulus_file::write(&dir.join(STIMULUS), &inputs, &tape.frames)?;
        }

        let _spinner = progress::spinner("shrinking".into());
        let frames = tape.frames.make_contiguous();
        let Some(shrunk) = shrink(&mut *rig, frames, finding, self.shrink_budget)? else {
            return Ok(());
        };
        stimulus_file::write(&dir.join(SHRUNK_STIMULUS), &inputs, &shrunk.frames)?;
        let mut monitor = Monitor::new(None, last_cycles(dir.join("shrunk.vcd"), &shrunk.finding));
        rig.rerun(&shrunk.frames, &mut monitor)?;
        artifacts.counterexample = counterexample(&inputs, &shrunk);
        artifacts.shrunk_cycles = Some(shrunk.frames.len());
        manifest.shrunk = Some(ShrunkCase { setup: setup.clone(), finding: *shrunk.finding });
        Ok(())
    }

    /// A folder that did not exist, so that no earlier failure is overwritten.
    fn new_folder(&self, name: &str, seed: u64) -> Result<PathBuf> {
        let plain = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
        let stem = format!("{}-seed{seed}", String::from_iter(name.chars().take(48).map(plain)));
        let cannot_write = || format!("cannot save the failure in {}", self.out.display());
        fs::create_dir_all(self.out).with_context(cannot_write)?;
        let mut dir = self.out.join(&stem);
        for copy in 2.. {
            match fs::create_dir(&dir) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| dir).with_context(cannot_write),
            }
            dir = self.out.join(format!("{stem}-{copy}"));
        }
        unreachable!("the numbers do not run out")
    }
}
