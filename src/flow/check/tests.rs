use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::file_list::{Gathered, gather};
use super::{Check, fingerprint};
use crate::cosim::foreign::port_map::{Bits, Constant};

const ARBITER: &str = "block = 'rr_arbiter'\ntop = 't'\nfilelist = 'lists/a.f'\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

fn load(text: &str) -> anyhow::Result<Check> {
    let dir = folder(&[("c.toml", text)]);
    Check::load(&dir.path().join("c.toml"), &[("N".into(), "6".into())], 1)
}

fn gathered(files: &[(&str, &str)]) -> anyhow::Result<Gathered> {
    gather(&load(ARBITER)?.listed, folder(files).path())
}

fn refusal<T>(outcome: anyhow::Result<T>) -> String {
    format!("{:#}", outcome.err().expect("it is refused"))
}

fn paths(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(PathBuf::from).collect()
}

#[test]
fn values_follow_the_golden_parameters_as_overridden() {
    let keys = "params = { N = 2 }\ndefines = { A = 1, B = 'x y', C = false }\n\
                rtl_params = { A = 'n', B = '2 + $clog2(N) * (N - 1)', C = \"8'hF_f\", D = -1, E = true }\n\
                ports.req_i = 'g[1].r[N-1:N/2]'\ntie = { a = '0b101', b = \"'1\" }";
    let check = load(&format!("{ARBITER}{keys}")).unwrap();
    let values = Vec::from_iter(check.foreign.parameters.iter().map(|(_, value)| &**value));
    assert_eq!(values, ["6", "17", "8'hF_f", "-1", "1"]);
    assert_eq!(check.listed.defines, ["A=1", "B=x y"]);

    let (map, selects) = (&check.foreign.map, Vec::from_iter(std::iter::once(3..6)));
    assert_eq!(map.ports[0].design, [Bits::Signal { name: "g[1].r".into(), selects }]);
    assert_eq!(map.ties[0].value.with_width(4).unwrap().iter_ones().collect::<Vec<_>>(), [0, 2]);
    assert_eq!(map.ties[1].value, Constant::Ones);
}

#[test]
fn each_mistake_in_a_check_file_has_its_line_and_cause() {
    let deep = format!("ports.req_i = '{}r'", "!".repeat(100));
    for (keys, message) in [
        ("latancy = 1", "did you mean \"latency\"?"),
        ("latency = 65", "from 0 to 64, found 65"),
        ("latency = { req_i = 1 }", "no checked output or register"),
        ("reset_cycles = 0", "from 1 to 65536"),
        ("ports.reqs_i = 'r'", "did you mean \"req_i\"?"),
        ("ports = { req_i = 'a', REQ_I = 'b' }", "req_i is given twice"),
        ("ports.latency = 1", "belongs at the top"),
        ("tie.mode = 'properties'", "goes before any section"),
        ("read_latency = 1", "this is for the fifo"),
        ("ports.advance_i = 1", "belongs in [hold]"),
        ("ports.gnt_o = ['a', 'b']", "found a list of 2"),
        ("ports.req_i = 'r; $finish'", "expected the end, found \";\""),
        ("ports.req_i = '{a, b'", "expected \"}\", found the end"),
        ("ports.req_i = 'r[0:3]'", "runs upwards"),
        ("ports.req_i = 'r[N-7]'", "there is no index -1"),
        (&deep, "nested more than 32 deep"),
        ("registers.pointer = 'p'", "no golden register; accepted: mask_q"),
        ("hold.req_i = 64", "does not fit in 6 bits"),
        ("hold.gnt_o = 0", "no golden input"),
        ("tie.a = -1", "cannot be negative"),
        ("tie.a = \"2'b111\"", "more than 2 bits"),
        ("tie.a = \"4'b12\"", "bad number"),
        ("rtl_params.W = 'Depth'", "no parameter Depth"),
        ("rtl_params.W = 'N / 0'", "divides by zero"),
        ("rtl_params.'W X' = 1", "no parameter's name"),
        ("defines = ['A B']", "no macro's name"),
        ("params.Depth = 1", "no parameter `Depth`"),
        ("unchecked = ['req_i']", "no golden output"),
        ("avoid = ['push_when_full']", "this is for the fifo"),
        ("max_wait = 3", "the exact mode has no rules"),
        ("mode = 'transactions'", "is for switch; rr_arbiter takes \"exact\" or \"properties\""),
        ("waive = ['one_grant']\nmode = 'properties'", "cannot be listed here"),
        ("registers.mask_q = 'm'\nmode = 'properties'", "this is for the exact mode"),
    ] {
        let said = refusal(load(&format!("{ARBITER}{keys}")));
        assert!(said.contains("c.toml:4: ") && said.contains(message), "{keys}: {said}");
    }
}

