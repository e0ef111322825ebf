mod files;
mod synthetic;

use std::path::Path;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A workload from the keys of one class, which further sections may follow.
fn workload(class: &str) -> Result<Workload> {
    let text = format!("cycles = 1e15\n[[traffic]]\n{class}");
    Workload::new(&Scenario::parse(&text, &Path::new(FIXTURES).join("s.toml"), &[])?)
}

/// Every flow of a finite workload, with its cycle.
fn play(mut workload: Workload) -> Vec<(u64, NewFlow)> {
    let (mut flows, mut created) = (Vec::new(), Vec::new());
    while let Some(cycle) = workload.next_cycle() {
        workload.create(cycle, &mut created);
        assert!(!created.is_empty());
        flows.extend(created.drain(..).map(|flow| (cycle, flow)));
    }
    flows
}

fn flows(class: &str) -> Vec<(u64, NewFlow)> {
    play(workload(class).unwrap())
}

#[track_caller]
fn assert_refused(result: Result<Workload>, cause: &str) {
    let message = format!("{:#}", result.err().expect(cause));
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}
