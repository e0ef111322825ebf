//! Every block in lockstep at every size, each clean under `verilator -Wall` at that size too.

use crate::rtl::lint;
use crate::support::{Workspace, block_names, first_or_all};

const SIZES: [usize; 6] = [1, 5, 2, 3, 8, 16];

/// A switch discards nothing, and its random stimulus is too uneven to lock a lane out. The runs of
/// the buffers reach both.
const LEFT_TO_BUFFERS: [&str; 2] =
    ["fl_exchange_buffer.discards_C", "fl_lane_picker.patience_runs_out_C"];

/// The covers of the counters' limits, which the nightly plan reaches with parameters made for that.
fn limits_of_counters() -> Vec<String> {
    let plan: toml::Table = include_str!("../../tb/plans/parts/features.toml").parse().unwrap();
    let features = plan["feature"].as_array().unwrap().iter();
    let features = features.filter(|it| it["name"].as_str().unwrap().starts_with("Every counter"));
    let covers = features.flat_map(|feature| feature["covers"].as_array().unwrap());
    covers.map(|cover| cover.as_str().unwrap().into()).collect()
}

/// `parameters` are `Name=Value` words.
fn passes(block: &str, parameters: &str) {
    let flags = String::from_iter(parameters.split_whitespace().map(|it| format!(" -G {it}")));
    let result = Workspace::new().json(&format!("cosim {block}{flags} --cycles 60000"), 0);
    assert_eq!((&result["result"], &result["cycles"]), (&"pass".into(), &60_000.into()));
    assert!(result["compared_bits"].as_u64().unwrap() > 60_000 && result["resets"] != 0);
    let limits = limits_of_counters();
    for (cover, hits) in result["covers"].as_object().into_iter().flatten() {
        assert!(
            hits != 0
                || limits.contains(cover)
                || (block == "switch" && LEFT_TO_BUFFERS.contains(&&**cover)),
            "{block} {parameters} never reached {cover}"
        );
    }
    lint(&format!("fl_{block}"), &result["configuration"]).exits(0);
}

/// A test for each line, which gives a block and its parameter sets.
macro_rules! lockstep {
    ($($test:ident: $block:literal, $parameters:expr;)*) => {
        $(#[test]
        fn $test() {
            for parameters in first_or_all(2, $parameters) {
                passes($block, &parameters);
            }
        })*

        #[test]
        fn no_block_is_left_out() {
            for block in block_names() {
                assert!([$($block),*].contains(&&*block), "{block}");
            }
        }
    };
}

fn sized(parameters: &str) -> [String; 6] {
    SIZES.map(|size| parameters.replace("{n}", &size.to_string()))
}

