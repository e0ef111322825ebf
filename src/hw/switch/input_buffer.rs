//! Twin of `fl_input_buffer`: what every input buffer offers the switch.

use anyhow::Result;
use arbitrary_int::u4;

use crate::hw::Twin;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{BODY_WIDTH, Flit, FlitFormat, Header, MAX_BUFFER_FLITS};
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{MAX_SET, index_width};
use crate::hw::probe::Probe;
use crate::hw::set::bit;

/// The sizes of a buffer, which its owner keeps so that the buffer stays small.
#[derive(Clone, Copy, Debug)]
pub struct BufferShape {
    pub ports: usize,
    pub lanes: usize,
    pub lane_flits: usize,
    pub format: FlitFormat,
}

/// Where a packet may go in this cycle.
#[derive(Clone, Copy, Debug)]
pub struct Ready<'a> {
    /// For each lane, the ports with credit for a packet.
    pub room: &'a [u64],
    pub free_ports: u64,
    /// The lanes that must wait, wherever they want to go.
    pub barred_lanes: u64,
}

impl Ready<'_> {
    /// The ports at which `lane` has credit, whether or not they are free.
    #[inline(always)]
    pub fn credited(self, lane: usize) -> u64 {
        self.room[lane] & (self.barred_lanes >> lane & 1).wrapping_sub(1)
    }
}

/// What allocation needs to know of a waiting packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub port: u8,
    pub body: u4,
}

impl Request {
    pub fn width(ports: usize) -> u32 {
        index_width(ports) + BODY_WIDTH
    }

    pub fn pack(&self) -> u64 {
        u64::from(self.port) << BODY_WIDTH | u64::from(self.body.value())
    }
}

/// A clock edge is these calls in this order: `read`, `request`, `start`, `write`.
pub trait InputBuffer: Clone + 'static {
    const MODULE: &'static str;
    const HAS_LANES: bool;

    /// Takes the parameters that are particular to this kind of buffer.
    fn new(shape: BufferShape, parameters: &mut Parameters) -> Result<Self>;

    /// The packet that is leaving.
    fn reader(&self) -> FlitCounter;

    /// The lane of the packet that is leaving.
    fn lane(&self) -> u8;

    /// Takes this cycle's flit of the packet that is leaving.
    fn read(&mut self) -> Flit;

    fn has_waiting(&self) -> bool;

    /// The port of a lane's next packet, ready or not.
    fn wanted_port(&self, lane: usize) -> Option<usize>;

    /// The ports that waiting packets ask for. Only for a buffer that no packet is leaving.
    fn request(&self, ready: Ready<'_>) -> u64;

    /// Starts the packet that asked for `port`.
    fn start(&mut self, port: usize, ready: Ready<'_>);

    /// `port` has a meaning beside a head flit only.
    fn write(&mut self, flit: Flit, port: u8);

    fn flits(&self, lane: usize) -> usize;

    /// `discarding` is whether the packet that is leaving was granted with `discard_i`.
    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, discarding: bool);
}

/// A buffer as a top level.
#[derive(Clone, Debug)]
pub struct BufferBlock<B> {
    pub shape: BufferShape,
    pub buffer: B,
    discarding: bool,
}

#[derive(Debug, Default)]
pub struct BufferInputs {
    pub valid: bool,
    pub head: bool,
    pub lane: u64,
    pub port: u64,
    pub header: u64,
    pub data: u64,
    pub room: Vec<u64>,
    pub free: u64,
    pub gnt: u64,
    pub discard: bool,
}

impl BufferInputs {
    fn ready(&self) -> Ready<'_> {
        Ready { room: &self.room, free_ports: self.free, barred_lanes: 0 }
    }
}

impl<B: InputBuffer> BufferBlock<B> {
    /// `req_o`, which depends on no other inputs than `room_i` and `free_i`.
    pub fn request(&self, inputs: &BufferInputs) -> u64 {
        let asks = self.buffer.has_waiting() && !self.buffer.reader().has_more();
        if asks { self.buffer.request(inputs.ready()) } else { 0 }
    }
}

impl<B: InputBuffer> Twin for BufferBlock<B> {
    const MODULE: &'static str = B::MODULE;
    type Inputs = BufferInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let ports = parameters.number("Ports", 4, 1..=MAX_SET, "Outputs of the switch")?;
        let lanes =
            if B::HAS_LANES { parameters.number("Lanes", 1, 1..=MAX_SET, "Queues")? } else { 1 };
        let deepest = MAX_BUFFER_FLITS / lanes;
        let lane_flits = parameters.number("Depth", 16, 1..=deepest, "Flits of a queue")?;
        let format = FlitFormat::read(parameters, lanes)?;
        let shape = BufferShape { ports, lanes, lane_flits, format };
        Ok(Self { shape, buffer: B::new(shape, parameters)?, discarding: false })
    }

    fn pins(&self, inputs: &mut BufferInputs, pins: &mut impl Pins) {
        let BufferShape { ports, lanes, format, .. } = self.shape;
        pins.flag("in_valid_i", &mut inputs.valid);
        pins.flag("in_head_i", &mut inputs.head);
        if B::HAS_LANES {
            pins.word("in_lane_i", format.lane_width, &mut inputs.lane);
        }
        pins.word("in_port_i", index_width(ports), &mut inputs.port);
        pins.word("in_header_i", format.header_width, &mut inputs.header);
        pins.word("in_data_i", format.data_width, &mut inputs.data);
        pins.array("room_i", ports as u32, lanes, &mut inputs.room);
        pins.set("free_i", ports, &mut inputs.free);
        pins.set("gnt_i", ports, &mut inputs.gnt);
        pins.flag("discard_i", &mut inputs.discard);
    }

    fn registers(&self, probe: &mut impl Probe) {
        self.buffer.registers(probe, &self.shape, self.discarding);
    }

    fn tick(&mut self, inputs: &BufferInputs, outputs: &mut impl Probe) {
        let BufferShape { ports, lanes, format, .. } = self.shape;
        if B::HAS_LANES {
            let wanted = (0..lanes).map(|lane| self.buffer.wanted_port(lane).map_or(0, bit));
            outputs.array("want_o", ports as u32, wanted);
        }
        outputs.set("req_o", ports, self.request(inputs));

        let reading = self.buffer.reader().is_valid();
        let flit = if reading { self.buffer.read() } else { Flit::default() };
        outputs.flag("out_valid_o", reading && !self.discarding);
        outputs.flag("out_head_o", flit.head);
        if B::HAS_LANES {
            outputs.value_if("out_lane_o", format.lane_width, reading, flit.lane);
        }
        outputs.value_if("out_header_o", format.header_width, flit.head, flit.header.0);
        outputs.value_if("out_data_o", format.data_width, reading, flit.data);
        outputs.flag("credit_valid_o", reading);

        if inputs.gnt != 0 {
            self.buffer.start(inputs.gnt.trailing_zeros() as usize, inputs.ready());
            self.discarding = inputs.discard;
        }
        if B::HAS_LANES {
            outputs.set("start_o", lanes, u64::from(inputs.gnt != 0) << self.buffer.lane());
        }
        let next = self.buffer.reader();
        outputs.value_if("hold_o", 1, next.is_valid(), next.has_more());

        if inputs.valid {
            let (header, lane) = (Header(inputs.header), inputs.lane as u8);
            let flit = Flit { header, data: inputs.data, lane, head: inputs.head };
            self.buffer.write(flit, inputs.port as u8);
        }
    }
}
