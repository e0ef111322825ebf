//! Twin of `fl_lane_buffer`: one first-in, first-out queue for each lane.

use anyhow::Result;

use super::input_buffer::{BufferShape, InputBuffer, Ready, Request};
use super::lane_picker::LanePicker;
use crate::hw::common::fifo::Fifo;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Header};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, contains, members};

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
    picker: LanePicker,
    reader: FlitCounter,
    lane: u8,
}

impl LaneBuffer {
    /// The port of a waiting lane's next packet, as a set.
    #[inline(always)]
    fn want(&self, lane: usize) -> u64 {
        bit(self.lanes[lane].packets.front().port.into())
    }

    /// The waiting lanes whose next packet wants one of their `ports`.
    #[inline(always)]
    fn lanes_wanting(&self, ports: impl Fn(usize) -> u64) -> u64 {
        let wants = |lane| u64::from(self.want(lane) & ports(lane) != 0) << lane;
        members(self.waiting).map(wants).sum()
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
            picker: LanePicker::new(shape.lanes),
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
    fn wanted_port(&self, lane: usize) -> Option<usize> {
        contains(self.waiting, lane).then_some(self.lanes[lane].packets.front().port.into())
    }

    #[inline(always)]
    fn request(&self, ready: Ready<'_>) -> u64 {
        let asks = |lane| self.want(lane) & ready.credited(lane) & ready.free_ports;
        if self.lanes.len() == 1 {
            return asks(0);
        }
        let may_ask = self.picker.may_ask(|| self.lanes_wanting(|lane| ready.credited(lane)));
        members(self.waiting & may_ask).fold(0, |ports, lane| ports | asks(lane))
    }

    #[inline(always)]
    fn start(&mut self, port: usize, ready: Ready<'_>) {
        let lane = if self.lanes.len() == 1 {
            0
        } else {
            let credited = self.lanes_wanting(|lane| ready.credited(lane));
            self.picker.choose(credited, self.lanes_wanting(|_| bit(port)))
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
            scope!(probe, "g_lanes.u_picker", self.picker.registers(probe));
        }
        scope!(probe, "u_reader", self.reader.registers(probe));
    }
}
