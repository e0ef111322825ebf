//! What travels on a link, and the ports that carry it.

use anyhow::{Result, ensure};
use arbitrary_int::u4;

use super::parameters::Parameters;
use super::pins::Pins;
use super::pkg::{MAX_PACKET_FLITS, MAX_SET, index_width};
use super::probe::Probe;
use super::set::{assign, contains, low_bits, members};

pub const BODY_WIDTH: u32 = 4;
pub const MAX_BUFFER_FLITS: usize = 1 << 16;

/// A header, packed as in the RTL: `{user, source, destination, body}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    /// The flits of the packet after its head.
    pub fn body(self) -> u4 {
        u4::extract_u64(self.0, 0)
    }

    pub fn flits(self) -> u32 {
        u32::from(self.body().value()) + 1
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Flit {
    /// Has a meaning on a head flit only.
    pub header: Header,
    pub data: u64,
    pub lane: u8,
    pub head: bool,
}

/// An address has one digit field for each stage of the tree, the leaf stage's lowest.
#[derive(Clone, Copy, Debug)]
pub struct Addressing {
    pub radix: u32,
    pub stages: u32,
    pub digit_width: u32,
}

impl Addressing {
    pub const MAX_WIDTH: u32 = 18;

    pub fn new(radix: usize, stages: usize) -> Result<Self> {
        let addressing =
            Self { radix: radix as u32, stages: stages as u32, digit_width: index_width(radix) };
        ensure!(
            addressing.width() <= Self::MAX_WIDTH,
            "{stages} Stages of radix {radix} need addresses of {} bits, and the limit is {}",
            addressing.width(),
            Self::MAX_WIDTH
        );
        Ok(addressing)
    }

    pub fn read_stages(parameters: &mut Parameters) -> Result<usize> {
        parameters.number("Stages", 3, 1..=Self::MAX_WIDTH as usize, "Stages of the tree")
    }

    pub fn width(self) -> u32 {
        self.stages * self.digit_width
    }

    pub fn nodes(self) -> u32 {
        self.radix.pow(self.stages)
    }

    pub fn digit(self, address: u32, stage: u32) -> u32 {
        address >> (stage * self.digit_width) & low_bits(self.digit_width) as u32
    }

    pub fn address(self, node: u32) -> u32 {
        let digit = |stage| node / self.radix.pow(stage) % self.radix;
        (0..self.stages).map(|stage| digit(stage) << (stage * self.digit_width)).sum()
    }

    pub fn node(self, address: u32) -> u32 {
        (0..self.stages).rev().fold(0, |node, stage| node * self.radix + self.digit(address, stage))
    }

    pub fn header(self, user: u32, source: u32, destination: u32, body: u4) -> Header {
        let fields = (u64::from(user) << self.width() | u64::from(source)) << self.width();
        Header((fields | u64::from(destination)) << BODY_WIDTH | u64::from(body.value()))
    }

    pub fn destination(self, header: Header) -> u32 {
        (header.0 >> BODY_WIDTH & low_bits(self.width())) as u32
    }

    pub fn user(self, header: Header) -> u32 {
        (header.0 >> (BODY_WIDTH + 2 * self.width())) as u32
    }
}

/// The widths of a link's wires.
#[derive(Clone, Copy, Debug)]
pub struct FlitFormat {
    pub lane_width: u32,
    pub header_width: u32,
    pub data_width: u32,
}

impl FlitFormat {
    /// For a block that does not look into a header beyond its length.
    pub fn read(parameters: &mut Parameters, lanes: usize) -> Result<Self> {
        let header_width = parameters.width("HeaderWidth", 32, 4..=64, "Bits of a header")?;
        Self::with_header(parameters, lanes, header_width)
    }

    fn with_header(parameters: &mut Parameters, lanes: usize, header_width: u32) -> Result<Self> {
        let data_width = parameters.width("DataWidth", 32, 1..=64, "Payload bits of a flit")?;
        Ok(Self { lane_width: index_width(lanes), header_width, data_width })
    }

    /// The `out_*_o` ports of `count` links, which hold `flits` where the index is in `valid`.
    #[inline(always)]
    pub fn show_flits(self, probe: &mut impl Probe, valid: u64, flits: &[Flit]) {
        let count = flits.len();
        let live = members(valid).map(|link| (link, flits[link]));
        let heads = live.clone().filter(|(_, flit)| flit.head);
        probe.set("out_valid_o", count, valid);
        probe.words("out_head_o", 1, count, live.clone().map(|(link, flit)| (link, flit.head)));
        let lanes = live.clone().map(|(link, flit)| (link, flit.lane));
        probe.words("out_lane_o", self.lane_width, count, lanes);
        let headers = heads.map(|(link, flit)| (link, flit.header.0));
        probe.words("out_header_o", self.header_width, count, headers);
        probe.words(
            "out_data_o",
            self.data_width,
            count,
            live.map(|(link, flit)| (link, flit.data)),
        );
    }

    /// The `in_credit_*_o` ports of `count` links.
    #[inline(always)]
    pub fn show_credits(
        self,
        probe: &mut impl Probe,
        count: usize,
        valid: u64,
        lane: impl Fn(usize) -> u8,
    ) {
        probe.set("in_credit_valid_o", count, valid);
        let lanes = members(valid).map(|link| (link, lane(link)));
        probe.words("in_credit_lane_o", self.lane_width, count, lanes);
    }
}

/// What the two ends of a link must agree on.
#[derive(Clone, Copy, Debug)]
pub struct Protocol {
    pub addressing: Addressing,
    pub classes: usize,
    pub queues: usize,
    pub lane_flits: usize,
    pub packet_flits: u32,
    pub user_width: u32,
    pub format: FlitFormat,
}

impl Protocol {
    pub fn read(
        parameters: &mut Parameters,
        addressing: Addressing,
        queues: usize,
    ) -> Result<Self> {
        let classes = parameters.number("Classes", 1, 1..=MAX_SET, "Traffic classes")?;
        let queues = parameters.number("Queues", queues, 1..=MAX_SET, "DBBM queues of a class")?;
        let lanes = classes * queues;
        ensure!(lanes <= MAX_SET, "Classes * Queues must be at most {MAX_SET}, not {lanes}");

        let meaning = "Flits of an input buffer, shared equally among the lanes";
        let buffer_flits = parameters.number("BufferFlits", 64, 1..=MAX_BUFFER_FLITS, meaning)?;
        let lane_flits = buffer_flits / lanes;
        let (longest, meaning) = (MAX_PACKET_FLITS as usize, "Flits of the longest packet");
        let packet_flits =
            parameters.number("PacketFlits", lane_flits.clamp(1, 4), 1..=longest, meaning)?;
        ensure!(
            packet_flits <= lane_flits,
            "BufferFlits = {buffer_flits} gives each of {lanes} lanes {lane_flits} flits, \
             and a packet has {packet_flits}"
        );

        let fixed_width = BODY_WIDTH + 2 * addressing.width();
        let widest = (u64::BITS - fixed_width).min(u32::BITS) as usize;
        let user_width =
            parameters.width("UserWidth", 16, 1..=widest, "Header bits that belong to the host")?;
        let format = FlitFormat::with_header(parameters, lanes, fixed_width + user_width)?;
        let packet_flits = packet_flits as u32;
        Ok(Self { addressing, classes, queues, lane_flits, packet_flits, user_width, format })
    }

    pub fn lanes(&self) -> usize {
        self.classes * self.queues
    }
}

/// The inputs that some links bring: `in_*_i` with flits, and `out_credit_*_i` with credits.
#[derive(Clone, Debug, Default)]
pub struct LinkInputs {
    pub valid: u64,
    pub head: u64,
    pub lane: Vec<u64>,
    pub header: Vec<u64>,
    pub data: Vec<u64>,
    pub credit_valid: u64,
    pub credit_lane: Vec<u64>,
}

impl LinkInputs {
    #[inline(always)]
    pub fn pins(&mut self, pins: &mut impl Pins, format: FlitFormat, count: usize) {
        pins.set("in_valid_i", count, &mut self.valid);
        pins.set("in_head_i", count, &mut self.head);
        pins.array("in_lane_i", format.lane_width, count, &mut self.lane);
        pins.array("in_header_i", format.header_width, count, &mut self.header);
        pins.array("in_data_i", format.data_width, count, &mut self.data);
        pins.set("out_credit_valid_i", count, &mut self.credit_valid);
        pins.array("out_credit_lane_i", format.lane_width, count, &mut self.credit_lane);
    }

    /// What the wires of `link` hold, whether or not it is valid.
    pub fn flit(&self, link: usize) -> Flit {
        Flit {
            header: Header(self.header[link]),
            data: self.data[link],
            lane: self.lane[link] as u8,
            head: contains(self.head, link),
        }
    }

    pub fn flits(&self) -> impl Iterator<Item = (usize, Flit)> {
        members(self.valid).map(|link| (link, self.flit(link)))
    }

    pub fn credits(&self) -> impl Iterator<Item = (usize, u8)> {
        members(self.credit_valid).map(|link| (link, self.credit_lane[link] as u8))
    }

    /// Beside a body flit, the header wires keep what they held.
    pub fn put_flit(&mut self, link: usize, flit: Flit) {
        assign(&mut self.valid, link, true);
        assign(&mut self.head, link, flit.head);
        self.lane[link] = flit.lane.into();
        self.data[link] = flit.data;
        if flit.head {
            self.header[link] = flit.header.0;
        }
    }

    pub fn put_credit(&mut self, link: usize, lane: u8) {
        assign(&mut self.credit_valid, link, true);
        self.credit_lane[link] = lane.into();
    }
}
