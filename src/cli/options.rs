//! The options that several commands share.

use std::fmt::Display;
use std::io::{self, Write};
use std::num::ParseIntError;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Serialize;

use crate::cosim::sources::Sources;
use crate::flow::batch::holds_batch;
use crate::flow::simulate::Experiment;
use crate::report::{files, progress};
use crate::scenario::MAX_CYCLE;

/// Parses a count, and says in plain words that zero is none.
pub fn positive<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T> {
    ensure!(text.parse() != Ok(0_u64), "it must be at least 1");
    Ok(text.parse()?)
}

#[derive(Args)]
pub struct Output {
    /// Print one JSON object in place of the tables
    #[arg(long)]
    pub json: bool,

    /// Write result.json here, and all other files here in place of ./flitlock-out
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Output {
    pub fn dir(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new("flitlock-out"))
    }

    /// Finds an unusable `--out` before the run, not after it.
    pub fn prepare(&self) -> Result<()> {
        if let Some(dir) = self.out.as_ref().filter(|dir| holds_batch(dir)) {
            bail!("{} holds a batch, whose result would be lost; use another --out", dir.display());
        }
        self.result_file().map_or(Ok(()), |file| files::staged(&file).map(drop))
    }

    fn result_file(&self) -> Option<PathBuf> {
        self.out.as_ref().map(|dir| dir.join("result.json"))
    }

    pub fn report(&self, result: &(impl Serialize + Display)) -> Result<()> {
        print(self.json, result)?;
        self.result_file().map_or(Ok(()), |file| files::write_json(&file, result))
    }
}

pub fn parameter(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

/// A reader that leaves early, as `head` does, is no error.
pub fn print(json: bool, result: &(impl Serialize + Display)) -> Result<()> {
    let text = if json { serde_json::to_string_pretty(result)? + "\n" } else { result.to_string() };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

#[derive(Args)]
pub struct Overrides {
    /// The seed of all random choices [default: the scenario's, or 1]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,

    /// Change one key of the scenario; an empty value removes it
    #[arg(long, value_name = "SECTION.KEY=VALUE")]
    pub set: Vec<String>,

    /// Cycles to run [default: the scenario's; `cosim` runs a block for 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_CYCLE))]
    pub cycles: Option<u64>,
}

impl Overrides {
    pub fn load(&self, scenario: &Path) -> Result<Experiment> {
        let mut overrides = self.set.clone();
        overrides.extend(self.seed.map(|seed| format!("seed={seed}")));
        overrides.extend(self.cycles.map(|cycles| format!("cycles={cycles}")));
        Experiment::load(scenario, &overrides)
    }
}

/// The RTL in `rtl_dir`, or else the embedded copy.
pub fn sources(rtl_dir: Option<&Path>) -> Result<Sources> {
    if let Some(dir) = rtl_dir {
        return Sources::read(dir);
    }
    let (embedded, local) = (Sources::embedded(), Path::new("rtl"));
    if local.join("fl_pkg.sv").exists()
        && Sources::read(local).is_ok_and(|it| it.hash != embedded.hash)
    {
        progress::note(
            "warning: ./rtl differs from the embedded RTL, which this run uses; \
             pass --rtl-dir rtl to test it",
        );
    }
    Ok(embedded)
}
