use std::fs;

use flitlock::{Error, ErrorKind, Lockstep};
use own_block::Stack;

#[test]
fn the_stack_agrees_with_its_twin() -> Result<(), Error> {
    let report = Lockstep::new::<Stack>("rtl").parameter("Depth", 5).run()?;
    assert!(report.cycles == 100_000 && report.resets > 0 && report.compared_bits > report.cycles);
    Ok(())
}

/// In this copy of the RTL, a push beside a pop writes one slot too high.
#[test]
fn a_wrong_design_fails_with_a_short_stimulus_that_the_right_one_passes() -> Result<(), Error> {
    let dir = tempfile::tempdir().unwrap();
    let right = fs::read_to_string("rtl/stack.sv").unwrap();
    let wrong = right.replace("slot_t'(staying)", "slot_t'(count_q)");
    fs::write(dir.path().join("stack.sv"), wrong).unwrap();

    let broken = Lockstep::new::<Stack>(&dir).parameter("Depth", 5).out(dir.path().join("out"));
    let error = broken.run().unwrap_err();
    println!("{error}");
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    let failure = error.failure().unwrap();
    assert!(failure.differences[0].signal.starts_with("stack.words_q["));
    assert!(fs::read_to_string(failure.waveform.as_ref().unwrap()).unwrap().contains("top_o_rtl"));

    // A push, then a push beside a pop: the register differs in the cycle after.
    let shrunk = failure.shrunk_stimulus.as_ref().unwrap();
    assert_eq!(broken.replay(shrunk).unwrap_err().failure().unwrap().cycle, 2);
    Lockstep::new::<Stack>("rtl").parameter("Depth", 5).replay(shrunk)?;
    Ok(())
}
