//! Asks Yosys for all state in a design, to show that lockstep compares the whole of it.
//!
//! Binding sees only what is named `*_q`. A flip-flop under another name would go unseen.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::cosim::builder::Top;
use crate::cosim::declaration::Declaration;
use crate::cosim::sources::Sources;
use crate::cosim::tools::{self, Tool, ToolError};
use crate::report::progress;
use crate::report::result::{Audit, Fault, RunResult};

pub(super) const NETLIST: &str = "netlist.json";

#[derive(Deserialize)]
struct Netlist {
    modules: HashMap<String, Module>,
}

#[derive(Deserialize)]
pub(super) struct Module {
    pub cells: BTreeMap<String, Cell>,
    netnames: BTreeMap<String, Net>,
    #[serde(default)]
    memories: BTreeMap<String, Value>,
}

impl Module {
    /// From the [`NETLIST`] that `write_json` left in `dir`.
    pub fn read(dir: &Path, top: &str) -> Result<Self> {
        let mut netlist: Netlist = serde_json::from_slice(&fs::read(dir.join(NETLIST))?)?;
        netlist.modules.remove(top).context("Yosys wrote no top module")
    }
}

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub attributes: HashMap<String, Value>,
    connections: HashMap<String, Vec<Value>>,
}

#[derive(Deserialize)]
struct Net {
    hide_name: u8,
    /// A number names a wire; a string is a constant.
    bits: Vec<Value>,
}

/// Fails `result` if any of `designs` holds state that is not compared.
pub fn add_to(
    result: &mut RunResult,
    yosys: &Tool,
    sources: &Sources,
    designs: &[(Top, Declaration)],
) -> Result<()> {
    let mut audit = Audit::default();
    designs.iter().try_for_each(|design| add_design(yosys, sources, design, &mut audit))?;
    if !audit.unchecked.is_empty() {
        let list = audit.unchecked.join("\n  ");
        result.fail(
            Fault::Audit,
            format!("audit: all state must be a compared `*_q`, and this is not:\n  {list}"),
        );
    }
    result.tools.insert("yosys", yosys.version.clone());
    result.audit = Some(audit);
    Ok(())
}

fn add_design(
    yosys: &Tool,
    sources: &Sources,
    (top, declaration): &(Top, Declaration),
    audit: &mut Audit,
) -> Result<()> {
    let module = elaborate(yosys, sources, top)?;
    let registers: HashSet<&str> = declaration.registers.iter().map(|it| &*it.name).collect();
    let wires = |bits: &[Value]| Vec::from_iter(bits.iter().filter_map(Value::as_u64));

    let mut compared = HashSet::new();
    let mut names: HashMap<u64, Vec<&str>> = HashMap::new();
    for (name, net) in module.netnames.iter().filter(|(_, net)| net.hide_name == 0) {
        if registers.contains(&**name) {
            compared.extend(wires(&net.bits));
        }
        wires(&net.bits).into_iter().for_each(|wire| names.entry(wire).or_default().push(name));
    }

    let mut unchecked = BTreeSet::new();
    for (cell_name, cell) in &module.cells {
        // Of Yosys's cells, just the flip-flops and latches have an output Q.
        let Some(outputs) = cell.connections.get("Q") else { continue };
        let is_latch = cell.kind.contains("latch");
        audit.flip_flops += if is_latch { 0 } else { outputs.len() };
        for wire in wires(outputs).into_iter().filter(|wire| is_latch || !compared.contains(wire)) {
            let name = names.get(&wire).map_or(cell_name.clone(), |aliases| aliases.join(" = "));
            let kind = if is_latch { "latch" } else { "flip-flop" };
            unchecked.insert(format!("{kind} {}.{name}", top.module));
        }
    }
    audit.rams += module.memories.len();
    let hidden_rams = module.memories.keys().filter(|name| !registers.contains(&***name));
    unchecked.extend(hidden_rams.map(|name| format!("RAM {}.{name}", top.module)));
    audit.unchecked.extend(unchecked);
    Ok(())
}

/// Nothing is optimised, so state that reaches no output is still there.
fn elaborate(yosys: &Tool, sources: &Sources, top: &Top) -> Result<Module> {
    let _spinner = progress::spinner(format!("auditing {}", top.module));
    let work = tempfile::tempdir()?;
    let read = stage_for_slang(work.path(), sources, top.module, top.overrides())?;
    let script =
        format!("{read} --ignore-assertions --ignore-initial; proc -noopt; write_json {NETLIST}");
    tools::run(Command::new(&yosys.path).args(["-Q", "-p", &script]).current_dir(&work))
        .map_err(|text| unreadable(sources, top.module, &text))?;
    Module::read(work.path(), top.module)
}

/// Writes `sources` to `dir/rtl`. Returns the Yosys command that reads them from `dir`, with the
/// `further` files and options of slang.
pub(super) fn stage_for_slang(
    dir: &Path,
    sources: &Sources,
    top: &str,
    further: impl Iterator<Item = String>,
) -> Result<String> {
    sources.write(&dir.join("rtl"))?;
    let arguments = sources.arguments("rtl").into_iter().chain(further);
    fs::write(
        dir.join("arguments.f"),
        String::from_iter(arguments.map(|it| format!("\"{it}\"\n"))),
    )?;
    Ok(format!("read_slang --ignore-timing --unroll-limit 1000000 --top {top} -f arguments.f"))
}

pub(super) fn unreadable(sources: &Sources, top: &str, printed: &str) -> ToolError {
    ToolError(format!("Yosys cannot read {top}:\n{}", sources.with_user_paths(printed)))
}
