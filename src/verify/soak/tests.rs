use std::collections::BTreeSet;

use toml::{Table, Value};

use super::draft::read;
use super::draw;
use super::job::shrink_on_model;
use super::judge::{Finding, Judge, Kind, MAX_CYCLES};
use crate::sim::fabric::fat_tree::FatTree;
use crate::sim::scenario::all_keys;
use crate::sim::workload::Workload;

fn collect_keys(table: &Table, section: &str, keys: &mut BTreeSet<String>) {
    for (key, value) in table {
        keys.insert(format!("{section}.{key}"));
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_table).for_each(|it| collect_keys(it, key, keys));
    }
}

#[test]
fn every_key_is_drawn_but_those_of_names_files_hosts_and_time_limits() {
    let mut drawn = BTreeSet::new();
    (0..600).for_each(|seed| collect_keys(&draw(seed, seed % 10 == 0), "", &mut drawn));
    let all = all_keys()
        .iter()
        .flat_map(|keys| keys.names.iter().map(|it| format!("{}.{it}", keys.section)));
    let others = Vec::from_iter(all.filter(|key| !drawn.contains(key)));
    let files = [
        "topology.host_ids",
        "topology.file",
        "faulty_link.node",
        "traffic.file",
        "traffic.format",
        "traffic.size_unit",
        "traffic.time_unit",
    ];
    assert_eq!(
        others,
        [&[".name", ".description", ".follow", ".watchdog", ".allow_unused"], &files[..]].concat()
    );
}

fn examine(text: &str) -> (Table, Option<Finding>, u64) {
    let (table, mut judge) = (text.parse::<Table>().unwrap(), Judge::new(MAX_CYCLES));
    let finding = judge.examine(&read(&table).unwrap()).unwrap();
    (table, finding, judge.cycles)
}

#[test]
fn a_stuck_scenario_shrinks_to_its_cause() {
    let (table, finding, cycles) = examine(
        "cycles = 90\ndrain = true\ntopology = { k = 2, n = 2 }\nlink.latency = 3\n\
         switch = { queuing = 'dbbm', queues = 3 }\nnic.packet_flits = 7\n\
         receiver = [{ nodes = 2, rate = 0.5 }, { nodes = 1, rate = 0.0 }]\n\
         traffic = [{ destinations = 3, flow_flits = 9 }, { sources = [0, 2], load = 0.9 }]",
    );
    let (table, finding) = shrink_on_model(table, finding.unwrap(), cycles);
    assert_eq!(finding.kind, Kind::Stuck);
    let scenario = read(&table).unwrap();
    assert_eq!(
        (scenario.topology.nodes(), scenario.traffic.len(), scenario.receiver.len()),
        (2, 1, 1)
    );
    assert!(["link", "switch", "nic"].iter().all(|key| !table.contains_key(*key)), "{table}");
}

#[test]
fn a_pair_that_waits_past_the_bound_is_starved_and_a_slow_host_starves_none() {
    let (table, finding, _) = examine(
        "cycles = 200\nwatchdog = 1\ntopology = { k = 3, n = 1 }\nswitch.queuing = 'voq-net'\n\
         receiver = [{ nodes = 2, rate = 0.1, stall = [100, 30000] }]\ntraffic = [{ sources = 0 }]",
    );
    assert!(finding.is_none(), "{finding:?}");

    let scenario = read(&table).unwrap();
    let (workload, network) = (Workload::new(&scenario), FatTree::for_scenario(&scenario));
    let mut judge = Judge::new(MAX_CYCLES);
    let Finding { kind, cause } =
        judge.keep_going(&scenario, &workload.unwrap(), network.unwrap(), 20_000).unwrap_err();
    assert!(kind == Kind::Starved && cause.contains("from node 0 to node 2"), "{cause}");
}

/// The up link's credits come back one packet at a time, and a cold queue always has a taker.
#[test]
fn a_set_aside_queue_of_a_pipelined_input_gets_its_turn_at_scarce_credits() {
    let (_, finding, _) = examine(
        "cycles = 1\ntopology = { kind = 'rlft', k = 3, n = 2, up_ports = 1 }\n\
         switch = { queuing = 'drbcm', pipelined = true, buffer_flits = 12, xoff_packets = 4 }\n\
         traffic = [{ flow_flits = [2], sources.every = 2 }, { destinations = 2 }]",
    );
    assert!(finding.is_none(), "{finding:?}");
}

#[test]
fn a_credit_that_does_not_come_back_is_left_over() {
    let (table, ..) = examine("cycles = 50\ntopology = { k = 2, n = 1 }\ntraffic = [{}]");
    let mut network = FatTree::for_scenario(&read(&table).unwrap()).unwrap();
    assert_eq!(network.leftover(), None);
    network.switches[0].crossbar.credits.take(1, 0, 1);
    network.skip(1);
    assert_eq!(network.leftover(), Some("a credit has not come back"));
}
