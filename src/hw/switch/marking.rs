//! Twin of `fl_marking`: InfiniBand's congestion detection at the outputs of a switch.

use anyhow::Result;

use crate::hw::flit::{Flit, MAX_BUFFER_FLITS};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::{MAX_PACKET_FLITS, MAX_SET, VictimMask, count_width};
use crate::hw::probe::Probe;
use crate::hw::protocol::Protocol;
use crate::hw::set::{contains, low_bits};

pub const MAX_MARKING_RATE: usize = u16::MAX as usize;

#[derive(Clone, Copy, Debug, Default)]
struct Output {
    backlog: u32,
    passes: u32,
}

#[derive(Clone, Debug)]
pub struct Marking {
    outputs: Box<[Output]>,
    mark_flits: u32,
    rate: u32,
    min_flits: u32,
    victim_mask: VictimMask,
    /// The outputs that mark as victims too.
    victims: u64,
    protocol: Protocol,
}

impl Marking {
    pub fn read(parameters: &mut Parameters, protocol: &Protocol) -> Result<Self> {
        let meaning = "Flits that wait for a congested output";
        let mark_flits =
            parameters.number("MarkFlits", 16, 1..=MAX_SET * MAX_BUFFER_FLITS, meaning)?;
        let meaning = "Packets that pass unmarked between two marks";
        let rate = parameters.number("MarkingRate", 0, 0..=MAX_MARKING_RATE, meaning)?;
        let (longest, meaning) = (MAX_PACKET_FLITS as usize, "The shortest packet to be marked");
        let min_flits = parameters.number("MinMarkedFlits", 1, 1..=longest, meaning)?;
        let meaning = "The outputs that mark even when they are short of credit";
        Ok(Self {
            outputs: vec![Output::default(); protocol.addressing.ports()].into(),
            mark_flits: mark_flits as u32,
            rate: rate as u32,
            min_flits: min_flits as u32,
            victim_mask: parameters.choice("VictimMask", VictimMask::Hosts, meaning)?,
            victims: 0,
            protocol: *protocol,
        })
    }

    pub fn strap(&mut self, stage: u32) {
        self.victims = match self.victim_mask {
            VictimMask::Hosts if stage == 0 => low_bits(self.protocol.addressing.radix),
            VictimMask::Hosts | VictimMask::None => 0,
            VictimMask::All => u64::MAX,
        };
    }

    #[inline(always)]
    pub fn arrive(&mut self, output: u8, flits: u32) {
        self.outputs[usize::from(output)].backlog += flits;
    }

    /// Says whether it has marked the flit.
    #[inline(always)]
    pub fn cross(&mut self, output: usize, flit: &mut Flit, is_victim: bool) -> bool {
        let Output { backlog, passes } = &mut self.outputs[output];
        let counts = flit.head
            && *backlog >= self.mark_flits
            && (!is_victim || contains(self.victims, output))
            && flit.header.0 & self.protocol.control_bit() == 0
            && flit.header.flits() >= self.min_flits;
        let marks = counts && *passes == 0;
        *backlog -= 1;
        if marks {
            *passes = self.rate;
            flit.header.0 |= self.protocol.fecn();
        } else {
            *passes -= u32::from(counts);
        }
        marks
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        let backlog_width = count_width(self.outputs.len() * self.protocol.allotment.flits());
        probe.array("backlog_q", backlog_width, self.outputs.iter().map(|it| it.backlog));
        let passes = self.outputs.iter().map(|it| it.passes);
        probe.array("passes_q", count_width(self.rate as usize), passes);
    }
}
