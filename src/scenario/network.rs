//! The sections that describe the hardware: their defaults, limits and legal pairings.

use anyhow::Result;
use serde::Serialize;

use super::choices::{FlowControl, Routing, TopologyKind, Transport};
use crate::hw::pkg::{
    AllocatorKind, ArbiterKind, MAX_PACKET_FLITS, MAX_SET, Queuing, SourceOrder, index_width,
};
use crate::input::section::Section;

const MAX_ADDRESS_BITS: usize = 18;
const MAX_NODES: usize = 1 << 16;
const MAX_BUFFER_FLITS: usize = 1 << 16;
const MAX_NETWORK_FLITS: u64 = 1 << 27;
const DEFAULT_BUFFER_FLITS: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Topology {
    pub kind: TopologyKind,
    pub k: usize,
    pub n: usize,
}

impl Topology {
    pub(super) fn read(section: &Section) -> Result<Self> {
        let kind = section.choice("kind")?.unwrap_or(TopologyKind::KAryNTree);
        let crossbar = kind == TopologyKind::Crossbar;
        let k = section.integer("k", 1..=MAX_SET)?.unwrap_or(4);
        let n = section.integer("n", 1..=MAX_ADDRESS_BITS)?.unwrap_or(if crossbar { 1 } else { 3 });
        section.require(n == 1 || !crossbar, "n", "a crossbar has one stage; leave n out")?;
        section.require(
            n == 1 || 2 * k <= MAX_SET,
            "k",
            format!(
                "a tree of {n} stages has switches of 2k ports, so k is at most {}",
                MAX_SET / 2
            ),
        )?;
        let size_key = if section.get("n").is_some() { "n" } else { "k" };
        let bits = n * index_width(k) as usize;
        section.require(
            bits <= MAX_ADDRESS_BITS,
            size_key,
            format!(
                "a {k}-ary {n}-tree needs {bits} address bits; the limit is {MAX_ADDRESS_BITS}"
            ),
        )?;
        let topology = Self { kind, k, n };
        let nodes = topology.nodes();
        section.require(
            nodes <= MAX_NODES,
            size_key,
            format!("a {k}-ary {n}-tree has {nodes} nodes; the limit is {MAX_NODES}"),
        )?;
        Ok(topology)
    }

    pub fn nodes(&self) -> usize {
        self.k.pow(self.n as u32)
    }

