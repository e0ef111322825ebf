//! A lockstep run of a block, a scenario or a check, and its result.

use anyhow::Result;

use super::check::Check;
use super::simulate::Experiment;
use crate::cosim::block::{BlockRig, BlockSetup};
use crate::cosim::builder::{Purpose, Top};
use crate::cosim::coverage::Coverage;
use crate::cosim::declaration::Declaration;
use crate::cosim::finding::{Cause, Finding};
use crate::cosim::foreign::ForeignRig;
use crate::cosim::frame::Frame;
use crate::cosim::harness::Harness;
use crate::cosim::monitor::Monitor;
use crate::cosim::network::{self, Assembly};
use crate::cosim::player::Inputs;
use crate::cosim::stimulus::Resets;
use crate::report::progress::Progress;
use crate::report::result::{
    CheckSummary, Comparison, Engine, Fault, Mismatch, RtlOrigin, RunResult, Verdict,
};

pub enum Job {
    Random { setup: BlockSetup, cycles: u64, resets: Resets },
    Recorded { setup: BlockSetup, frames: Vec<Frame> },
    Network { experiment: Box<Experiment>, assembly: Assembly },
    Check { check: Box<Check>, stimulus: Stimulus },
}

pub enum Stimulus {
    Random { cycles: u64, resets: Resets },
    Recorded(Vec<Frame>),
}

impl Stimulus {
    /// The job that plays it to one of flitlock's own blocks.
    pub fn on_block(self, setup: BlockSetup) -> Job {
        match self {
            Self::Random { cycles, resets } => Job::Random { setup, cycles, resets },
            Self::Recorded(frames) => Job::Recorded { setup, frames },
        }
    }

    fn inputs(&self) -> Inputs<'_> {
        match self {
            &Self::Random { cycles, resets } => Inputs::Random { cycles, resets },
            Self::Recorded(frames) => Inputs::Recorded(frames),
        }
    }
}

pub struct Done {
    pub result: RunResult,
    pub finding: Option<Box<Finding>>,
    /// The block in which the finding showed, unless it was a whole fabric.
    pub culprit: Option<BlockSetup>,
    /// Of a block's inputs, up to where the run ended.
    pub stimulus_digest: Option<String>,
    /// Empty after a finding.
    pub coverage: Coverage,
}

impl Job {
    /// Those of flitlock's designs that the job builds, each with what its twin declares.
    pub fn designs(&self) -> Result<Vec<(Top, Declaration)>> {
        match self {
            Self::Random { setup, .. } | Self::Recorded { setup, .. } => {
                let bench = setup.bench()?;
                Ok(vec![(bench.top().clone(), bench.declaration())])
            }
            Self::Network { experiment, assembly } => assembly.designs(&experiment.scenario),
            Self::Check { .. } => Ok(Vec::new()),
        }
    }

    pub fn run(&self, harness: &Harness, monitor: &mut Monitor) -> Result<Done> {
        let mut done = match self {
            &Self::Random { ref setup, cycles, resets } => {
                run_block(harness, setup, Inputs::Random { cycles, resets }, monitor)?
            }
            Self::Recorded { setup, frames } => {
                run_block(harness, setup, Inputs::Recorded(frames), monitor)?
            }
            Self::Network { experiment, assembly } => {
                run_network(harness, experiment, *assembly, monitor)?
            }
            Self::Check { check, stimulus } => {
                run_check(harness, check, stimulus.inputs(), monitor)?
            }
        };
        note_harness(&mut done.result, harness);
        if let Some(finding) = &done.finding {
            note_finding(&mut done.result, harness, finding);
        } else if monitor.compared_bits == 0 {
            done.result
                .fail(Fault::Unchecked, "no bit was compared, so nothing was checked".into());
        }
        Ok(done)
    }
}

fn run_block(
    harness: &Harness,
    setup: &BlockSetup,
    inputs: Inputs<'_>,
    monitor: &mut Monitor,
) -> Result<Done> {
    let mut rig = BlockRig::new(harness, setup, Purpose::Block)?;
    let mut run = rig.run(inputs, monitor, &Progress::new(&setup.block, Some(inputs.cycles())))?;

    let mut coverage = Coverage::default();
    if run.finding.is_none() {
        coverage.collect(&mut run.instance.design)?;
    }
    let result = RunResult {
        cycles: run.cycles,
        comparison: Some(comparison(harness, monitor, run.resets, &coverage)),
        ..block_result(&setup.block, Engine::Lockstep, setup.seed, rig.bench.top())
    };
    let (finding, stimulus_digest) = (run.finding, run.stimulus_digest);
    Ok(Done { result, finding, culprit: Some(setup.clone()), stimulus_digest, coverage })
}

