//! Twin of `fl_flow_table`: the flows that a NIC is sending, cut into packets.

use arbitrary_int::u4;

use crate::hw::flit::Lane;
use crate::hw::probe::Probe;
use crate::hw::protocol::Protocol;
use crate::hw::set::{assign, bit, members};

#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    pub destination: u32,
    pub lane: Lane,
    /// Flits not yet taken.
    pub left: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Packet {
    pub destination: u32,
    pub lane: Lane,
    pub body: u4,
    pub ends_flow: bool,
}

#[derive(Clone, Debug)]
pub struct FlowTable {
    pub valid: u64,
    by_lane: Box<[u64]>,
    flows: Box<[Flow]>,
}

impl FlowTable {
    pub fn new(entries: usize, lanes: usize) -> Self {
        Self {
            valid: 0,
            by_lane: vec![0; lanes].into(),
            flows: vec![Flow::default(); entries].into(),
        }
    }

    #[inline(always)]
    pub fn post(&mut self, entry: usize, flow: Flow) {
        self.flows[entry] = flow;
        self.valid |= bit(entry);
        self.by_lane[usize::from(flow.lane)] |= bit(entry);
    }

    #[inline(always)]
    pub fn lane(&self, entry: usize) -> Lane {
        self.flows[entry].lane
    }

    /// The valid entries of a lane.
    #[inline(always)]
    pub fn entries_of(&self, lane: Lane) -> u64 {
        self.by_lane[usize::from(lane)]
    }

    /// Each lane that has a valid entry, once.
    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        let mut left = self.valid;
        std::iter::from_fn(move || {
            let lane = self.lane(members(left).next()?);
            left &= !self.entries_of(lane);
            Some(lane)
        })
    }

    #[inline(always)]
    pub fn take(&mut self, entry: usize, packet_flits: u32) -> Packet {
        let flow = &mut self.flows[entry];
        let flits = flow.left.min(packet_flits);
        flow.left -= flits;
        assign(&mut self.valid, entry, flow.left != 0);
        self.by_lane[usize::from(flow.lane)] &= self.valid;
        let body = u4::extract_u32(flits - 1, 0);
        Packet { destination: flow.destination, lane: flow.lane, body, ends_flow: flow.left == 0 }
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe, protocol: &Protocol, size_width: u32) {
        let entries = self.flows.len();
        let live = members(self.valid).map(|entry| (entry, &self.flows[entry]));
        let destinations = live.clone().map(|(entry, flow)| (entry, flow.destination));
        let lanes = live.clone().map(|(entry, flow)| (entry, flow.lane));
        probe.set("valid_q", entries, self.valid);
        probe.words("destination_q", protocol.addressing.width(), entries, destinations);
        probe.words("lane_q", protocol.format.lane_width, entries, lanes);
        probe.words("left_q", size_width, entries, live.map(|(entry, flow)| (entry, flow.left)));
    }
}
