//! The price of every mechanism: one scenario's switch, NIC and adapter, with each in turn.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::iproduct;

use super::area::Area;
use super::report::Measurement;
use crate::fpga::subject::{Part, Subject};
use crate::golden::catalogue;
use crate::hw::parameters::Parameters;
use crate::io::format::count;
use crate::sim::scenario::Scenario;

/// A name, and what it changes in the scenario. The first is what the others are compared with.
type Mechanism = (&'static str, &'static str);

const SWITCHES: &[Mechanism] = &[
    ("1q", ""),
    ("separable", "switch.allocator=separable"),
    ("wavefront", "switch.allocator=wavefront"),
    ("adaptive", "switch.routing=adaptive"),
    ("pfc", "link.flow_control=pfc"),
    ("exchange", "switch.queuing=exchange"),
    ("dbbm", "switch.queuing=dbbm switch.queues=4"),
    ("dbbm-shared", "switch.queuing=dbbm switch.queues=4 switch.buffer=shared"),
    ("obqa", "switch.queuing=obqa switch.queues=4"),
    ("vftree", "switch.queuing=vftree switch.queues=4"),
    ("flow2sl", "switch.queuing=flow2sl switch.queues=4"),
    ("voq-switch", "switch.queuing=voq-switch"),
    ("recn", "switch.queuing=recn"),
    ("drbcm", "switch.queuing=drbcm"),
    ("ib-cc", "nic.transport=ib-cc"),
    ("srp-bfrp", "nic.transport=srp"),
    ("crsp", "nic.transport=crsp"),
    ("dcqcn", "nic.transport=dcqcn switch.ecn_min_flits=4 switch.ecn_max_flits=32"),
    ("hpcc", "nic.transport=hpcc"),
    ("registers", "switch.registers=true"),
    ("drbcm-registers", "switch.queuing=drbcm switch.registers=true"),
];

const NICS: &[Mechanism] = &[
    ("plain", ""),
    ("voq-switch", "switch.queuing=voq-switch"),
    ("recn", "switch.queuing=recn"),
    ("drbcm", "switch.queuing=drbcm"),
    ("ib-cc", "nic.transport=ib-cc"),
    ("srp", "nic.transport=srp"),
    ("bfrp", "nic.transport=bfrp"),
    ("crsp", "nic.transport=crsp"),
    ("dcqcn", "nic.transport=dcqcn nic.cnp_rows=64"),
    ("dcqcn-adaptive", "nic.transport=dcqcn-adaptive nic.cnp_rows=64"),
    ("hpcc", "nic.transport=hpcc"),
    ("hpcc-gradient", "nic.transport=hpcc-gradient"),
    ("registers", "switch.registers=true"),
    ("dcqcn-registers", "nic.transport=dcqcn nic.cnp_rows=64 switch.registers=true"),
];

const ADAPTERS: &[Mechanism] = &[("axis", ""), ("axis-late", "nic.fetch_latency=1")];

const PLAIN: [&str; 7] = [
    "switch.registers=false",
    "switch.queuing=1q",
    "switch.allocator=islip",
    "switch.routing=d-mod-k",
    "switch.queues=",
    "link.flow_control=credit",
    "nic.transport=plain",
];

/// `part` is not the fabric. Switches come with and without the pipeline, unless `overrides` choose.
pub fn subjects(scenario: &Path, overrides: &[String], part: Part) -> Result<Vec<Subject>> {
    let plain = Vec::from_iter(overrides.iter().cloned().chain(PLAIN.map(String::from)));
    let load = |settings: &[&[String]]| Scenario::load(scenario, &settings.concat());
    let form = |is_pipelined: bool| [format!("switch.pipelined={is_pipelined}")];
    // Some mechanisms would otherwise choose a larger one.
    let buffer_flits = load(&[&plain, &form(false)])?.switch.storage.buffer_flits;
    let subject = |(is_pipelined, (name, changes)): (bool, &Mechanism)| {
        let name = format!("{name}{}", if is_pipelined { "-pipelined" } else { "" });
        let changes = format!("switch.buffer_flits={buffer_flits} {changes}");
        let changes = Vec::from_iter(changes.split_whitespace().map(String::from));
        let scenario = load(&[&plain, &form(is_pipelined), &changes])
            .with_context(|| format!("with {name}"))?;
        Subject::part(&scenario, part, &[]).map(|subject| subject.named(format!("{part}-{name}")))
    };
    let mechanisms = match part {
        Part::Switch => SWITCHES,
        Part::Adapter => ADAPTERS,
        _ => NICS,
    };
    let mut forms = vec![false];
    if part == Part::Switch {
        let chosen = |it| load(&[&form(it), &plain]).map(|it| it.link.pipeline_cycles > 0);
        forms = vec![chosen(false)?, chosen(true)?];
        forms.dedup();
    }
    let subjects = iproduct!(forms, mechanisms).map(subject);
    subjects.chain((part == Part::Adapter).then(link_layer)).collect()
}

/// It stands beside a port, as the adapter does. Its defaults are for its own rate, whatever the
/// scenario's buffers are.
fn link_layer() -> Result<Subject> {
    let block = catalogue::find("link_endpoint").expect("the catalogue has it");
    Subject::block(block, Parameters::default()).map(|it| it.named("link-layer".into()))
}

/// Each design's LUTs are also given as a multiple of the first of its module.
pub fn markdown(designs: &[Measurement]) -> String {
    let lut = designs.first().map_or("LUT", |it| it.device.lut());
    let mut text = format!(
        "| Design | {lut}s | Times plain | Flip-flops | RAM bits | Block RAMs | Multipliers | MHz |\n\
         |---|--:|--:|--:|--:|--:|--:|--:|\n",
    );
    for alike in designs.chunk_by(|a, b| a.module == b.module) {
        for design in alike {
            let Area { luts, flip_flops, ram_bits, block_rams, multipliers, .. } = design.area;
            let times = luts as f64 / alike[0].area.luts as f64;
            let others = [flip_flops, ram_bits, block_rams, multipliers].map(|it| count(it as u64));
            let (name, luts, others) = (&design.name, count(luts as u64), others.join(" | "));
            _ = writeln!(text, "| `{name}` | {luts} | {times:.2} | {others} | {} |", design.rate());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_chooses_one_form_of_the_switches_and_changes_no_design() {
        let designs = |overrides: &[&str], part| {
            let overrides = Vec::from_iter(overrides.iter().copied().map(String::from));
            let subjects = subjects(Path::new("uniform"), &overrides, part).unwrap();
            Vec::from_iter(subjects.into_iter().map(|it| (it.name, it.top.configuration())))
        };
        let both = designs(&[], Part::Switch);
        let (direct, pipelined) = both.split_at(SWITCHES.len());
        assert_eq!([&direct[0].0, &pipelined[0].0], ["switch-1q", "switch-1q-pipelined"]);
        assert_eq!(designs(&["switch.pipelined=false"], Part::Switch), direct);
        assert_eq!(designs(&["switch.pipelined=true"], Part::Switch), pipelined);
        assert_eq!(designs(&["switch.pipelined=true"], Part::Nic), designs(&[], Part::Nic));
    }
}
