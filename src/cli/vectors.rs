//! `flitlock vectors`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::options::parameter;
use super::output::print;
use crate::cosim::stimulus::Resets;
use crate::flow::vectors::{MAX_CYCLES, Request, Run};
use crate::report::result::Verdict;

#[derive(Args)]
pub struct Arguments {
    /// The golden model: see `flitlock list`
    block: String,

    /// Set a parameter of the block
    #[arg(short = 'G', value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,

    /// The module that the bench tests [default: flitlock's own]
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,

    /// The seed of the stimulus
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,

    /// Cycles to write
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_CYCLES))]
    cycles: u64,

    /// When the block is reset in mid-traffic
    #[arg(long, value_name = "WHEN", default_value = "early")]
    resets: Resets,

    /// Write the files here [default: flitlock-out/BLOCK-vectors]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let &Arguments { ref block, ref parameters, ref top, seed, cycles, resets, .. } = arguments;
    let request =
        Request { block, parameters, top: top.as_deref(), run: Run { seed, cycles, resets } };
    let written = request.write(|block| {
        let usual = || Path::new("flitlock-out").join(format!("{block}-vectors"));
        arguments.out.clone().unwrap_or_else(usual)
    })?;
    print(arguments.json, &written)?;
    Ok(Verdict::Pass)
}