#[test]
fn a_block_without_rules_says_which_have_them() {
    let dir =
        folder(&[("c.toml", "block = 'nic'\nmode = 'properties'\ntop = 't'\nsources = 't.v'")]);
    let said = refusal(Check::load(&dir.path().join("c.toml"), &[], 1));
    assert!(said.ends_with("allocator, fifo, credit_counter; nic takes \"exact\""), "{said}");
}

#[test]
fn file_lists_nest_and_take_every_option() {
    let outer = "\u{feff}// one\r\n# two\r\n/* three\r\nfour */ -sv -timescale 1ns/1ps -Wno-lint\r\n\
                 +incdir+inc+../top_inc\t-Iinc -D X +DEFINE+A=1+S=\\\"s\\\" \\\r\n\
                 a.sv \"with space.sv\" top.sv // comment\r\n-f sub/b.f -F sub\\c.f a.sv\r\n\
                 -y lib +libext+.v+.sv -v ${CARGO_PKG_NAME}.v waivers.vlt";
    let empty =
        ["lists/a.sv", "lists/with space.sv", "top.sv", "lists/flitlock.v", "lists/waivers.vlt"];
    let mut files =
        vec![("lists/a.f", outer), ("lists/sub/b.f", "x.sv"), ("lists/sub/c.f", "x.sv")];
    files.extend(empty.iter().chain(&["x.sv", "lists/sub/x.sv"]).map(|&name| (name, "")));
    let expected = Gathered {
        sources: paths(&[empty[0], empty[1], empty[2], "x.sv", "lists/sub/x.sv", empty[3]]),
        include_dirs: paths(&["lists/inc", "lists/../top_inc", "lists/inc"]),
        libraries: paths(&["lists/lib"]),
        extensions: vec![".v".into(), ".sv".into()],
        defines: vec!["X".into(), "A=1".into(), "S=\"s\"".into()],
    };
    assert_eq!(gathered(&files).unwrap(), expected);
}

#[test]
fn a_comment_ends_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let list = format!("// one{ending}a.sv{ending}");
        let found = gathered(&[("lists/a.f", &list), ("lists/a.sv", "")]).unwrap();
        assert_eq!(found.sources, paths(&["lists/a.sv"]));
    }
}

#[test]
fn each_mistake_in_a_file_list_has_its_line_and_cause() {
    for (line, message) in [
        ("gone.sv", "there is no file"),
        ("-f a.f", "includes itself"),
        ("-f", "lacks its argument"),
        ("--exe", "unknown option \"--exe\""),
        ("$FLITLOCK_UNSET/a.sv", "FLITLOCK_UNSET is not set"),
        ("\"a.sv", "not closed"),
        ("/* a.sv", "not closed"),
        ("+define+1=2", "no macro's name"),
        ("../lists", "not a regular file"),
    ] {
        let said = refusal(gathered(&[("lists/a.f", &format!("/*\n*/\n{line}"))]));
        assert!(said.contains("a.f:3: ") && said.contains(message), "{line}: {said}");
    }
}

#[test]
fn a_fingerprint_follows_every_input_but_not_the_folder() {
    let files = [
        ("c.toml", ARBITER),
        ("lists/a.f", "t.sv -y lib +define+A"),
        ("lists/t.sv", "`include \"t.svh\"\nmodule t; part u(); endmodule"),
        ("lists/t.svh", ""),
        ("lists/lib/part.v", "module part; endmodule"),
    ];
    let of = |files: &[(&str, &str)], parameters: &[(String, String)]| {
        fingerprint(&folder(files).path().join("c.toml"), parameters).unwrap()
    };
    let original = of(&files, &[]);
    assert_eq!(of(&files, &[]), original);
    assert_ne!(of(&files, &[("N".into(), "3".into())]), original);
    for (at, addition) in ["# more", "=1", "// more", "// more", "// more"].iter().enumerate() {
        let (text, mut edited) = (format!("{}{addition}", files[at].1), files);
        edited[at].1 = &text;
        assert_ne!(of(&edited, &[]), original, "{}", files[at].0);
    }
    let shipped = || fingerprint(Path::new("fifo"), &[]).unwrap();
    assert_eq!(shipped(), shipped());
}
