//! Exports, in the tools that they are for.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{CHECKOUT, Run, Workspace, block_names, first_or_all, rtl_files, tool};

fn fusesoc(workspace: &Workspace, root: &Path, target: &str, core: &str) -> Run {
    // FuseSoC's makefiles take no path with a space.
    let build = tempfile::tempdir().unwrap();
    let folders =
        ["verilator", "iverilog"].map(|it| Path::new(&tool(it)).parent().unwrap().to_owned());
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited)));
    let mut command = Command::new(tool("fusesoc"));
    command
        .current_dir(&build)
        .env("PATH", path.unwrap())
        .env("XDG_CACHE_HOME", workspace.path("cache"));
    Run::of(command.arg("--cores-root").arg(root).args(["run", "--target", target, core]))
}

#[test]
fn an_export_lints_and_simulates_through_fusesoc() {
    let tree = "uniform --set topology.k=3 --set topology.n=2 --set nic.flow_entries=3";
    let parts = ["plain", "ib-cc", "srp", "crsp", "dcqcn-adaptive", "hpcc-gradient"].map(|it| {
        ["nic", "switch"].map(|part| format!("{tree} --set nic.transport={it} --part {part}"))
    });
    let others = ["recn", "voq-switch", "exchange"]
        .map(|it| format!("{tree} --set switch.queuing={it} --part switch"));
    for target in first_or_all(1, parts.into_iter().flatten().chain(others).chain(block_names())) {
        let workspace = Workspace::new();
        let result = workspace.json(&format!("export {target} --prefix my --out here"), 0);
        let (root, core) = (workspace.path("here"), result["core"].as_str().unwrap());
        fusesoc(&workspace, &root, "lint", core).exits(0);
        fusesoc(&workspace, &root, "sim", core).exits(0).says("PASS");
        for file in result["files"].as_object().unwrap().keys().filter(|it| it.starts_with("rtl/"))
        {
            assert!(!workspace.read(&format!("here/{file}")).contains("fl_"), "{file}");
        }
    }
}

#[test]
fn two_exports_carry_axi_streams_in_one_top_under_icarus() {
    let workspace = Workspace::new();
    let fixtures = Path::new(CHECKOUT).join("tests/fixtures/export");
    let network = fs::read_to_string(fixtures.join("network.v")).unwrap();
    let mut compile = Command::new(tool("iverilog"));
    compile.args(["-g2012", "-o", "both.vvp"]).arg(fixtures.join("both.v"));
    for (prefix, settings) in [
        (
            "three",
            "--set topology.kind=crossbar --set topology.k=3 --set topology.n= -G DataWidth=32",
        ),
        (
            "tree",
            "--set topology.k=2 --set topology.n=2 --set switch.queuing=drbcm \
                  --set switch.cam_lines=2 -G DataWidth=16",
        ),
    ] {
        let shared = "--part fabric,adapter -G Entries=4 -G SizeWidth=8 -G UserWidth=6";
        workspace
            .run(&format!("export uniform {settings} {shared} --prefix {prefix} --out {prefix}"))
            .exits(0);
        workspace.write(&format!("{prefix}.v"), &network.replace("PREFIX", prefix));
        compile.arg(format!("{prefix}.v"));
        compile.arg(format!("{prefix}/uniform-fabric/verilog/{prefix}_fat_tree_top.v"));
        compile.arg(format!("{prefix}/uniform-adapter/verilog/{prefix}_axis_adapter_top.v"));
    }
    Run::of(compile.current_dir(workspace.path(""))).exits(0);
    let vvp = Path::new(&tool("iverilog")).with_file_name("vvp");
    Run::of(Command::new(vvp).args(["-n", "both.vvp"]).current_dir(workspace.path("")))
        .exits(0)
        .says("PASS");
}

#[test]
fn an_adapter_is_refused_beside_a_nic_that_would_drop_its_segments() {
    let export = |longest: u32| {
        let parts = "uniform --part nic,adapter --no-verilog";
        Workspace::new().run(&format!("export {parts} -G MaxFlowFlits={longest}"))
    };
    export(15).exits(2).says("SegmentFlits = 16").says("MaxFlowFlits = 15");
    export(16).exits(0);
}

#[test]
fn an_export_replaces_and_removes_only_its_own_files() {
    let workspace = Workspace::new();
    let export = |more: &str| workspace.run(&format!("export fifo --no-verilog --out here {more}"));
    workspace.write("here/notes.txt", "mine");
    export("--prefix old").exits(0);
    workspace.write("here/rtl/old_pkg.sv", "edited");
    export("--prefix old").exits(2).says("old_pkg.sv has been edited");
    export("--prefix new").exits(0);
    assert!(!workspace.path("here/rtl/old_fifo.sv").exists());
    assert_eq!(
        workspace.read("here/rtl/old_pkg.sv") + &workspace.read("here/notes.txt"),
        "editedmine"
    );
    assert_eq!(
        workspace.read("here/new_fifo_top.f"),
        "rtl/new_pkg.sv\nrtl/new_fifo.sv\nrtl/new_fifo_top.sv\n"
    );
    export("--prefix ../up").exits(2).says("is not a letter and then");
}

#[test]
fn the_repositorys_manifests_list_all_rtl_and_its_core_lints() {
    let is_board = |file: &&std::path::PathBuf| file.parent().unwrap().ends_with("fpga");
    let files = rtl_files();
    let files = files.iter().filter(|file| !is_board(file));
    let files =
        Vec::from_iter(files.map(|it| it.strip_prefix(CHECKOUT).unwrap().to_str().unwrap()));
    for manifest in ["flitlock.core", "Bender.yml"] {
        let text = fs::read_to_string(Path::new(CHECKOUT).join(manifest)).unwrap();
        let listed = text.lines().filter_map(|line| line.trim().strip_prefix("- "));
        assert_eq!(Vec::from_iter(listed.filter(|it| it.ends_with(".sv"))), files, "{manifest}");
    }
    let workspace = Workspace::new();
    for file in files.iter().chain(&["flitlock.core"]) {
        workspace.write(file, &fs::read_to_string(Path::new(CHECKOUT).join(file)).unwrap());
    }
    fusesoc(&workspace, &workspace.path(""), "lint", "flitlock:rtl:flitlock").exits(0);
}