lockstep! {
    rr_arbiter_sizes: "rr_arbiter", sized("N={n}");
    rr_arbiter_odd_and_widest: "rr_arbiter", ["N=6", "N=7", "N=64"];
    matrix_arbiter_sizes: "matrix_arbiter", sized("N={n}");
    separable_sizes: "allocator", sized("Kind=separable N={n}");
    islip_sizes: "allocator", sized("Kind=islip N={n}");
    wavefront_sizes: "allocator", sized("Kind=wavefront N={n}");
    allocator_variants: "allocator", [
        "N=5 Iterations=2", "N=5 Kind=separable Arbiter=matrix", "N=3 OneRequest=1",
        "N=3 Iterations=3", "N=8 Iterations=4", "N=1 Iterations=2",
    ];
    fifo_sizes: "fifo", sized("Depth={n}");
    fifo_widths: "fifo", [1, 65, 1024, 7, 33, 64, 128, 129, 200].map(|width| format!("Width={width}"));
    fifo_other_depths: "fifo", ["Depth=6", "Depth=300"];
    credit_counter_sizes: "credit_counter", sized("Capacity={n}");
    credit_counter_needs: "credit_counter", ["Need=1", "Need=16", "Capacity=4 Need=3"];
    credits_sizes: "credits", [
        "Lanes=1 ReserveFlits=1 PoolFlits=1", "Lanes=3 PoolFlits=0", "Lanes=5 Buffer=partitioned",
        "FlowControl=pfc",
    ];
    link_sizes: "link", sized("Latency={n} Lanes={n}");
    link_widths: "link", ["Latency=4 HeaderWidth=61 TrailWidth=64 DataWidth=64", "Latency=70 DataWidth=1 NoticeWidth=64"];
    generator: "generator", [""];
    host_queues_sizes: "host_queues", [
        "AddressWidth=1 Entries=1 DataWidth=1 UserWidth=1 SizeWidth=5", "HostQueues=4 Entries=5",
        "HostQueues=64 DataWidth=64 UserWidth=32", "AddressWidth=18 HostQueues=2 SegmentFlits=128",
    ];
    axis_adapter_sizes: "axis_adapter", [
        "Radix=3 Entries=3 DataWidth=8 UserWidth=2", "Stages=4 DataWidth=64", "Radix=2 Stages=1 Classes=3",
    ];
    lane_buffer_sizes: "lane_buffer", sized("Depth={n}");
    lane_buffer_lanes: "lane_buffer", sized("Lanes={n} Ports={n}");
    shared_buffer_sizes: "shared_buffer", sized("Depth={n} Lanes=1");
    shared_buffer_lanes: "shared_buffer", ["Lanes=2 Ports=3", "Lanes=5 Ports=3", "Lanes=16 Depth=33"];
    exchange_buffer_sizes: "exchange_buffer", sized("Depth={n}");
    exchange_buffer_windows: "exchange_buffer", [
        "Window=1", "Window=3", "Window=3 Depth=2", "Window=5 Ports=5 MaxOvertakes=1", "Ports=1",
    ];
    recn_cam_sizes: "recn_cam", sized("Lines={n}");
    reservation_engine_sizes: "reservation_engine", sized("Entries={n} Transport=crsp RequestEntries=3");
    switch_sizes: "switch", sized("Ports={n} BufferFlits=12");
    switch_variants: "switch", [
        "Ports=4 Queuing=obqa Queues=3 Classes=2 BufferFlits=32 Iterations=2 Routing=hash",
        "Ports=3 Stages=1 Queuing=exchange Window=3 BufferFlits=16 PacketFlits=16 Allocator=wavefront",
        "Ports=5 Routing=adaptive Queuing=dbbm Queues=2 BufferFlits=8 Allocator=separable Arbiter=matrix DataWidth=64",
        "Ports=2 BufferFlits=1 DataWidth=1 UserWidth=1",
    ];
    nic_sizes: "nic", sized("Entries={n} Radix={n} BufferFlits={n}");
    nic_variants: "nic", [
        "SourceOrder=fifo Entries=3 PacketFlits=16 SizeWidth=5",
        "Radix=3 Queuing=dbbm Queues=5 Classes=2 DataWidth=64",
    ];
}

#[test]
fn the_seed_decides_the_run() {
    let workspace = Workspace::new();
    let run = |seed| workspace.json(&format!("cosim fifo --cycles 5000 --seed {seed}"), 0);
    assert_eq!(run(7), run(7));
    assert_ne!(run(7)["compared_bits"], run(8)["compared_bits"]);
}

#[test]
fn the_default_length_fills_a_deep_block() {
    let result = Workspace::new().json("cosim credit_counter -G Capacity=40000", 0);
    assert!(result["cycles"].as_u64() > Some(32_768 + 2 * 40_000), "{result}");
    assert_ne!(result["covers"]["fl_credit_counter.exhausted_C"].as_u64().unwrap(), 0);
}

#[test]
fn the_fifo_meets_every_push_and_pop_at_every_fill() {
    // The stimulus is taken from a failure that is planted late in the run.
    let workspace = Workspace::new();
    crate::faults::plant_late_fault(&workspace, 3000);
    workspace.json("cosim fifo --rtl-dir edited --resets never --shrink-seconds 0", 1);
    let (mut count, mut seen) = (0, std::collections::BTreeSet::new());
    for row in workspace.read("flitlock-out/fifo-seed1/stimulus.csv").lines().skip(1) {
        let [_, push, _, pop] = Vec::from_iter(row.split(',').map(|cell| cell == "0x1"))[..] else {
            panic!("{row}")
        };
        seen.insert((count, push, pop));
        count += i32::from(push && count < 4) - i32::from(pop && count > 0);
    }
    assert_eq!(seen.len(), 5 * 2 * 2);
}
