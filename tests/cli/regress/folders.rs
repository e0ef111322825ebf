//! What every command leaves alone in a folder that it is given.

use std::fs;

use super::{FIVE_JOBS, with_plan};
use crate::support::Workspace;

const STUDY: &str =
    "scenario = 'uniform'\nseeds = 1\nset = { warmup = 0, cycles = 50, topology.k = 2 }";
const JOB: &str = "o/jobs/001-credit_counter-seed-1";

fn with_one_job() -> Workspace {
    with_plan(&FIVE_JOBS.replace("seeds = 5", ""))
}

fn plant(workspace: &Workspace, files: &[&str]) {
    files.iter().for_each(|file| workspace.write(file, "mine"));
}

#[track_caller]
fn assert_kept(workspace: &Workspace, files: &[&str]) {
    files.iter().for_each(|file| assert_eq!(workspace.read(file), "mine", "{file}"));
}

#[test]
fn no_later_batch_deletes_a_users_file() {
    let workspace = with_one_job();
    workspace.write("study.toml", STUDY);
    workspace.run("regress plan.toml --out o").exits(0);
    let notes = format!("{JOB}/notes.txt");
    let below = ["o/rtl/mine.sv", "o/rtl/common/notes", "o/slurm/mine.sh", "o/jobs/mine", &notes];
    plant(&workspace, &below);
    // The user's file is no SystemVerilog, so these pass only if it is not built.
    for again in ["", "--resume", "--seed 2", "--shard 1/1 --fresh", "--merge o"] {
        let more = if again.contains("merge") { "" } else { "plan.toml" };
        workspace.run(&format!("regress {more} {again} --out o")).exits(0);
    }

    workspace.run("sweep study.toml --out o").exits(0);
    assert!(!workspace.path("o/junit.xml").exists());
    assert_eq!(fs::read_dir(workspace.path(JOB)).unwrap().count(), 1);
    let beside = ["o/junit.xml", "o/coverage.info", "o/holes.txt", "o/survivors.diff"];
    plant(&workspace, &beside);
    for again in ["", "--seed 2"] {
        workspace.run(&format!("sweep study.toml {again} --out o")).exits(0);
    }
    assert_kept(&workspace, &[&below[..], &beside].concat());
}

#[test]
fn a_file_in_the_way_of_a_batch_is_found_before_anything_changes() {
    let workspace = with_one_job();
    workspace.run("regress plan.toml --out o").exits(0);
    workspace.run("regress plan.toml --out part").exits(0);
    let (record, result) = (format!("{JOB}/record.json"), format!("{JOB}/result.json"));
    let recorded = workspace.read(&record);
    let reports = ["o/result.json", "o/junit.xml", "o/report.html", "o/holes.txt"];
    for file in reports.into_iter().chain(["o/rtl/fl_pkg.sv", &result]) {
        let original = workspace.read(file);
        workspace.write(file, "mine");
        for command in ["regress plan.toml --fresh", "regress --merge part"] {
            let run = workspace.run(&format!("{command} --out o")).exits(2);
            run.says(&format!("{file} has been edited"));
        }
        assert_kept(&workspace, &[file]);
        assert_eq!(workspace.read(&record), recorded);
        workspace.write(file, &original);
    }

    plant(&workspace, &["new/toggle.info", "new/survivors.diff", "own/rtl/mine.sv"]);
    workspace.run("regress plan.toml --out new").exits(2).says("toggle.info is not flitlock's");
    let mutate = workspace.run("mutate plan.toml --out new").exits(2).says("survivors.diff is not");
    assert!(!mutate.stderr.contains("running the plan"));
    workspace.run("regress plan.toml --out own --fresh").exits(2).says("has its own rtl");
    let count = |dir| fs::read_dir(workspace.path(dir)).unwrap().count();
    assert_eq!([count("new"), count("own")], [2, 1]);
    workspace.run("regress plan.toml --rtl-dir o/rtl --out o").exits(2).says("would be replaced");
}

#[test]
fn a_users_own_result_stops_every_single_run_and_flitlocks_does_not() {
    let workspace = Workspace::new();
    let own = r#"{"schema": 1, "result": "pass"}"#;
    workspace.write("o/result.json", own);
    for command in ["sim incast", "cosim fifo", "check arbiter", "prove fifo", "demo", "synth fifo"]
    {
        let run = workspace.run(&format!("{command} --out o")).exits(2);
        assert_eq!(run.says("o/result.json is not flitlock's").stdout, "");
    }
    assert_eq!(workspace.read("o/result.json"), own);
    workspace.write("board/ulx3s.bit", "mine");
    workspace.run("demo --bitstream --out board").exits(2).says("ulx3s.bit is not flitlock's");

    for seed in [1, 2] {
        workspace
            .run(&format!("sim uniform --cycles 50 --set warmup=0 --seed {seed} --out p"))
            .exits(0);
        assert!(workspace.read("p/result.json").contains(&format!("\"seed\": {seed}")));
    }
}

#[test]
fn fresh_gets_past_a_damaged_manifest_and_keeps_no_record() {
    let workspace = with_one_job();
    workspace.write("o/flitlock-run.json", "");
    workspace.run("regress plan.toml --out o --fresh").exits(0);
    for damaged in ["", "{\n  \"format\": 1,\n  \"dig"] {
        workspace.write("o/flitlock-run.json", damaged);
        workspace.run("regress plan.toml --out o").exits(2).says("--fresh discards");
        workspace.run("regress plan.toml --out o --fresh").exits(0).says("[1/1]");
    }
    workspace.write(&format!("{JOB}/record.json"), "{");
    workspace.run("regress plan.toml --out o --resume").exits(0).says("[1/1]");
}

#[test]
fn a_run_of_the_first_release_is_merged_in_place_and_replaced() {
    let workspace = with_one_job();
    let kinds = ["json", "sv", "xml", "html", "info", "txt"];
    for dir in ["merged", "o"] {
        workspace.copy("tests/fixtures/no-ledger/regress", &kinds, dir);
    }
    workspace.run("regress --merge merged --out merged").exits(0).says("66.66%");
    plant(&workspace, &["o/rtl/mine.sv"]);
    workspace.run("regress plan.toml --out o").exits(0);
    assert_eq!(fs::read_dir(workspace.path("o/jobs")).unwrap().count(), 1);
    assert_kept(&workspace, &["o/rtl/mine.sv"]);
}
