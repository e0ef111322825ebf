//! Speed, as ratios of runs made back to back: the model against BookSim 2 and against the RTL, and
//! lockstep against the RTL alone. `BOOKSIM` names a BookSim binary; without it that ratio is left
//! out. Every figure is the median of `ROUNDS` rounds, and a time is CPU time unless it says so.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use comfy_table::Table;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const ROUNDS: usize = 3;

/// Uniform traffic on a k-ary 3-tree, with queues of 16 flits.
struct Case {
    name: &'static str,
    k: u32,
    queues: u32,
    packet_flits: u32,
    load: f64,
}

const CASES: [Case; 4] = [
    Case { name: "64 nodes, a", k: 4, queues: 1, packet_flits: 1, load: 0.4 },
    Case { name: "64 nodes, b", k: 4, queues: 4, packet_flits: 4, load: 0.5 },
    Case { name: "512 nodes, a", k: 8, queues: 1, packet_flits: 1, load: 0.4 },
    Case { name: "512 nodes, b", k: 8, queues: 4, packet_flits: 4, load: 0.5 },
];

/// Node-cycles of a run, chosen so that each takes a few seconds.
const MODEL_WORK: u32 = 8_000_000;
const BOOKSIM_WORK: u32 = 320_000;
const RTL_WORK: u32 = 1_280_000;

impl Case {
    fn nodes(&self) -> u32 {
        self.k.pow(3)
    }

    /// Sources send in order of creation and may send to themselves, as BookSim's do.
    fn write_scenario(&self, dir: &Path) -> Result<PathBuf> {
        let Self { k, queues, packet_flits, load, .. } = self;
        let (queuing, buffer_flits) = (if *queues > 1 { "dbbm" } else { "1q" }, 16 * queues);
        let text = format!(
            "cycles = 1\n\
             topology = {{ k = {k}, n = 3 }}\n\
             switch = {{ queuing = '{queuing}', queues = {queues}, buffer_flits = {buffer_flits} }}\n\
             nic = {{ packet_flits = {packet_flits}, source_order = 'fifo' }}\n\
             traffic = [{{ load = {load}, include_self = true }}]\n"
        );
        let path = dir.join("case.toml");
        fs::write(&path, text)?;
        Ok(path)
    }

    fn booksim_rate(&self, booksim: &Path, dir: &Path) -> Result<f64> {
        let Self { k, queues, packet_flits, load, .. } = self;
        let period = BOOKSIM_WORK / 2 / self.nodes();
        let configuration = format!(
            "topology=fattree; k={k}; n=3; routing_function=nca; router=iq; num_vcs={queues}; \
             vc_buf_size=16; wait_for_tail_credit=0; sw_allocator=islip; vc_allocator=islip; \
             alloc_iters=1; routing_delay=0; speculative=1; vc_alloc_delay=1; sw_alloc_delay=1; \
             st_prepare_delay=0; st_final_delay=1; credit_delay=0; traffic=uniform; \
             packet_size={packet_flits}; injection_rate={load}; injection_rate_uses_flits=1; \
             sim_type=throughput; warmup_periods=1; max_samples=2; sample_period={period}; \
             latency_thres=-1.0; seed=1;\n"
        );
        let path = dir.join("booksim.cfg");
        fs::write(&path, configuration)?;
        // BookSim's exit status is not zero even when all went well.
        let (output, seconds) = timed(Command::new(booksim).arg(&path))?;
        let figure = |label: &str| -> Result<f64> {
            let rest =
                output.rsplit_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
            Ok(rest.with_context(|| format!("BookSim printed no `{label}`"))?.parse()?)
        };
        let flits = figure("Accepted flit rate average =")? * figure("Time taken is")?;
        Ok(flits * f64::from(self.nodes()) * figure("Hops average =")? / seconds)
    }
}

fn children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn timed(command: &mut Command) -> Result<(String, f64)> {
    let before = children_cpu_seconds()?;
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    Ok((String::from_utf8(output.stdout)?, children_cpu_seconds()? - before))
}

/// The result of a run that passed, and its CPU seconds.
fn flitlock(arguments: &[&str]) -> Result<(serde_json::Value, f64)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flitlock"));
    let (output, seconds) = timed(command.args(arguments).arg("--json"))?;
    let result: serde_json::Value = serde_json::from_str(&output).context("flitlock failed")?;
    ensure!(result["result"] == "pass", "{arguments:?} did not pass: {output}");
    Ok((result, seconds))
}

