//! `flitlock regress`.

use anyhow::{Result, bail};
use clap::Args;

use crate::report::result::Verdict;

#[derive(Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Verdict> {
    bail!("this command is not built yet")
}
