//! `flitlock sim`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::{Output, Overrides, sources};
use crate::cosim::harness::Harness;
use crate::cosim::narrowing::Narrowing;
use crate::cosim::network::Assembly;
use crate::report::result::Verdict;

#[derive(Args)]
pub struct Arguments {
    /// A scenario file, or the name of a shipped one
    scenario: PathBuf,

    #[command(flatten)]
    overrides: Overrides,

    /// Run the RTL alone in place of the model; the scoreboard is then the only check
    #[arg(long)]
    rtl_only: bool,

    /// With --rtl-only: use the RTL in this folder in place of the embedded copy
    #[arg(long, value_name = "DIR", requires = "rtl_only")]
    rtl_dir: Option<PathBuf>,

    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let experiment = arguments.overrides.load(&arguments.scenario)?;
    arguments.output.prepare()?;
    let result = if arguments.rtl_only {
        Assembly::Parts.admit(&experiment.scenario)?;
        let sources = sources(arguments.rtl_dir.as_deref())?;
        experiment.on_rtl(&Harness::new(sources, Narrowing::default())?)?
    } else {
        experiment.on_model()?
    };
    arguments.output.report(&result)?;
    Ok(result.result)
}
