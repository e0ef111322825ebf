//! The sections for links and NICs: their defaults and limits.

use anyhow::Result;
use serde::Serialize;

use super::Topology;
use super::choices::FlowControl;
use super::congestion::Throttling;
use super::reserving::{Circumstances, Reserving};
use super::switch::require_pairing;
use crate::hw::nic::smallest_first::MAX_AGEING;
use crate::hw::pkg::{MAX_PACKET_FLITS, MAX_SET, SourceOrder, Transport};
use crate::hw::tag::MESSAGE_WIDTH;
use crate::input::section::Section;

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
        topology.require_room(section, "latency", (latency, "flits"), Topology::MAX_FLITS)?;
        Ok(Self {
            latency,
            flow_control: section.choice("flow_control")?.unwrap_or(FlowControl::Credit),
            flit_bytes: section.integer("flit_bytes", 1..=65_536)?.unwrap_or(64),
            gbps: section.real("gbps", 0.001..=100_000.0)?.unwrap_or(100.0),
            payload_bits: section.integer("payload_bits", 1..=64)?.unwrap_or(32),
        })
    }

    /// No flit takes longer to cross the network while it is empty.
    pub fn crossing_cycles(&self, topology: &Topology) -> usize {
        2 * topology.n * (self.latency + 2)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Nic {
    pub transport: Transport,
    pub packet_flits: u32,
    pub source_order: SourceOrder,
    pub ageing: usize,
    pub flow_entries: usize,
    pub entries_per_destination: usize,
    #[serde(flatten)]
    pub throttling: Throttling,
    #[serde(flatten)]
    pub reserving: Reserving,
}

impl Nic {
    /// An equal share of the table, but enough for one destination.
    pub fn entries_per_queue(&self, queues: usize) -> usize {
        (self.flow_entries / queues).max(self.entries_per_destination)
    }

    /// The cycles for which the transport may hold a flow back.
    pub fn longest_pause(&self) -> u64 {
        match self.transport {
            Transport::Plain | Transport::Crsp => 0,
            Transport::Srp | Transport::Bfrp => 1 << self.reserving.time_bits,
            Transport::IbCc => self.throttling.cct_span as u64 * u64::from(self.packet_flits),
        }
    }

    pub(super) fn read(section: &Section, topology: &Topology, link: &Link) -> Result<Self> {
        let transport = section.choice("transport")?.unwrap_or(Transport::Plain);
        let cause = format!(
            "{transport} has messages of {MESSAGE_WIDTH} bits, and link.payload_bits is {}",
            link.payload_bits
        );
        let has_room = !transport.reserves() || link.payload_bits >= MESSAGE_WIDTH;
        section.require(has_room, "transport", cause)?;
        let source_order = section.choice("source_order")?.unwrap_or(transport.default_order());
        let verdict = transport.admit_order(source_order);
        verdict.or_else(|cause| require_pairing(section, false, "source_order", cause))?;

        let packet_flits = section.integer("packet_flits", 1..=MAX_PACKET_FLITS)?.unwrap_or(4);
        let flow_entries = section.integer("flow_entries", 1..=MAX_SET)?.unwrap_or(16);
        // An entry that waits for a grant sends nothing, and only those in the table are ranked.
        let needs_more = transport.reserves() || source_order == SourceOrder::SmallestFirst;
        let usual = flow_entries.min(if needs_more { 8 } else { 2 });
        let entries_per_destination =
            section.integer("entries_per_destination", 1..=MAX_SET)?.unwrap_or(usual);
        section.require(
            entries_per_destination <= flow_entries,
            "entries_per_destination",
            format!("{entries_per_destination} is more than flow_entries, {flow_entries}"),
        )?;
        let circumstances = Circumstances {
            transport,
            packet: packet_flits as usize,
            round_trip: 2 * link.crossing_cycles(topology) + packet_flits as usize,
            askers: topology.nodes() * entries_per_destination,
        };
        Ok(Self {
            transport,
            packet_flits,
            source_order,
            ageing: section.integer("ageing", 0..=MAX_AGEING)?.unwrap_or(1),
            flow_entries,
            entries_per_destination,
            throttling: Throttling::read(section, topology.nodes(), packet_flits)?,
            reserving: Reserving::read(section, circumstances)?,
        })
    }
}
