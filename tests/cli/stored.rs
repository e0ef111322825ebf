//! Files as each format version wrote them. They are never written again: a change that they do not
//! survive needs a migration.

use serde_json::Value;

use crate::faults::plant_silent_fault;
use crate::support::Workspace;

fn workspace(format: u32) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&format!("tests/fixtures/stored/{format}"), &["json", "toml", "csv", "sv"], "");
    workspace
}

#[test]
fn failures_of_format_1_replay_as_they_were_found() {
    let workspace = workspace(1);
    // The block and the network are stored without their copy of the whole RTL.
    plant_silent_fault(&workspace);
    for (dir, rtl) in
        [("block", "--rtl-dir edited"), ("network", "--rtl-dir edited"), ("check", "")]
    {
        let stored: Value =
            serde_json::from_str(&workspace.read(&format!("{dir}/failure.json"))).unwrap();
        for (flag, finding) in
            [("", &stored["finding"]), ("--shrunk", &stored["shrunk"]["finding"])]
        {
            let mismatch = &workspace.json(&format!("replay {dir} {rtl} {flag}"), 1)["mismatch"];
            assert_eq!(mismatch["cycle"], finding["cycle"], "{dir} {flag}");
            for key in ["signal", "rtl", "model"] {
                assert_eq!(mismatch[key], finding["cause"]["differences"][0][key], "{dir} {flag}");
            }
        }
    }
}

#[test]
fn a_run_of_format_1_is_reported_with_its_coverage() {
    let report = workspace(1).run("regress --merge regress --out merged").exits(0);
    report.says("1 of 1 job passed, 100 cycles").says("66.66%").says("73.91%");
}

#[test]
fn a_plan_and_a_study_of_format_1_run() {
    let workspace = workspace(1);
    workspace.run("regress plan.toml").exits(0).says("1 of 1 job passed, 100 cycles");
    workspace.run("sweep study.toml").exits(0).says("2 of 2 runs passed");
}
