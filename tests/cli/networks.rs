//! Whole networks: lockstep, the model alone and the RTL alone give one result.

use serde_json::Value;

use crate::support::{CHECKOUT, Workspace, first_or_all};

fn traffic(result: &Value) -> [&Value; 9] {
    [
        "result",
        "seed",
        "cycles",
        "flit_hops",
        "lost",
        "reordered",
        "unfinished",
        "followed",
        "classes",
    ]
    .map(|key| &result[key])
}

/// The result of `sim`, which each of `others` must give too.
fn agreed(workspace: &Workspace, scenario: &str, others: &[&str]) -> Value {
    let model = workspace.json(&format!("sim {scenario}"), 0);
    for command in others {
        let other = workspace.json(&format!("{command} {scenario}"), 0);
        assert_eq!(traffic(&other), traffic(&model), "{command} {scenario}");
        assert_eq!(command.starts_with("cosim"), other["compared_bits"].as_u64() > Some(0));
    }
    assert!(model["flit_hops"].as_u64().unwrap() > 0);
    model
}

#[test]
fn a_batch_of_websearch_flows_finishes_on_64_nodes() {
    let result = agreed(&Workspace::new(), "websearch", &["cosim", "sim --rtl-only"]);
    assert_eq!(
        (&result["classes"]["websearch"]["flows"], &result["unfinished"]),
        (&256.into(), &0.into())
    );
    insta::assert_snapshot!(Workspace::new().run("sim websearch").stdout);
}

#[test]
fn every_shipped_scenario_passes_in_lockstep() {
    let workspace = Workspace::new();
    let listing = workspace.json("list", 0);
    let names = listing["scenarios"].as_array().unwrap().iter();
    for name in first_or_all(3, names.rev().map(|scenario| scenario["name"].as_str().unwrap())) {
        agreed(
            &workspace,
            &format!("{name} --set warmup=100 --cycles 1200 --set follow=300"),
            &["cosim"],
        );
    }
}

#[test]
fn schemes_and_routings_pass_in_lockstep_under_a_hot_spot() {
    // The nightly plan has every pairing.
    let pairings =
        ["voq-net --set switch.routing=adaptive", "voq-switch --set switch.routing=s-mod-k"];
    for settings in first_or_all(1, pairings) {
        let scenario = format!(
            "victims --set topology.k=2 --set warmup=0 --cycles 800 --set switch.queuing={settings}"
        );
        agreed(&Workspace::new(), &scenario, &["cosim"]);
    }
    let illegal = "victims --set switch.queuing=obqa --set switch.routing=random";
    for command in ["sim", "cosim"] {
        Workspace::new().run(&format!("{command} {illegal}")).exits(2).says("leaves open");
    }
}

#[test]
fn congestion_trees_and_throttling_give_one_result_in_every_engine() {
    let small = "victims --set topology.k=2 --set topology.n=2 --set warmup=0 --cycles 1500 \
                 --set switch.cam_lines=2 --set switch.queuing=recn --set nic.transport=ib-cc \
                 --set switch.mark_threshold=15";
    let runs = [
        (small, "becns"),
        ("trees", "stopped_cycles"),
        ("trees --set switch.cam_lines=1", "refusals"),
    ];
    for (settings, counter) in first_or_all(1, runs) {
        let result = agreed(&Workspace::new(), settings, &["cosim", "sim --rtl-only"]);
        assert!(result["congestion"][counter].as_u64() > Some(0), "{settings}");
    }
}

#[test]
fn every_transport_gives_one_result_in_every_engine() {
    let transports = ["hpcc-gradient", "dcqcn-adaptive", "bfrp", "hpcc", "dcqcn", "srp", "crsp"];
    for transport in first_or_all(3, transports) {
        let scenario = format!(
            "roce --set topology.k=2 --set traffic.hot.sources=1,2 --set traffic.long.sources=3 \
             --set link.latency=9 --set switch.buffer_flits=100 --set nic.transport={transport}"
        );
        let others = Vec::from_iter(first_or_all(1, ["cosim", "sim --rtl-only"]));
        let result = agreed(&Workspace::new(), &scenario, &others);
        let reserves = ["srp", "bfrp", "crsp"].contains(&transport);
        let control = if reserves { "reservations" } else { "rate_control" };
        assert!(result[control]["control_flits"].as_u64() > Some(0), "{transport}");
    }
}

