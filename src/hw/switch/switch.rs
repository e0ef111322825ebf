//! Twin of `fl_switch`: an input-queued, virtual cut-through switch.
//!
//! A clock edge is [`Switch::advance`], which depends on the switch's state alone, and then a call
//! for each flit, credit and notice that was on an input, the flits before the notices.

use anyhow::Result;

use super::allocator::Allocator;
use super::credit_turns::CreditTurns;
use super::crossbar::Crossbar;
use super::detours::{Detours, Limits};
use super::exchange_buffer::ExchangeBuffer;
use super::feedback::Feedback;
use super::input_buffer::{BufferShape, InputBuffer, Request, StandAlone};
use super::isolation_buffer::IsolationBuffer;
use super::lane_buffer::LaneBuffer;
use super::output_stops::OutputStops;
use super::priorities::Priorities;
use super::round::{Event, Outputs, Round, Wires};
use super::route::Straps;
use super::router::Router;
use super::set_aside::Thresholds;
use super::shared_buffer::SharedBuffer;
use super::telemetry::Telemetry;
use super::time_to_wait::TimeToWait;
use crate::hw::Twin;
use crate::hw::addressing::Addressing;
use crate::hw::common::generator::Generator;
use crate::hw::common::pfc::Pfc;
use crate::hw::flit::{Flit, Lane, LinkInputs};
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{BufferKind, Queuing, Routing, SALT_WIDTH, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::protocol::Protocol;
use crate::hw::set::{assign, contains, members};
use crate::hw::tag::BUDGET_WIDTH;

/// All inputs have one kind of buffer, so that the kind is looked at once and not for each port.
#[derive(Clone, Debug)]
enum Buffers {
    Partitioned(Box<[LaneBuffer]>),
    Shared(Box<[SharedBuffer]>),
    Exchange(Box<[ExchangeBuffer]>),
    Isolating(Box<[IsolationBuffer]>),
}

macro_rules! with_buffers {
    ($all:expr, $buffers:ident => $body:expr) => {
        match $all {
            Buffers::Partitioned($buffers) => $body,
            Buffers::Shared($buffers) => $body,
            Buffers::Exchange($buffers) => $body,
            Buffers::Isolating($buffers) => $body,
        }
    };
}

impl Buffers {
    fn new(protocol: &Protocol, parameters: &mut Parameters) -> Result<Self> {
        fn all<B: StandAlone>(shape: BufferShape, given: &mut Parameters) -> Result<Box<[B]>> {
            Ok(vec![B::new(shape, given)?; shape.ports].into())
        }

        ExchangeBuffer::read_limits(parameters)?;
        let (shape, thresholds) = (shape(protocol), Thresholds::read(parameters, protocol)?);
        if let Some(keys) = protocol.keys {
            let buffer = IsolationBuffer::new(shape, keys, thresholds);
            return Ok(Self::Isolating(vec![buffer; shape.ports].into()));
        }
        match (protocol.queuing, protocol.allotment.kind) {
            (Queuing::Exchange, _) => all(shape, parameters).map(Self::Exchange),
            (_, BufferKind::Partitioned) => all(shape, parameters).map(Self::Partitioned),
            (_, BufferKind::Shared) => all(shape, parameters).map(Self::Shared),
        }
    }
}

fn shape(protocol: &Protocol) -> BufferShape {
    let Protocol { addressing, queuing, allotment, mut format, .. } = *protocol;
    let ports = addressing.ports();
    let route_width = index_width(ports) + u32::from(queuing.follows_port()) * format.lane_width;
    let deadline_width = if protocol.transport.speculates() { BUDGET_WIDTH } else { 0 };
    let (lanes, depth) = (allotment.lanes, allotment.flits());
    format.header_width += format.trail.map_or(0, |_| index_width(depth));
    BufferShape { ports, lanes, depth, route_width, deadline_width, format }
}

#[derive(Clone, Debug)]
pub struct Switch {
    buffers: Buffers,
    /// The inputs with a packet that has not started, and those with one that is leaving.
    waiting: u64,
    reading: u64,
    /// The inputs whose isolation is not at rest.
    isolating: u64,
    pub router: Router,
    pub outputs: Outputs,
    pfc: Option<Box<Pfc>>,
    allocator: Allocator,
    /// For a wavefront; the seed comes from the straps.
    dice: Generator,
    seed: u32,
    pub ports: usize,
    pub protocol: Protocol,
}

impl Switch {
    /// Takes the parameters that do not depend on the topology.
    pub fn in_tree(parameters: &mut Parameters, addressing: Addressing) -> Result<Self> {
        let protocol = Protocol::read(parameters, addressing)?;
        let (ports, lanes) = (addressing.ports(), protocol.lanes());
        let buffers = Buffers::new(&protocol, parameters)?;
        let feedback = Feedback::read(parameters, &protocol)?;
        let pfc = Pfc::read(parameters, &protocol, ports)?;
        let has_one_head = lanes == 1 && protocol.keys.is_none();
        let allocator = Allocator::read(parameters, "Allocator", ports, has_one_head)?;
        let limits = Limits::read(parameters, addressing.stages)?;
        let adapts = protocol.routing == Routing::Adaptive && addressing.up_ports > 0;
        let Protocol { transport, .. } = protocol;
        let ranks = transport.reserves() || transport.paces();
        let mut switch = Self {
            buffers,
            waiting: 0,
            reading: 0,
            isolating: 0,
            router: Router::new(&protocol, Straps::default()),
            outputs: Outputs {
                crossbar: Crossbar::new(ports, protocol.allotment),
                turns: CreditTurns::new(ports, lanes, has_one_head),
                detours: adapts.then(|| Box::new(Detours::new(limits, addressing, lanes))),
                stops: None,
                feedback,
                priorities: ranks.then(|| Box::new(Priorities::new(&protocol))),
                time_to_wait: transport.speculates().then(|| Box::new(TimeToWait::new(&protocol))),
            },
            pfc,
            allocator,
            dice: Generator::default(),
            seed: 0,
            ports,
            protocol,
        };
        switch.strap(Straps::default());
        Ok(switch)
    }

    /// Only in the state after reset.
    pub fn strap(&mut self, straps: Straps) {
        self.router = Router::new(&self.protocol, straps);
        self.seed = self.router.position();
        self.outputs.detours.iter_mut().for_each(|detours| detours.strap(straps.stage));
        self.outputs.feedback.iter_mut().for_each(|feedback| feedback.strap(&self.router));
        let stops = |keys| Box::new(OutputStops::new(keys, self.protocol.addressing, straps));
        self.outputs.stops = self.protocol.keys.map(stops);
    }

    /// Whether `advance` would change nothing.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.waiting | self.reading | self.isolating | self.outputs.crossbar.valid == 0
            && self.is_settled()
            && self.pfc.as_ref().is_none_or(|pfc| pfc.is_idle())
    }

    /// Whether the routing has seen every credit that came back.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.outputs.detours.as_ref().is_none_or(|detours| detours.is_settled())
    }

    #[inline(always)]
    pub fn telemetry(&mut self) -> Option<&mut Telemetry> {
        self.outputs.feedback.as_mut()?.telemetry_mut()
    }

    /// The lane of the flit that an input is reading.
    #[inline(always)]
    fn freed_lane(buffers: &Buffers, input: usize) -> Lane {
        with_buffers!(buffers, all => all[input].leaving().lane)
    }

    #[inline(always)]
    pub fn advance(&mut self, wires: &mut impl Wires) {
        if let Some(pfc) = &mut self.pfc {
            pfc.speak(|input, lane, pauses| {
                wires.credit(input, lane);
                wires.event(if pauses { Event::Paused } else { Event::Resumed });
            });
            for input in members(self.reading) {
                pfc.free(input, Self::freed_lane(&self.buffers, input));
            }
        }
        let (waiting, reading, outputs) = (self.waiting, self.reading, &mut self.outputs);
        outputs.detours.iter_mut().for_each(|detours| detours.look(&outputs.crossbar.credits));
        if let (Buffers::Isolating(buffers), Some(stops)) = (&mut self.buffers, &outputs.stops) {
            members(waiting).for_each(|input| buffers[input].examine(stops));
        }
        (self.waiting, self.reading) = with_buffers!(&mut self.buffers, buffers => {
            let dice = (&mut self.dice, self.seed);
            let repays = self.pfc.is_none();
            let mut round = Round { buffers, outputs, dice, wires, repays, waiting, reading };
            round.cross();
            let takes_turns = round.outputs.turns.are_taken();
            if takes_turns {
                round.claim();
            }
            self.allocator.allocate(&mut round);
            if takes_turns {
                round.outputs.turns.settle();
            }
            if waiting != 0 {
                round.age();
            }
            (round.waiting, round.reading)
        });
        self.outputs.detours.iter_mut().for_each(|detours| detours.settle());
        self.outputs.feedback.iter_mut().for_each(|feedback| feedback.backlog.settle());
        if let (Buffers::Isolating(buffers), Some(stops)) = (&mut self.buffers, &self.outputs.stops)
        {
            for input in members(waiting | self.isolating) {
                assign(&mut self.isolating, input, buffers[input].rearrange(input, stops, wires));
            }
        }
    }

    #[inline(always)]
    pub fn receive(&mut self, input: usize, mut flit: Flit) {
        let mut request = Request::default();
        if flit.head {
            request = self.router.request(input, flit);
            if let Some(time) = &self.outputs.time_to_wait {
                request.deadline = time.store(&mut flit.header);
            }
            if let Some(feedback) = &mut self.outputs.feedback {
                feedback.arrive(input, request.port, &mut flit.header);
            }
        }
        with_buffers!(&mut self.buffers, buffers => buffers[input].write(flit, request));
        if let (Buffers::Isolating(buffers), Some(stops)) = (&mut self.buffers, &self.outputs.stops)
        {
            buffers[input].look_ahead(stops);
        }
        self.waiting |= u64::from(flit.head) << input;
        self.pfc.iter_mut().for_each(|pfc| pfc.arrive(input, flit.lane));
    }

    /// The flits stored for one lane of an input.
    pub fn flits(&self, input: usize, lane: usize) -> usize {
        with_buffers!(&self.buffers, buffers => buffers[input].flits(lane))
    }

    /// The flits stored for all lanes of an input.
    pub fn held(&self, input: usize) -> usize {
        with_buffers!(&self.buffers, buffers => buffers[input].held())
    }

    #[inline(always)]
    pub fn outputs(&self, probe: &mut impl Probe) {
        let (format, crossbar) = (self.protocol.format, &self.outputs.crossbar);
        let lane = |input| Self::freed_lane(&self.buffers, input);
        match &self.pfc {
            Some(pfc) => pfc.link_outputs(probe, format),
            None => format.show_credits(probe, self.ports, self.reading, lane),
        }
        format.show_flits(probe, crossbar.valid, &crossbar.flits);
        let trails = self.outputs.feedback.iter().flat_map(|it| it.telemetry());
        let trails = trails.flat_map(|it| members(crossbar.heads()).map(|o| (o, it.leaving[o])));
        format.show_trails(probe, self.ports, trails);
        match &self.buffers {
            Buffers::Isolating(all) => {
                probe.array("in_notice_o", format.notice_width, all.iter().map(|it| it.notice()));
            }
            _ => probe.array("in_notice_o", 1, std::iter::repeat_n(false, self.ports)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SwitchInputs {
    pub stage: u64,
    pub home: u64,
    pub salt: u64,
    pub links: LinkInputs,
}

impl SwitchInputs {
    pub fn straps(&self) -> Straps {
        Straps { stage: self.stage as u32, home: self.home as u32, salt: self.salt as u16 }
    }

    pub fn strap(&mut self, Straps { stage, home, salt }: Straps) {
        (self.stage, self.home, self.salt) = (stage.into(), home.into(), salt.into());
    }
}

impl Twin for Switch {
    const MODULE: &'static str = "fl_switch";
    type Inputs = SwitchInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let addressing = Addressing::read_by_ports(parameters)?;
        Self::in_tree(parameters, addressing)
    }

    #[inline(always)]
    fn pins(&self, inputs: &mut SwitchInputs, pins: &mut impl Pins) {
        let addressing = self.protocol.addressing;
        pins.word("stage_i", index_width(addressing.stages as usize), &mut inputs.stage);
        pins.word("home_i", addressing.width(), &mut inputs.home);
        pins.word("salt_i", SALT_WIDTH, &mut inputs.salt);
        inputs.links.pins(pins, self.protocol.format, self.ports);
        inputs.links.trail_pins(pins, self.protocol.format, self.ports);
    }

    #[inline(always)]
    fn registers(&self, probe: &mut impl Probe) {
        let Outputs { crossbar, turns, detours, stops, feedback, priorities, time_to_wait } =
            &self.outputs;
        let dropping = time_to_wait.as_ref().map_or(0, |time| time.dropping);
        let shape = shape(&self.protocol);
        let branch = match self.buffers {
            Buffers::Partitioned(_) => "g_lanes.g_partitioned",
            Buffers::Shared(_) => "g_lanes.g_shared",
            Buffers::Exchange(_) => "g_exchange",
            Buffers::Isolating(_) => "g_isolation",
        };
        let mut holding = 0;
        with_buffers!(&self.buffers, buffers => for (i, buffer) in buffers.iter().enumerate() {
            let is_dropped = contains(dropping, i);
            scope!(probe, "g_input[{i}].u_buffer", {
                scope!(probe, "{branch}.u_buffer", buffer.registers(probe, &shape, is_dropped));
                if let Some(time) = time_to_wait {
                    scope!(probe, "g_lanes.g_expiry", time.expiry_registers(probe, buffer.heads()));
                }
            });
            if let Some(pfc) = &self.pfc {
                scope!(probe, "g_input[{i}].g_pfc.u_pfc", pfc.registers(probe, &self.protocol, i));
            }
            holding |= u64::from(buffer.reader().has_more()) << i;
        });
        self.router.registers(probe);
        if let Some(detours) = detours {
            scope!(probe, "g_adaptive.u_detours", detours.registers(probe));
        }
        if let Some(stops) = stops {
            scope!(probe, "g_isolation.u_stops", stops.registers(probe));
        }
        if let Some(feedback) = feedback {
            let heads = crossbar.heads();
            scope!(probe, "g_feedback.u_feedback", feedback.registers(probe, shape.depth, heads));
        }
        if let Some(time) = time_to_wait {
            scope!(probe, "g_speculation.u_time", time.registers(probe));
        }
        if let Some(priorities) = priorities {
            scope!(probe, "g_priorities.u_priorities", priorities.registers(probe, holding));
        }
        scope!(probe, "g_lanes.u_turns", turns.registers(probe));
        if matches!(self.allocator, Allocator::Wavefront(_)) {
            scope!(probe, "g_dither.u_dice", self.dice.registers(probe));
        }
        scope!(probe, "u_allocator", self.allocator.registers(probe));
        let (format, holding) = (self.protocol.format, holding & !dropping);
        let lane =
            |i: usize| self.outputs.onward(with_buffers!(&self.buffers, it => it[i].leaving()));
        scope!(probe, "u_crossbar", crossbar.registers(probe, format, holding, lane));
    }

    fn tick(&mut self, inputs: &SwitchInputs, outputs: &mut impl Probe) {
        self.outputs(outputs);
        if inputs.straps() != self.router.route.straps {
            self.strap(inputs.straps());
        }
        if !self.is_idle() {
            self.advance(&mut ());
        }
        if let Some((format, telemetry)) = self.protocol.format.trail.zip(self.telemetry()) {
            telemetry.cycle += 1;
            for input in members(inputs.links.valid) {
                telemetry.arriving[input] = inputs.links.trail(input, format);
            }
        }
        inputs.links.flits().for_each(|(input, flit)| self.receive(input, flit));
        inputs.links.credits().for_each(|(output, lane)| self.outputs.credit(output, lane));
        inputs.links.notices().for_each(|(output, notice)| self.outputs.notice(output, notice));
    }
}
