//! The steps of `make signoff`, with small commands in place of its own.

use std::process::Command;

use crate::support::{CHECKOUT, Workspace};

/// Gives the exit status, and the output with single spaces.
fn sign_off(workspace: &Workspace, steps: &str, wanted: &str) -> (i32, String) {
    let script = format!(
        r#"set -euo pipefail; source "$0/scripts/steps.sh"; folder=out wanted=$1
        count() {{ echo "$1" >>runs; test "$1" != second -o -e mended; echo "$1 is done"; }}
        {steps}; finish"#
    );
    let mut command = Command::new("bash");
    command.args(["-c", &script, CHECKOUT, wanted]).current_dir(workspace.path(""));
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    (output.status.code().unwrap(), Vec::from_iter(text.split_whitespace()).join(" "))
}

#[test]
fn a_step_that_fails_stops_no_other_and_only_it_runs_again() {
    let workspace = Workspace::new();
    let steps = "for name in first second third; do step $name count $name; done";
    let (status, table) = sign_off(&workspace, steps, "first");
    assert!(status == 1 && table.contains("first is done second not run"), "{table}");
    let (status, table) = sign_off(&workspace, steps, "");
    assert!(status == 1 && table.contains("second FAILED 0 third pass 0 third is done"), "{table}");
    workspace.write("mended", "");
    assert_eq!(sign_off(&workspace, steps, "").0, 0);
    assert_eq!(workspace.read("runs"), "first\nsecond\nthird\nsecond\n");
}

#[test]
fn a_changed_file_takes_the_pass_from_just_the_steps_that_read_it() {
    let workspace = Workspace::new();
    let steps = "reads='plan study' step both count both; reads=plan step one count one";
    workspace.write("plan", "");
    workspace.write("study", "");
    assert_eq!(sign_off(&workspace, steps, "").0, 0);
    workspace.write("study", "tuned");
    let (status, table) = sign_off(&workspace, steps, "one");
    assert!(status == 1 && table.contains("both not run - one pass"), "{table}");
    assert_eq!(sign_off(&workspace, steps, "").0, 0);
    assert_eq!(workspace.read("runs"), "both\none\nboth\n");
}

#[test]
fn what_a_step_reads_does_not_reach_the_steps_that_it_tests() {
    let workspace = Workspace::new();
    workspace.write("plan", "");
    let (_, table) = sign_off(&workspace, "reads=plan step one printenv reads", "");
    assert!(table.contains("one FAILED 0 The logs"), "{table}");
}

#[test]
fn the_step_of_the_tests_runs_again_only_those_that_have_not_passed() {
    let workspace = Workspace::new();
    let tests = "#[test] fn sound() {}
        #[test] fn sound_once_mended() { std::fs::read(\"mended\").unwrap(); }";
    workspace.write("two.rs", tests);
    let steps = "test -e two || rustc --test two.rs; step two unpassed_tests out/two ./two";
    for counts in ["1 passed; 1 failed", "0 passed; 1 failed"] {
        let (status, table) = sign_off(&workspace, steps, "");
        assert!(status == 1 && table.contains(counts), "{table}");
    }
    workspace.write("mended", "");
    let (status, table) = sign_off(&workspace, steps, "");
    assert!(status == 0 && table.contains("1 passed; 0 failed"), "{table}");
}