#[test]
fn fl_fat_tree_is_wired_as_the_model_is() {
    let workspace = Workspace::new();
    workspace.write(
        "s.toml",
        "cycles = 600\ndrain = true\nreceiver = [{ nodes = [0], rate = 0.4, stall = [50, 300] }]\n\
         switch = { buffer_flits = 24 }\nnic = { flow_entries = 3 }\n\
         traffic = [{ load = 0.7, flow_flits = 6, include_self = true }]",
    );
    let trees = [
        "topology.kind=rlft topology.k=2 topology.n=2 topology.up_ports=1 link.latency=3 switch.routing=hash",
        "topology.k=2 topology.n=3 topology.up_ports=1",
        "topology.k=3 topology.n=2 topology.up_ports=2 switch.queuing=vftree switch.queues=2 switch.routing=random",
        "topology.kind=crossbar topology.k=3 switch.queuing=exchange switch.allocator=wavefront link.payload_bits=7",
        "topology.k=2 topology.n=3 switch.allocator=separable switch.arbiter=matrix nic.source_order=fifo",
        "topology.k=1 topology.n=2",
        "topology.k=2 topology.n=2 link.latency=3 switch.queuing=drbcm switch.cam_lines=2",
    ];
    for settings in first_or_all(1, trees) {
        let scenario = format!("s.toml --set {}", settings.replace(' ', " --set "));
        assert_eq!(agreed(&workspace, &scenario, &["cosim --fabric"])["unfinished"], 0);
    }
}

#[test]
fn a_flow_list_with_long_gaps_gives_one_result_whether_or_not_idle_time_is_skipped() {
    let workspace = Workspace::new();
    workspace
        .write("flows.txt", "3\n0 1 3 100 6400 2\n1 0 3 100 64 2.00002\n0 1 3 100 640 2.00005\n");
    workspace.write(
        "s.toml",
        "topology = { k = 2, n = 1 }\ntraffic = [{ name = 'trace', file = 'flows.txt' }]",
    );
    let result = agreed(&workspace, "s.toml", &["cosim", "sim --rtl-only"]);
    // 50 us fall in cycle 9,765, and a lone flow takes 6 cycles more than its 10 flits.
    assert_eq!(
        (&result["cycles"], &result["classes"]["trace"]["fct_max"]),
        (&9782.into(), &106.into())
    );
    workspace.run("sim s.toml").exits(0).says("hpcc format, 3 flow(s), sizes in bytes");
}

#[test]
fn a_stuck_network_fails_in_every_engine() {
    let scenario = "incast --set topology.k=2 --set topology.n=1 --set receiver.0.nodes=1 --set receiver.0.rate=0";
    for command in ["sim", "cosim", "sim --rtl-only"] {
        Workspace::new()
            .run(&format!("{command} {scenario}"))
            .exits(1)
            .says("watchdog")
            .says("flow 0 -> 1");
    }
}

#[test]
fn the_json_result_keeps_its_keys() {
    let mut result = Workspace::new().json("cosim karol --set warmup=100 --cycles 1200", 0);
    for volatile in ["/tools/verilator", "/tools/compiler", "/tools/flitlock", "/rtl/hash"] {
        *result.pointer_mut(volatile).unwrap() = "...".into();
    }
    insta::assert_snapshot!(serde_json::to_string_pretty(&result).unwrap());
}

#[test]
fn the_makefile_runs_every_core_block_and_the_tree() {
    let makefile = std::fs::read_to_string(format!("{CHECKOUT}/Makefile")).unwrap();
    let blocks = makefile.lines().find_map(|line| line.strip_prefix("CORE_BLOCKS := ")).unwrap();
    let result = Workspace::new().json(&format!("cosim {blocks} websearch"), 0);
    let runs = result["runs"].as_array().unwrap();
    assert_eq!(runs.len(), blocks.split(' ').count() + 1);
    assert!(runs.iter().all(|run| run["result"] == "pass" && run["compared_bits"] != 0));
}
