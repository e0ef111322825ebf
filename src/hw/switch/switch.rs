//! Twin of `fl_switch`: an input-queued, virtual cut-through switch.
//!
//! A clock edge is [`Switch::advance`], which depends on the switch's state alone, and then a call
//! for each flit and credit that was on an input.

use anyhow::{Result, ensure};

use super::allocator::{Allocator, Bidders};
use super::credit_turns::CreditTurns;
use super::crossbar::Crossbar;
use super::exchange_buffer::ExchangeBuffer;
use super::input_buffer::{BufferShape, InputBuffer};
use super::lane_buffer::LaneBuffer;
use super::route::Route;
use crate::hw::Twin;
use crate::hw::common::generator::Generator;
use crate::hw::flit::{Addressing, Flit, LinkInputs, Protocol};
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{MAX_SET, Queuing, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, members};

/// Told of all that the switch will have on its outputs in the next cycle.
pub trait Wires {
    fn flit(&mut self, output: usize, flit: Flit);
    fn credit(&mut self, input: usize, lane: u8);
}

impl Wires for () {
    fn flit(&mut self, _: usize, _: Flit) {}
    fn credit(&mut self, _: usize, _: u8) {}
}

/// All inputs have one kind of buffer, so that the kind is looked at once and not for each port.
#[derive(Clone, Debug)]
enum Buffers {
    Lanes(Box<[LaneBuffer]>),
    Exchange(Box<[ExchangeBuffer]>),
}

macro_rules! with_buffers {
    ($all:expr, $buffers:ident => $body:expr) => {
        match $all {
            Buffers::Lanes($buffers) => $body,
            Buffers::Exchange($buffers) => $body,
        }
    };
}

#[derive(Clone, Debug)]
pub struct Switch {
    buffers: Buffers,
    /// The inputs with a packet that has not started, and those with one that is leaving.
    waiting: u64,
    reading: u64,
    route: Route,
    turns: CreditTurns,
    allocator: Allocator,
    /// For a wavefront; the seed comes from the straps.
    dice: Generator,
    seed: u32,
    pub crossbar: Crossbar,
    pub ports: usize,
    pub protocol: Protocol,
}

/// The inputs of a switch, bidding for its outputs.
struct Round<'a, B, W> {
    buffers: &'a mut [B],
    crossbar: &'a mut Crossbar,
    turns: &'a mut CreditTurns,
    dice: (&'a mut Generator, u32),
    wires: &'a mut W,
    waiting: u64,
    reading: u64,
    /// The inputs that have been granted so far.
    starters: u64,
}

impl<B: InputBuffer, W: Wires> Round<'_, B, W> {
    #[inline(always)]
    fn cross(&mut self) {
        self.crossbar.valid = self.crossbar.crossing;
        for output in members(self.crossbar.crossing) {
            let input = usize::from(self.crossbar.source[output]);
            let buffer = &mut self.buffers[input];
            let flit = buffer.read();
            let more = buffer.reader().is_valid();
            self.crossbar.cross(output, flit, more);
            assign(&mut self.reading, input, more);
            self.wires.flit(output, flit);
            if more {
                self.wires.credit(input, flit.lane);
            }
        }
    }
}

impl<B: InputBuffer, W: Wires> Bidders for Round<'_, B, W> {
    #[inline(always)]
    fn inputs(&self) -> u64 {
        self.waiting & !self.reading
    }

    #[inline(always)]
    fn request(&self, input: usize) -> u64 {
        self.buffers[input].request(self.crossbar.ready(self.turns.barred_lanes(input)))
    }

    #[inline(always)]
    fn grant(&mut self, input: usize, output: usize) {
        let buffer = &mut self.buffers[input];
        buffer.start(output, self.crossbar.ready(self.turns.barred_lanes(input)));
        self.crossbar.connect(input, output);
        assign(&mut self.waiting, input, buffer.has_waiting());
        self.reading |= bit(input);
        self.wires.credit(input, buffer.lane());
        self.starters |= bit(input);
        self.turns.started(self.buffers, (input, output), self.waiting, self.starters);
    }

    fn rest(&mut self) -> bool {
        let (dice, seed) = &mut self.dice;
        dice.draw(*seed).is_multiple_of(8)
    }
}

impl Switch {
    /// Takes the parameters that do not depend on the topology.
    pub fn with_ports(
        parameters: &mut Parameters,
        addressing: Addressing,
        up_ports: usize,
    ) -> Result<Self> {
        let ports = addressing.radix as usize + up_ports;
        let queuing = parameters.choice("Queuing", Queuing::OneQueue, "Input buffer")?;
        let queues = if queuing == Queuing::Dbbm { 4 } else { 1 };
        let protocol = Protocol::read(parameters, addressing, queues)?;
        ensure!(
            protocol.queues == 1 || queuing == Queuing::Dbbm,
            "Queues must be 1 for {queuing}: only dbbm has a choice"
        );
        ensure!(
            protocol.classes == 1 || queuing != Queuing::Exchange,
            "Classes must be 1 for exchange: its buffer has one lane"
        );

        ExchangeBuffer::read_limits(parameters)?;
        let shape = Self::shape(ports, &protocol);
        let buffers = match queuing {
            Queuing::OneQueue | Queuing::Dbbm => {
                Buffers::Lanes(vec![LaneBuffer::new(shape, parameters)?; ports].into())
            }
            Queuing::Exchange => {
                Buffers::Exchange(vec![ExchangeBuffer::new(shape, parameters)?; ports].into())
            }
        };
        Ok(Self {
            buffers,
            waiting: 0,
            reading: 0,
            route: Route::new(addressing, up_ports, 0, 0),
            dice: Generator::default(),
            seed: 0,
            turns: CreditTurns::new(ports, shape.lanes),
            allocator: Allocator::read(parameters, "Allocator", ports, shape.lanes == 1)?,
            crossbar: Crossbar::new(ports, &protocol),
            ports,
            protocol,
        })
    }