    /// Refuses, on behalf of `key`, a network that holds `flits` at every switch input if that
    /// would not fit in memory.
    fn require_room(&self, section: &Section, key: &str, flits: usize) -> Result<()> {
        let inputs = self.nodes() * (2 * self.n - 1);
        let total = inputs as u64 * flits as u64;
        section.require(
            total <= MAX_NETWORK_FLITS,
            key,
            format!(
                "{flits} flits at each of {inputs} switch inputs make {total}; \
                 the limit is {MAX_NETWORK_FLITS}"
            ),
        )
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Link {
    pub latency: usize,
    pub flow_control: FlowControl,
    pub flit_bytes: u32,
    pub gbps: f64,
    pub payload_bits: u32,
}

impl Link {
    pub(super) fn read(section: &Section, topology: &Topology) -> Result<Self> {
        let latency = section.integer("latency", 1..=10_000)?.unwrap_or(1);
        topology.require_room(section, "latency", latency)?;
        Ok(Self {
            latency,
            flow_control: section.choice("flow_control")?.unwrap_or(FlowControl::Credit),
            flit_bytes: section.integer("flit_bytes", 1..=65_536)?.unwrap_or(64),
            gbps: section.real("gbps", 0.001..=100_000.0)?.unwrap_or(100.0),
            payload_bits: section.integer("payload_bits", 1..=64)?.unwrap_or(32),
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Nic {
    pub transport: Transport,
    pub packet_flits: u32,
    pub source_order: SourceOrder,
    pub flow_entries: usize,
    pub entries_per_destination: usize,
}

impl Nic {
    pub(super) fn read(section: &Section) -> Result<Self> {
        let flow_entries = section.integer("flow_entries", 1..=MAX_SET)?.unwrap_or(16);
        let entries_per_destination =
            section.integer("entries_per_destination", 1..=MAX_SET)?.unwrap_or(flow_entries.min(2));
        section.require(
            entries_per_destination <= flow_entries,
            "entries_per_destination",
            format!("{entries_per_destination} is more than flow_entries, {flow_entries}"),
        )?;
        Ok(Self {
            transport: section.choice("transport")?.unwrap_or(Transport::Plain),
            packet_flits: section.integer("packet_flits", 1..=MAX_PACKET_FLITS)?.unwrap_or(4),
            source_order: section.choice("source_order")?.unwrap_or(SourceOrder::PerDestination),
            flow_entries,
            entries_per_destination,
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Switch {
    pub allocator: AllocatorKind,
    pub iterations: usize,
    pub arbiter: ArbiterKind,
    pub queuing: Queuing,
    pub queues: usize,
    pub window: usize,
    pub max_overtakes: usize,
    pub cam_lines: usize,
    pub buffer_flits: usize,
    pub routing: Routing,
}

impl Switch {
    pub(super) fn read(
        section: &Section,
        topology: &Topology,
        link: &Link,
        nic: &Nic,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let allocator = section.choice("allocator")?.unwrap_or(AllocatorKind::Islip);
        let iterations = section.integer("iterations", 1..=4)?.unwrap_or(1);
        section.require(
            iterations == 1 || allocator == AllocatorKind::Islip,
            "iterations",
            format!("only the islip allocator iterates, and this one is {allocator}"),
        )?;
        let arbiter = section.choice("arbiter")?.unwrap_or(ArbiterKind::RoundRobin);
        section.require(
            arbiter == ArbiterKind::RoundRobin || allocator == AllocatorKind::Separable,
            "arbiter",
            format!("{arbiter} needs the separable allocator, and this one is {allocator}"),
        )?;
        let queuing = section.choice("queuing")?.unwrap_or(Queuing::OneQueue);
        let dbbm = queuing == Queuing::Dbbm;
        let queues = section.integer("queues", 1..=MAX_SET)?.unwrap_or(if dbbm { 4 } else { 1 });
        section.require(
            queues == 1 || dbbm,
            "queues",
            format!("{queuing} has one queue; {queues} need queuing = \"dbbm\""),
        )?;
        let buffer_flits = read_buffer_flits(section, queues, link, nic, warnings)?;
        topology.require_room(section, "buffer_flits", buffer_flits)?;
        Ok(Self {
            allocator,
            iterations,
            arbiter,
            queuing,
            queues,
            window: section.integer("window", 1..=8)?.unwrap_or(2),
            max_overtakes: section.integer("max_overtakes", 1..=255)?.unwrap_or(4),
            cam_lines: section.integer("cam_lines", 1..=MAX_SET)?.unwrap_or(4),
            buffer_flits,
            routing: section.choice("routing")?.unwrap_or(Routing::DModK),
        })
    }
}

fn read_buffer_flits(
    section: &Section,
    queues: usize,
    link: &Link,
    nic: &Nic,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    const KEY: &str = "buffer_flits";
    let packet = nic.packet_flits as usize;
    let credit_loop = packet + 2 * link.latency + 2;
    let ample_queue = DEFAULT_BUFFER_FLITS.div_ceil(queues).max(2 * packet).max(credit_loop);
    let default = queues * ample_queue.min(MAX_BUFFER_FLITS / queues);
    let buffer = section.integer(KEY, 1..=MAX_BUFFER_FLITS)?.unwrap_or(default);

    let (queue, unused) = (buffer / queues, buffer % queues);
    section.require(
        queue >= packet,
        KEY,
        format!(
            "a queue of {queue} flits cannot hold a packet of {packet}; give at least {}",
            packet * queues
        ),
    )?;
    if unused > 0 {
        let text = format!("{queues} queues get {queue} flits each, which leaves {unused} unused");
        warnings.push(section.message(KEY, text));
    }
    if queue < credit_loop {
        let text = format!(
            "a queue of {queue} flits is shorter than the credit loop of {credit_loop}, \
             so one flow may not fill a link"
        );
        warnings.push(section.message(KEY, text));
    }
    Ok(buffer)
}
