//! The shared library as its users link it: from C, from C++ and from Verilator.

use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const SOURCES: &str = "dpi/include/flitlock_pkg.sv dpi/example/fifo_bench.sv shift_fifo.v";

/// Links in a temporary folder keep the checkout's path, and any space in it, from make.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        symlink(PACKAGE, dir.path().join("dpi")).unwrap();
        symlink(env::current_exe().unwrap().parent().unwrap(), dir.path().join("lib")).unwrap();
        Self(dir)
    }

    /// Whether `program` succeeded, and all that it printed.
    fn run(&self, program: &str, arguments: &str) -> (bool, String) {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        let output = command.env("LD_LIBRARY_PATH", self.0.path().join("lib")).output().unwrap();
        let printed = [output.stdout, output.stderr].concat();
        (output.status.success(), String::from_utf8_lossy(&printed).into_owned())
    }

    #[track_caller]
    fn passes(&self, program: &str, arguments: &str) -> String {
        let (passed, printed) = self.run(program, arguments);
        assert!(passed, "{program} {arguments}:\n{printed}");
        printed
    }
}

fn compiler() -> String {
    env::var("CXX").unwrap_or("c++".into())
}

#[test]
fn every_call_works_and_every_misuse_is_refused_from_c_and_from_cpp() {
    let scratch = Scratch::new();
    for language in ["c -std=c99", "c++ -std=c++11"] {
        let flags = "-Wall -Wextra -Wpedantic -Werror -Idpi/include -Llib -lflitlock_dpi -o calls";
        scratch.passes(&compiler(), &format!("-x {language} dpi/tests/calls.c {flags}"));
        assert_eq!(scratch.passes("./calls", ""), "PASS\n");
    }
}

#[test]
fn the_example_is_lint_clean_passes_a_correct_design_and_fails_a_broken_one() {
    let scratch = Scratch::new();
    let found = Command::new(Path::new(PACKAGE).join("../scripts/tool")).arg("verilator").output();
    let verilator = String::from_utf8(found.unwrap().stdout).unwrap();
    let verilator = verilator.trim_end();
    let design = fs::read_to_string(Path::new(PACKAGE).join("example/shift_fifo.v")).unwrap();
    let write = |design: &str| fs::write(scratch.0.path().join("shift_fifo.v"), design).unwrap();
    write(&design);
    scratch.passes(verilator, &format!("--lint-only -Wall --timing {SOURCES}"));

    // One build serves both runs: with +broken, the top bit of each word is lost.
    write(
        &design.replace("<= data_i", r#"<= $test$plusargs("broken") ? data_i << 1 >> 1 : data_i"#),
    );
    let root = scratch.passes(verilator, "--getenv VERILATOR_ROOT");
    symlink(root.trim_end(), scratch.0.path().join("verilator")).unwrap();
    let cxx = compiler();
    let make =
        format!("CXX={cxx} LINK={cxx} AR=ar VERILATOR_ROOT=../verilator OPT_FAST= OPT_GLOBAL=");
    let make = String::from_iter(make.split(' ').map(|word| format!(" -MAKEFLAGS {word}")));
    let link = "-LDFLAGS -L../lib -LDFLAGS -lflitlock_dpi";
    scratch
        .passes(verilator, &format!("--binary -fno-dfg --top fifo_bench {SOURCES} {link}{make}"));

    assert!(scratch.passes("obj_dir/Vfifo_bench", "").contains("PASS fifo: 5000 cycles"));
    let (passed, printed) = scratch.run("obj_dir/Vfifo_bench", "+broken");
    assert!(!passed && !printed.contains("PASS"), "{printed}");
    assert!(printed.contains("MISMATCH at time") && printed.contains("data_o is 0x"), "{printed}");

    // The package's imports, as Verilator declares them in C, must agree with the header.
    let both = "-include obj_dir/Vfifo_bench__Dpi.h -x c++ dpi/include/flitlock.h";
    scratch.passes(&cxx, &format!("-fsyntax-only -Iverilator/include/vltstd {both}"));
}
