//! Twin of `fl_priorities`: control goes before normal data, and that before speculative data.
//!
//! A cycle is `open`, a `claim` for each packet at the head of a queue, `rank`, and then `allows`.

use crate::hw::flit::Lane;
use crate::hw::probe::Probe;
use crate::hw::protocol::Protocol;
use crate::hw::set::{bit, contains, members};

/// Sets of ports, for the two upper levels.
#[derive(Clone, Copy, Debug, Default)]
struct Levels {
    control: u64,
    normal: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Input {
    /// Where its packets have room in this cycle, and had in the last.
    claims: Levels,
    last: Levels,
    /// What is left in this cycle for normal and for speculative packets.
    for_normal: u64,
    for_speculative: u64,
}

#[derive(Clone, Debug)]
pub struct Priorities {
    normal_lanes: Lane,
    data_lanes: Lane,
    inputs: Box<[Input]>,
    /// The inputs that have claimed in this cycle, and those with a control packet.
    claimants: u64,
    with_control: u64,
    /// The ports that normal packets want in this cycle, and wanted in the last.
    wanted: u64,
    were_wanted: u64,
}

impl Priorities {
    pub fn new(protocol: &Protocol) -> Self {
        Self {
            normal_lanes: protocol.host_lanes() as Lane,
            data_lanes: protocol.data_lanes() as Lane,
            inputs: vec![Input::default(); protocol.addressing.ports()].into(),
            claimants: 0,
            with_control: 0,
            wanted: 0,
            were_wanted: 0,
        }
    }

    #[inline(always)]
    pub fn open(&mut self, claimants: u64) {
        for input in members(self.claimants | claimants) {
            let Input { claims, last, .. } = &mut self.inputs[input];
            *last = std::mem::take(claims);
        }
        (self.claimants, self.with_control) = (claimants, 0);
        self.were_wanted = std::mem::take(&mut self.wanted);
    }

    /// `way` is `port` as a set, if the packet has room there.
    #[inline(always)]
    pub fn claim(&mut self, input: usize, port: usize, onward: Lane, way: u64) {
        if onward < self.normal_lanes {
            self.inputs[input].claims.normal |= way;
            self.wanted |= bit(port);
        } else if onward >= self.data_lanes {
            self.inputs[input].claims.control |= way;
            self.with_control |= bit(input);
        }
    }

    /// `bidders` are the claimants that are not in mid-packet.
    #[inline(always)]
    pub fn rank(&mut self, bidders: u64, free: u64) {
        let with_control = members(bidders & self.with_control);
        let for_control = with_control.fold(0, |ports, i| ports | self.inputs[i].last.control);
        for i in members(bidders) {
            let input = &mut self.inputs[i];
            let yields = contains(self.with_control, i) && input.last.control & free != 0;
            input.for_normal = if yields { 0 } else { !for_control };
            let yields = input.last.normal & free != 0;
            input.for_speculative = if yields { 0 } else { input.for_normal & !self.were_wanted };
        }
    }

    /// The ports that are left for a bidder's packet.
    #[inline(always)]
    pub fn allows(&self, input: usize, onward: Lane) -> u64 {
        match onward {
            _ if onward >= self.data_lanes => u64::MAX,
            _ if onward < self.normal_lanes => self.inputs[input].for_normal,
            _ => self.inputs[input].for_speculative,
        }
    }

    /// `busy` are the inputs in mid-packet.
    pub fn registers(&self, probe: &mut impl Probe, busy: u64) {
        let (ports, claims) = (self.inputs.len(), self.inputs.iter().map(|input| input.claims));
        probe.set("busy_q", ports, busy);
        probe.array("control_q", ports as u32, claims.clone().map(|it| it.control));
        probe.array("normal_q", ports as u32, claims.map(|it| it.normal));
        probe.set("for_normal_q", ports, self.wanted);
    }
}
