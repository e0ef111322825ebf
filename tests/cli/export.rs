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
fn a_scenarios_name_becomes_no_path_and_no_source_text() {
    let workspace = Workspace::new();
    workspace.copy("tests/fixtures/export", &["toml"], "");
    let result = workspace.json("export upward.toml --no-verilog --out a/b/out", 0);
    for design in result["designs"].as_array().unwrap() {
        let saved = design["saved"].as_str().unwrap();
        assert_eq!(Path::new(saved).parent(), Some(Path::new("a/b/out")));
        for file in design["files"].as_object().unwrap().keys() {
            assert!(!workspace.read(&format!("{saved}/{file}")).contains("../up"), "{file}");
        }
    }
    let entries = |dir| fs::read_dir(workspace.path(dir)).unwrap().count();
    assert_eq!(["", "a", "a/b"].map(entries), [2, 1, 1]);
}

/// FuseSoC passes over a core with a key that it does not know, and 2.4.3 knows no `license`.
#[test]
fn cores_have_only_keys_that_older_fusesoc_knows() {
    let workspace = Workspace::new();
    workspace.run("export fifo --no-verilog --out .").exits(0);
    for core in [workspace.path("fl_fifo_top.core"), Path::new(CHECKOUT).join("flitlock.core")] {
        let text = fs::read_to_string(core).unwrap();
        let lines = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
        let keys = Vec::from_iter(lines.map(|line| line.split(':').next().unwrap()));
        assert_eq!(keys, ["CAPI=2", "name", "description", "filesets", "targets"]);
    }
}

/// A valid, and the inputs that mean nothing while it is low.
const QUALIFIED: [(&str, &str); 17] = [
    ("s_axis_tvalid_i", "s_axis_tdest_i s_axis_tdata_i s_axis_tkeep_i s_axis_tlast_i"),
    ("send_valid_i", "send_destination_i send_end_i send_user_i send_data_i"),
    ("post_ready_i", "post_entry_i"),
    ("fetch_valid_i", "fetch_head_i fetch_entry_i fetch_body_i"),
    ("recv_valid_i", "recv_head_i recv_header_i recv_data_i"),
    ("post_valid_i", "post_destination_i post_class_i post_flits_i"),
    ("fetch_valid_o", "fetch_user_i fetch_data_i"),
    ("in_valid_i", "in_head_i in_lane_i in_header_i in_data_i in_route_i in_port_i in_trail_i"),
    ("out_credit_valid_i", "out_credit_lane_i"),
    ("push_i", "data_i"),
    ("give_i", "give_lane_i"),
    ("alloc_i", "alloc_value_i alloc_mask_i"),
    ("move_i", "move_from_i move_to_i"),
    ("lookup_i", "lookup_key_i lookup_from_i"),
    ("post_i", "post_entry_i post_flits_i"),
    ("reply_i", "reply_kind_i reply_entry_i reply_index_i reply_wait_i"),
    ("request_valid_i", "request_source_i request_entry_i request_i"),
];

/// Runs the export's bench, which fails on an X in a live output, with an X beside each low valid.
fn passes_with_x_beside_low_valids(target: &str, checks: &str) {
    let workspace = Workspace::new();
    let export = workspace.json(&format!("export {target} --out ."), 0);
    let ports = export["ports"].as_array().unwrap();
    let bits = |name: &str| ports.iter().find(|it| it["name"] == name)?["bits"].as_u64();
    let sound = workspace.read("tb/flitlock_wrapper.v");
    let mut wrapper = sound.clone();
    for (valid, inputs) in QUALIFIED {
        for input in inputs.split(' ') {
            let (Some(links), Some(all)) = (bits(valid), bits(input)) else { continue };
            let width = all / links;
            let word = |link| format!("{{{width}{{{valid} >> {link} & 1 ? 1'b0 : 1'bx}}}}");
            let mask = Vec::from_iter((0..links).rev().map(word)).join(", ");
            wrapper = wrapper.replace(&format!("({input})"), &format!("({input} ^ {{{mask}}})"));
        }
    }
    assert_ne!(wrapper, sound, "{target}");
    workspace.write("tb/with_x.v", &wrapper.replace("endmodule", &format!("{checks}\nendmodule")));

    let (iverilog, tb) = (tool("iverilog"), workspace.path("tb"));
    let design = format!("../verilog/{}.v", export["top"].as_str().unwrap());
    let arguments = ["-g2012", "-o", "x.vvp", "flitlock_bench.v", "with_x.v", &design];
    Run::of(Command::new(&iverilog).args(arguments).current_dir(&tb)).exits(0);
    let mut vvp = Command::new(Path::new(&iverilog).with_file_name("vvp"));
    let run = Run::of(vvp.args(["-n", "x.vvp"]).current_dir(&tb));
    assert!(run.status == 0 && run.stdout.contains("PASS"), "{target}: {}", run.stdout);
}

#[test]
fn an_x_beside_a_low_valid_reaches_no_output_of_the_host_side() {
    for (target, ready) in [
        ("axis_adapter -G Radix=3 -G Entries=3", "s_axis_tready_o"),
        ("host_queues -G HostQueues=2 -G Entries=3", "send_ready_o"),
    ] {
        let check =
            format!("always @(posedge clk_i) if (!rst_i && {ready} === 1'bx) $fatal(1, \"X\");");
        passes_with_x_beside_low_valids(target, &check);
    }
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