    pub fn strap(&mut self, stage: u32, home: u32) {
        let addressing = self.protocol.addressing;
        self.route = Route::new(addressing, self.ports - addressing.radix as usize, stage, home);
        self.seed = home << index_width(addressing.stages as usize) | stage;
    }

    /// Whether `advance` would change nothing.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.waiting | self.reading | self.crossbar.valid == 0
    }

    #[inline(always)]
    pub fn advance(&mut self, wires: &mut impl Wires) {
        let Self { waiting, reading, .. } = *self;
        (self.waiting, self.reading) = with_buffers!(&mut self.buffers, buffers => {
            let (crossbar, turns) = (&mut self.crossbar, &mut self.turns);
            let dice = (&mut self.dice, self.seed);
            let mut round = Round { buffers, crossbar, turns, dice, wires, waiting, reading, starters: 0 };
            round.cross();
            round.turns.decide(round.buffers, waiting, round.crossbar);
            self.allocator.allocate(&mut round);
            (round.waiting, round.reading)
        });
    }

    #[inline(always)]
    pub fn receive(&mut self, input: usize, flit: Flit) {
        let port = self.route.port(flit.header);
        with_buffers!(&mut self.buffers, buffers => buffers[input].write(flit, port));
        self.waiting |= u64::from(flit.head) << input;
    }

    /// The flits stored for one lane of an input.
    pub fn flits(&self, input: usize, lane: usize) -> usize {
        with_buffers!(&self.buffers, buffers => buffers[input].flits(lane))
    }

    #[inline(always)]
    pub fn outputs(&self, probe: &mut impl Probe) {
        let format = self.protocol.format;
        let lane = |input: usize| with_buffers!(&self.buffers, buffers => buffers[input].lane());
        format.show_credits(probe, self.ports, self.reading, lane);
        format.show_flits(probe, self.crossbar.valid, &self.crossbar.flits);
    }

    fn shape(ports: usize, protocol: &Protocol) -> BufferShape {
        let Protocol { lane_flits, format, .. } = *protocol;
        BufferShape { ports, lanes: protocol.lanes(), lane_flits, format }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SwitchInputs {
    pub stage: u64,
    pub home: u64,
    pub links: LinkInputs,
}

impl Twin for Switch {
    const MODULE: &'static str = "fl_switch";
    type Inputs = SwitchInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let ports = parameters.number("Ports", 8, 1..=MAX_SET, "Inputs, and outputs")?;
        let stages = Addressing::read_stages(parameters)?;
        let (half, meaning) = (ports / 2, "Ports that face up; at most half of Ports");
        let up_ports =
            parameters.number("UpPorts", if stages > 1 { half } else { 0 }, 0..=half, meaning)?;
        let addressing = Addressing::new(ports - up_ports, stages)?;
        Self::with_ports(parameters, addressing, up_ports)
    }

    #[inline(always)]
    fn pins(&self, inputs: &mut SwitchInputs, pins: &mut impl Pins) {
        let addressing = self.protocol.addressing;
        pins.word("stage_i", index_width(addressing.stages as usize), &mut inputs.stage);
        pins.word("home_i", addressing.width(), &mut inputs.home);
        inputs.links.pins(pins, self.protocol.format, self.ports);
    }

    #[inline(always)]
    fn registers(&self, probe: &mut impl Probe) {
        let shape = Self::shape(self.ports, &self.protocol);
        let branch = match self.buffers {
            Buffers::Lanes(_) => "g_lanes",
            Buffers::Exchange(_) => "g_exchange",
        };
        let mut holding = 0;
        with_buffers!(&self.buffers, buffers => for (i, buffer) in buffers.iter().enumerate() {
            scope!(probe, "g_input[{i}].u_buffer.{branch}.u_buffer", buffer.registers(probe, &shape, false));
            holding |= u64::from(buffer.reader().has_more()) << i;
        });
        scope!(probe, "g_lanes.u_turns", self.turns.registers(probe));
        if matches!(self.allocator, Allocator::Wavefront(_)) {
            scope!(probe, "g_dither.u_dice", self.dice.registers(probe));
        }
        scope!(probe, "u_allocator", self.allocator.registers(probe));
        scope!(probe, "u_crossbar", self.crossbar.registers(probe, shape.format, holding));
    }

    fn tick(&mut self, inputs: &SwitchInputs, outputs: &mut impl Probe) {
        self.outputs(outputs);
        self.strap(inputs.stage as u32, inputs.home as u32);
        if !self.is_idle() {
            self.advance(&mut ());
        }
        inputs.links.flits().for_each(|(input, flit)| self.receive(input, flit));
        inputs.links.credits().for_each(|(output, lane)| self.crossbar.credit(output, lane));
    }
}
