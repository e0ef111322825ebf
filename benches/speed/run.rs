//! Running a program for its time and memory, and tables of medians.

use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use comfy_table::Table;
use serde_json::Value;
use wait4::Wait4;

const ROUNDS: usize = 3;

pub const MODEL: &str = "sim --jobs 1";

/// What a whole process did and took, from its start.
#[derive(Clone, Copy)]
pub struct Cost {
    pub flit_hops: f64,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub mebibytes: f64,
}

impl Cost {
    /// Millions of flit-hops a CPU second.
    pub fn rate(self) -> f64 {
        self.flit_hops / self.cpu_seconds / 1e6
    }
}

/// `flit_hops` finds them in what the program printed.
pub fn measure(command: &mut Command, flit_hops: impl FnOnce(&str) -> Result<f64>) -> Result<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {command:?}"))?;
    let output = io::read_to_string(child.stdout.take().context("no pipe")?)?;
    let usage = child.wait4()?.rusage;
    Ok(Cost {
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (usage.utime + usage.stime).as_secs_f64(),
        mebibytes: usage.maxrss as f64 / f64::from(1 << 20),
        flit_hops: flit_hops(&output).with_context(|| format!("{command:?}"))?,
    })
}

/// `arguments` are split as a shell would. The run must pass.
pub fn flitlock(arguments: &str) -> Result<Cost> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flitlock"));
    command.args(shlex::split(arguments).context("a quote is open")?).arg("--json");
    measure(command.env_remove("FLITLOCK_OPT"), |output| {
        let result: Value = serde_json::from_str(output).context("it gave no result")?;
        ensure!(result["result"] == "pass", "it did not pass: {output}");
        Ok(result["flit_hops"].as_f64().unwrap_or_default())
    })
}

/// Each of `pairs` as a `--set`.
pub fn settings(pairs: &str) -> String {
    pairs.split_whitespace().flat_map(|pair| [" --set ", pair]).collect()
}

/// No flow is followed, so that the run takes just these `cycles`.
pub fn simulate(command: &str, scenario: &str, cycles: u32) -> Result<Cost> {
    flitlock(&format!("{command} {scenario} --set warmup=0 --set follow=0 --cycles {cycles}"))
}

pub struct Figures<const N: usize> {
    title: &'static str,
    table: Table,
}

impl<const N: usize> Figures<N> {
    pub fn new(title: &'static str, header: [&str; N]) -> Self {
        let mut table = Table::new();
        table.load_style(comfy_table::presets::ASCII_MARKDOWN);
        table.set_header(["case"].into_iter().chain(header));
        Self { title, table }
    }

    /// Adds and returns the median of each figure that `round` gives.
    pub fn row(&mut self, name: &str, round: impl Fn() -> Result<[f64; N]>) -> Result<[f64; N]> {
        eprintln!("measuring {name}");
        let rounds: Vec<[f64; N]> = (0..ROUNDS).map(|_| round()).collect::<Result<_>>()?;
        let medians = std::array::from_fn(|index| {
            let mut figures = Vec::from_iter(rounds.iter().map(|round| round[index]));
            figures.sort_by(f64::total_cmp);
            figures[ROUNDS / 2]
        });
        let cell = |figure: f64| if figure.is_nan() { "-".into() } else { format!("{figure:.2}") };
        self.table.add_row([name.to_string()].into_iter().chain(medians.map(cell)));
        Ok(medians)
    }

    pub fn print(self) {
        println!("{}\n\n{}\n", self.title, self.table);
    }
}