/// Flit-hops per CPU second. A short run comes first, so that no build is timed.
fn rate(command: &[&str], scenario: &str, cycles: u32) -> Result<f64> {
    let run = |cycles: &str| {
        flitlock(&[command, &[scenario, "--set=warmup=0", "--cycles", cycles]].concat())
    };
    run("50")?;
    let (result, seconds) = run(&cycles.to_string())?;
    Ok(result["flit_hops"].as_f64().context("no flit_hops")? / seconds)
}

/// The median of each figure that `round` gives.
fn medians<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds: Vec<[f64; N]> = (0..ROUNDS).map(|_| round()).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|index| {
        let mut figures = Vec::from_iter(rounds.iter().map(|round| round[index]));
        figures.sort_by(f64::total_cmp);
        figures[ROUNDS / 2]
    }))
}

fn print_table(title: &str, header: &[&str], rows: &[(&str, Vec<f64>)]) {
    let cell = |figure: &f64| if figure.is_nan() { "-".into() } else { format!("{figure:.2}") };
    let mut table = Table::new();
    table.load_style(comfy_table::presets::ASCII_MARKDOWN).set_header(header);
    for (name, figures) in rows {
        table.add_row(std::iter::once(name.to_string()).chain(figures.iter().map(cell)));
    }
    println!("{title}\n\n{table}\n");
}

const MODEL: &[&str] = &["sim"];
const RTL: &[&str] = &["sim", "--rtl-only"];

fn model_speed(dir: &Path) -> Result<()> {
    let booksim = env::var_os("BOOKSIM").filter(|path| !path.is_empty()).map(PathBuf::from);
    let mut rows = Vec::new();
    for case in &CASES {
        eprintln!("measuring {}", case.name);
        let scenario = case.write_scenario(dir)?.display().to_string();
        let figures = medians(|| {
            let model = rate(MODEL, &scenario, MODEL_WORK / case.nodes())?;
            let peer = booksim.as_ref().map_or(Ok(f64::NAN), |it| case.booksim_rate(it, dir))?;
            let rtl = rate(RTL, &scenario, RTL_WORK / case.nodes())?;
            Ok([model / 1e6, peer / 1e6, rtl / 1e6, model / peer, model / rtl])
        })?;
        rows.push((case.name, figures.into()));
    }
    let header = ["case", "model", "BookSim", "RTL only", "model / BookSim", "model / RTL"];
    print_table("Millions of flit-hops per CPU second", &header, &rows);
    if booksim.is_none() {
        println!("Set BOOKSIM to a BookSim 2 binary to compare with it.\n");
    }
    Ok(())
}

fn lockstep_cost(dir: &Path) -> Result<()> {
    let case_a = CASES[0].write_scenario(dir)?.display().to_string();
    let mut rows = Vec::new();
    for (name, scenario) in [("64 nodes, a", &*case_a), ("scenario `uniform`", "uniform")] {
        let figures = medians(|| {
            let (rtl, lockstep) =
                (rate(RTL, scenario, 30_000)?, rate(&["cosim"], scenario, 30_000)?);
            Ok([rtl / 1e6, lockstep / 1e6, rtl / lockstep])
        })?;
        rows.push((name, figures.into()));
    }
    let header = ["64 nodes at load 0.4", "RTL only", "lockstep", "time, lockstep / RTL"];
    print_table("Millions of flit-hops per CPU second", &header, &rows);
    Ok(())
}

/// Edits a copy of the RTL before each round, so that the arbiter must be built again.
fn turnaround(dir: &Path) -> Result<()> {
    let (checkout, rtl) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("rtl"), dir.join("rtl"));
    ensure!(Command::new("cp").arg("-R").args([&checkout, &rtl]).status()?.success(), "cp failed");
    let arguments =
        ["cosim", "rr_arbiter", "--cycles", "1", "--rtl-dir", &rtl.display().to_string()];
    let wall_seconds = || {
        let start = Instant::now();
        flitlock(&arguments).map(|_| start.elapsed().as_secs_f64())
    };
    let mut edits = 0;
    let figures = medians(|| {
        edits += 1;
        fs::write(rtl.join("edit.sv"), format!("// {} {edits}\n", dir.display()))?;
        Ok([wall_seconds()?, wall_seconds()?])
    })?;
    let header = ["block", "after an edit", "cached"];
    print_table("Wall seconds to the first cycle", &header, &[("rr_arbiter", figures.into())]);
    Ok(())
}

fn main() -> Result<()> {
    let dir = tempfile::tempdir()?;
    model_speed(dir.path())?;
    lockstep_cost(dir.path())?;
    turnaround(dir.path())
}
