//! Twin of `fl_lane_buffer`: one first-in, first-out queue for each lane.

use anyhow::Result;

use super::input_buffer::{BufferShape, InputBuffer, Ready, Request};
use crate::hw::common::arbiter::Arbitrate;
use crate::hw::common::fifo::Fifo;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::common::rr_arbiter::RrArbiter;
use crate::hw::flit::{Flit, Header};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, members};

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    header: Header,
    data: u64,
}

#[derive(Clone, Debug)]
struct Lane {
    flits: Fifo<Slot>,
    packets: Fifo<Request>,
}

#[derive(Clone, Debug)]
pub struct LaneBuffer {
    lanes: Box<[Lane]>,
    /// The lanes with a packet that has not started.
    waiting: u64,
    turn: RrArbiter,
    reader: FlitCounter,
    lane: u8,
}

impl LaneBuffer {
    #[inline(always)]
    fn request_of(&self, lane: usize, ready: Ready<'_>) -> u64 {
        bit(self.lanes[lane].packets.front().port.into()) & ready.ports(lane)
    }

    /// The payload and header RAMs, in which the lanes lie one after the other.
    #[inline(always)]
    fn storage(&self, probe: &mut impl Probe, shape: &BufferShape) {
        let BufferShape { lanes, lane_flits, format, .. } = *shape;
        probe.begin_words("data_q", format.data_width, lanes * lane_flits);
        for (l, lane) in self.lanes.iter().enumerate() {
            for (slot, flit) in lane.flits.slots_from(0) {
                probe.word(l * lane_flits + slot, flit.data);
            }
        }

        probe.begin_words("header_q", format.header_width, lanes * lane_flits);
        for (l, Lane { flits, .. }) in self.lanes.iter().enumerate() {
            let in_mid_packet = usize::from(self.lane) == l && !self.reader.is_head();
            let mut head = if in_mid_packet { self.reader.due() } else { 0 };
            while head < flits.len() {
                let header = flits.at(head).header;
                probe.word(l * lane_flits + flits.slot(head), header.0);
                head += header.flits() as usize;
            }
        }
    }
}

impl InputBuffer for LaneBuffer {
    const MODULE: &'static str = "fl_lane_buffer";
    const HAS_LANES: bool = true;

    fn new(shape: BufferShape, _: &mut Parameters) -> Result<Self> {
        let lane =
            Lane { flits: Fifo::new(shape.lane_flits), packets: Fifo::new(shape.lane_flits) };
        Ok(Self {
            lanes: vec![lane; shape.lanes].into(),
            waiting: 0,
            turn: RrArbiter::new(shape.lanes),
            reader: FlitCounter::default(),
            lane: 0,
        })
    }

    #[inline(always)]
    fn reader(&self) -> FlitCounter {
        self.reader
    }

    #[inline(always)]
    fn lane(&self) -> u8 {
        self.lane
    }

    #[inline(always)]
    fn read(&mut self) -> Flit {
        let Slot { header, data } = *self.lanes[usize::from(self.lane)].flits.pop();
        Flit { header, data, lane: self.lane, head: self.reader.advance() }
    }

    #[inline(always)]
    fn has_waiting(&self) -> bool {
        self.waiting != 0
    }

    #[inline(always)]
    fn request(&self, ready: Ready<'_>) -> u64 {
        if self.lanes.len() == 1 {
            return self.request_of(0, ready);
        }
        members(self.waiting).fold(0, |ports, lane| ports | self.request_of(lane, ready))
    }

    #[inline(always)]
    fn start(&mut self, port: usize, ready: Ready<'_>) {
        let lane = if self.lanes.len() == 1 {
            0
        } else {
            let asks = |lane| (self.request_of(lane, ready) >> port & 1) << lane;
            let asking = members(self.waiting).fold(0, |lanes, lane| lanes | asks(lane));
            self.turn.grant(asking)
        };
        let packets = &mut self.lanes[lane].packets;
        self.reader.start(packets.pop().body);
        self.lane = lane as u8;
        assign(&mut self.waiting, lane, !packets.is_empty());
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, port: u8) {
        let lane = &mut self.lanes[usize::from(flit.lane)];
        lane.flits.push(Slot { header: flit.header, data: flit.data });
        if flit.head {
            lane.packets.push(Request { port, body: flit.header.body() });
            self.waiting |= bit(flit.lane.into());
        }
    }

    fn flits(&self, lane: usize) -> usize {
        self.lanes[lane].flits.len()
    }

    #[inline(always)]
    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, discarding: bool) {
        let BufferShape { ports, lanes, lane_flits, format } = *shape;
        let (slots, reading) = (lanes * lane_flits, self.reader.is_valid());
        let queues = self.lanes.iter().enumerate().map(|(l, lane)| (l * lane_flits, &lane.flits));
        let write_slots = queues.clone().map(|(first, flits)| first + flits.slot(flits.len()));
        let read_slots = queues.map(|(first, flits)| first + flits.slot(0));
        self.storage(probe, shape);
        probe.array("write_slot_q", index_width(slots), write_slots);
        probe.array("read_slot_q", index_width(slots), read_slots);
        probe.value_if("lane_q", format.lane_width, reading, self.lane);
        probe.value_if("discard_q", 1, reading, discarding);

        for (l, lane) in self.lanes.iter().enumerate() {
            scope!(
                probe,
                "g_lane[{l}].u_packets",
                lane.packets.window_registers(probe, 2, Request::width(ports), Request::pack)
            );
        }
        if lanes > 1 {
            scope!(probe, "g_lanes.u_turn", self.turn.registers(probe));
        }
        scope!(probe, "u_reader", self.reader.registers(probe));
    }
}