fn block_result(name: &str, engine: Engine, seed: u64, top: &Top) -> RunResult {
    RunResult {
        configuration: top.configuration(),
        summary: top.summary(),
        ..RunResult::new(name, engine, seed)
    }
}

fn run_check(
    harness: &Harness,
    check: &Check,
    inputs: Inputs<'_>,
    monitor: &mut Monitor,
) -> Result<Done> {
    let (golden, top) = (&check.foreign.golden, &check.foreign.top);
    let mut rig = ForeignRig::new(harness, &check.foreign)?;
    let run = rig.run(inputs, monitor, &Progress::new(&check.name, Some(inputs.cycles())))?;

    let (summary, coverage) =
        (CheckSummary { constant: run.constant, ..rig.summary() }, Coverage::default());
    let (engine, compare) = match summary.transfers {
        None => (Engine::Lockstep, "ports"),
        Some(_) => (Engine::Rtl, "rules"),
    };
    let mut result = block_result(&check.name, engine, golden.seed, golden.bench()?.top());
    result.summary = format!("{top} against {} {}, {}", golden.block, result.summary, summary.mode);
    result.cycles = run.cycles;
    result.comparison = Some(Comparison {
        compare: compare.into(),
        ignore: summary.unchecked.clone(),
        ..comparison(harness, monitor, run.resets, &coverage)
    });
    // A recording that was shrunk to one fault may well move nothing once that is mended.
    if run.finding.is_none() && matches!(inputs, Inputs::Random { .. }) {
        if summary.transfers == Some(0) || summary.constant == summary.checked {
            result.fail(Fault::Unchecked, "nothing moved, so nothing was put to the test".into());
        } else if !summary.constant.is_empty() {
            let names = summary.constant.join(", ");
            result.warn(format!("{names} never changed; a longer run may test more"));
        }
    }
    result.check = Some(summary);
    let (finding, stimulus_digest) = (run.finding, run.stimulus_digest);
    Ok(Done { result, finding, culprit: Some(golden.clone()), stimulus_digest, coverage })
}

fn run_network(
    harness: &Harness,
    experiment: &Experiment,
    assembly: Assembly,
    monitor: &mut Monitor,
) -> Result<Done> {
    let Experiment { scenario, workload } = experiment;
    let mut run = network::run(harness, scenario, workload, assembly, monitor)?;
    // The testbench's view of a run that was cut short says nothing.
    run.outcome.cause = run.outcome.cause.filter(|_| run.finding.is_none());
    let mut result = experiment.result(Engine::Lockstep, run.outcome)?;
    result.comparison = Some(comparison(harness, monitor, run.resets, &run.coverage));
    if assembly == Assembly::Fabric {
        result.summary += ", built as fl_fat_tree";
    }
    let network::NetworkRun { finding, culprit, coverage, .. } = run;
    Ok(Done { result, finding, culprit, stimulus_digest: None, coverage })
}

fn comparison(
    harness: &Harness,
    monitor: &Monitor,
    resets: u64,
    coverage: &Coverage,
) -> Comparison {
    Comparison {
        compared_bits: monitor.compared_bits,
        resets,
        compare: harness.narrowing.compare.to_string(),
        ignore: harness.narrowing.ignore.clone(),
        covers: coverage.covers(),
    }
}

pub fn note_harness(result: &mut RunResult, harness: &Harness) {
    let Harness { sources, builder, .. } = harness;
    result.rtl = Some(RtlOrigin { origin: sources.origin.clone(), hash: sources.hash.clone() });
    result.tools.insert("verilator", builder.verilator.version.clone());
    result.tools.insert("compiler", builder.compiler.version.clone());
}

pub fn note_finding(result: &mut RunResult, harness: &Harness, finding: &Finding) {
    let Finding { cycle, instance, cause } = finding;
    result.note_fault(finding.fault(), finding.signature());
    match cause {
        Cause::Unmatched(differences) | Cause::Differences(differences) => {
            result.result = Verdict::Mismatch;
            result.mismatch = differences.split_first().map(|(first, others)| Mismatch {
                cycle: *cycle,
                first: first.clone(),
                others: others.into(),
            });
        }
        Cause::Stopped(message) => {
            let message = harness.sources.with_user_paths(message).replace('\n', "\n  ");
            result.fail(
                finding.fault(),
                format!("{instance} stopped in cycle {cycle}:\n  {message}"),
            );
        }
        Cause::Broken { rule, message } => {
            let cause = format!("{instance} broke the rule {rule} in cycle {cycle}:\n  {message}");
            result.fail(finding.fault(), cause);
        }
    }
}
