//! `flitlock completions`.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::{Shell, generate};

use super::output::print;
use crate::report::result::Verdict;

#[derive(Args)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: Command) -> Result<Verdict> {
    let mut script = Vec::new();
    generate(arguments.shell, &mut command, "flitlock", &mut script);
    print(false, &String::from_utf8(script)?).map(|()| Verdict::Pass)
}
