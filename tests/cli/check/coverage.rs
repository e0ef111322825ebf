//! The coverage of a user's design, from one check and merged by a regression.

use serde_json::{Value, json};

use super::workspace;

fn counts(tally: &Value) -> Value {
    json!([tally["reached"], tally["missed"]])
}

#[test]
fn a_check_counts_lines_toggles_covers_and_assertions_and_names_its_holes() {
    let workspace = workspace();
    let coverage =
        workspace.json("check stream.toml --coverage --cycles 3000", 0)["coverage"].take();
    assert_eq!(
        [counts(&coverage["cover"]), counts(&coverage["assertion"])],
        [json!([1, 0]), json!([1, 0])]
    );
    assert_eq!(coverage["line"]["percent"], 100.0);
    assert!(workspace.read("flitlock-out/coverage.info").contains("SF:stream/axis_crossbar.sv\n"));

    workspace.edit("stream.toml", "route = ", "unconnected = 'input == output'\nroute = ");
    let coverage =
        workspace.json("check stream.toml --coverage --cycles 3000", 0)["coverage"].take();
    assert_eq!(counts(&coverage["cover"]), json!([0, 1]));
    let holes = workspace.read(coverage["holes"].as_str().unwrap());
    assert!(
        holes.contains("stream/axis_crossbar.sv:6") && holes.contains(": cover: all_ask\n"),
        "{holes}"
    );
}

#[test]
fn each_form_of_assertion_is_reached_just_if_it_is_put_to_the_test() {
    let workspace = workspace();
    workspace.write(
        "asserting.toml",
        "block = 'rr_arbiter'\ntop = 'asserting_arbiter'\n\
         sources = ['asserting_arbiter.sv', 'idle_counter.sv']",
    );
    let coverage =
        workspace.json("check asserting.toml --coverage --cycles 600", 0)["coverage"].take();
    assert_eq!(counts(&coverage["assertion"]), json!([10, 5]));
    let holes = workspace.read(coverage["holes"].as_str().unwrap());
    let missed = holes.lines().filter_map(|line| Some(line.split_once(": assertion: ")?.1));
    assert_eq!(
        Vec::from_iter(missed),
        ["idle_in_comb", "idle_in_else", "idle_implication", "idle_in_generate", "idle_named"]
    );
    // Neither an `$error` before it, nor another file's `coverage_off`, hides a line.
    for line in ["asserting_arbiter.sv:39: line", "idle_counter.sv:8: line"] {
        assert!(holes.contains(line), "{holes}");
    }
}

#[test]
fn a_regression_merges_the_checks_of_each_design_and_holds_them_to_its_goals() {
    let workspace = workspace();
    let open = workspace.read("stream.toml");
    workspace.write(
        "apart.toml",
        &open.replace("route = ", "unconnected = 'input == output'\nroute = "),
    );
    let job = |file: &str| format!("[[job]]\ncheck = '{file}.toml'\ncycles = 3000\n");
    workspace.write("plan.toml", &format!("goals.cover = 100\n{}", job("apart")));
    workspace.run("regress plan.toml").exits(1).says("cover coverage of axis_crossbar");
    let waiver = |kind| {
        format!("[[waiver]]\nfile = 'axis_crossbar.sv'\nkind = '{kind}'\nreason = '{kind}'\n")
    };
    let waived =
        format!("goals.line = 100\n{}{}{}", job("apart"), waiver("cover"), waiver("assertion"));
    workspace.write("plan.toml", &waived);
    let report = workspace.json("regress plan.toml --resume", 0);
    assert_eq!(report["designs"][0]["coverage"]["cover"]["waived"], 1);
    assert_eq!(
        report["warnings"],
        json!(["a waiver for axis_crossbar.sv excuses nothing: assertion"])
    );

    workspace.write("plan.toml", &["apart", "stream", "arbiter"].map(job).concat());
    let report = workspace.json("regress plan.toml", 0);
    let [crossbar, arbiter] = &report["designs"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (&crossbar["jobs"], counts(&crossbar["coverage"]["cover"])),
        (&json!(2), json!([1, 0]))
    );
    // Its test mode is tied low.
    assert!(arbiter["coverage"]["line"]["missed"].as_u64() > Some(0), "{arbiter}");
    let file = |name: &str| workspace.read(&format!("flitlock-out/regress-plan/{name}"));
    assert!(file("designs/late_arbiter/holes.txt").contains("late_arbiter.sv:32: line"));
    assert!(file("report.html").contains("late_arbiter"));
}
