//! Twin of `fl_crossbar`: connections, output registers and the credits beyond them.

use super::input_buffer::Ready;
use crate::hw::Twin;
use crate::hw::common::credit_counter::CreditCounter;
use crate::hw::flit::{Flit, FlitFormat, Protocol};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, contains, low_bits, members};

#[derive(Clone, Debug)]
pub struct Crossbar {
    /// The outputs that a flit crosses to in this cycle, and the input of each.
    pub crossing: u64,
    pub source: Box<[u8]>,
    /// The outputs with a flit on the link, and those flits.
    pub valid: u64,
    pub flits: Box<[Flit]>,
    /// By output, then by lane.
    credits: Box<[CreditCounter]>,
    /// For each lane, the outputs with credit for a packet, and, if there are several lanes,
    /// those without credit for two.
    room: Box<[u64]>,
    pub scarce: Box<[u64]>,
}

impl Crossbar {
    pub fn new(ports: usize, protocol: &Protocol) -> Self {
        let credits = CreditCounter::full(protocol.lane_flits, protocol.packet_flits);
        Self {
            crossing: 0,
            source: vec![0; ports].into(),
            valid: 0,
            flits: vec![Flit::default(); ports].into(),
            credits: vec![credits; ports * protocol.lanes()].into(),
            room: vec![low_bits(ports as u32); protocol.lanes()].into(),
            scarce: vec![if credits.is_scarce() { u64::MAX } else { 0 }; protocol.lanes()].into(),
        }
    }

    /// Takes `flit` to `output`, which stays connected if `more` follow.
    #[inline(always)]
    pub fn cross(&mut self, output: usize, flit: Flit, more: bool) {
        self.flits[output] = flit;
        assign(&mut self.crossing, output, more);
        self.count(output, flit.lane, CreditCounter::take);
    }

    #[inline(always)]
    pub fn connect(&mut self, input: usize, output: usize) {
        self.source[output] = input as u8;
        self.crossing |= bit(output);
    }

    #[inline(always)]
    pub fn credit(&mut self, output: usize, lane: u8) {
        self.count(output, lane, CreditCounter::give);
    }

    /// Where a packet may be granted, once this cycle's flits have crossed.
    #[inline(always)]
    pub fn ready(&self, barred_lanes: u64) -> Ready<'_> {
        Ready { room: &self.room, free_ports: !self.crossing, barred_lanes }
    }

    pub fn credits(&self, output: usize, lane: usize) -> &CreditCounter {
        &self.credits[output * self.room.len() + lane]
    }

    #[inline(always)]
    fn count(&mut self, output: usize, lane: u8, change: impl FnOnce(&mut CreditCounter)) {
        let credits = &mut self.credits[output * self.room.len() + usize::from(lane)];
        change(credits);
        assign(&mut self.room[usize::from(lane)], output, credits.has_room());
        if self.scarce.len() > 1 {
            assign(&mut self.scarce[usize::from(lane)], output, credits.is_scarce());
        }
    }

    /// `holding` are the inputs whose crossing flit is not its packet's last.
    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe, format: FlitFormat, holding: u64) {
        let ports = self.source.len();
        let source = |o: usize| u64::from(contains(self.crossing, o)) << self.source[o];
        let (mut busy, mut heads) = (0, 0);
        for (o, flit) in self.flits.iter().enumerate() {
            busy |= u64::from(source(o) & holding != 0) << o;
            heads |= u64::from(flit.head) << o;
        }
        heads &= self.valid;
        probe.array("source_q", ports as u32, (0..ports).map(source));
        probe.set("crossing_q", ports, self.crossing);
        probe.set("busy_q", ports, busy);

        let live = members(self.valid).map(|o| (o, &self.flits[o]));
        let headers = members(heads).map(|o| (o, self.flits[o].header.0));
        probe.set("valid_q", ports, self.valid);
        probe.set("head_q", ports, heads);
        probe.words("lane_q", format.lane_width, ports, live.clone().map(|(o, f)| (o, f.lane)));
        probe.words("header_q", format.header_width, ports, headers);
        probe.words("data_q", format.data_width, ports, live.map(|(o, flit)| (o, flit.data)));

        for (o, lanes) in self.credits.chunks(self.room.len()).enumerate() {
            for (l, credits) in lanes.iter().enumerate() {
                scope!(probe, "g_output[{o}].g_lane[{l}].u_credits", credits.registers(probe));
            }
        }
    }
}
