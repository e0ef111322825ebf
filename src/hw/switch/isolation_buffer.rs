//! Twin of `fl_isolation_buffer`: an input buffer that sets congested flows aside.
//!
//! In a clock edge, `examine` comes before the calls of [`InputBuffer`], `rearrange` between its
//! `start` and its `write`, and `look_ahead` after that.

use super::input_buffer::{BufferShape, Head, InputBuffer, Request, Ways};
use super::lane_picker::LanePicker;
use super::lane_reader::reader_registers;
use super::output_stops::OutputStops;
use super::packet_lists::PacketLists;
use super::recn_cam::{Allocation, Move};
use super::round::{Event, Wires};
use super::set_aside::{SetAside, Thresholds};
use super::slot_store::SlotStore;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Lane};
use crate::hw::keys::{Keys, Notice};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::members;

#[derive(Clone, Copy, Debug, Default)]
struct Packet {
    key: u32,
    request: Request,
}

#[derive(Clone, Debug)]
pub struct IsolationBuffer {
    keys: Keys,
    /// Those of the lines, then those of the lanes.
    queues: PacketLists<Packet>,
    lanes: usize,
    packets: u32,
    store: SlotStore,
    set_aside: SetAside,
    /// The packets that may ask in this cycle, each with its queue in place of a lane.
    heads: Vec<Head>,
    picker: LanePicker,
    reader: FlitCounter,
    leaving: Head,
    /// The queue whose head has just moved.
    moved: Option<usize>,
    /// The queue of a line, or the cold one, whose head starts in this cycle, and that head's key.
    starting: Option<(usize, u32)>,
    has_new_cold_head: bool,
}

impl IsolationBuffer {
    pub fn new(shape: BufferShape, keys: Keys, thresholds: Thresholds) -> Self {
        let queues = usize::from(keys.lines) + shape.lanes;
        Self {
            keys,
            queues: PacketLists::new(queues),
            lanes: shape.lanes,
            packets: 0,
            store: SlotStore::default(),
            set_aside: SetAside::new(keys, shape.depth, thresholds),
            heads: Vec::new(),
            picker: LanePicker::new(shape.ports, queues),
            reader: FlitCounter::default(),
            leaving: Head::default(),
            moved: None,
            starting: None,
            has_new_cold_head: false,
        }
    }

    /// The number of the cold queue, and so of the queue of lane 0.
    #[inline(always)]
    fn cold(&self) -> usize {
        self.keys.lines.into()
    }

    #[inline(always)]
    pub fn examine(&mut self, stops: &OutputStops) {
        self.heads.clear();
        let (cold, lines) = (self.cold(), members(self.set_aside.cam.occupied()));
        for line in [None].into_iter().chain(lines.map(Some)) {
            let queue = line.unwrap_or(cold);
            if let Some(Packet { key, request }) = self.queues.first(queue)
                && self.set_aside.examine(line, key.into(), request.port, stops)
            {
                self.heads.push(Head::new(queue as Lane, request));
            }
        }
        for queue in cold + 1..cold + self.lanes {
            let head = |Packet { request, .. }| Head::new(queue as Lane, request);
            self.heads.extend(self.queues.first(queue).map(head));
        }
    }

    /// Gives a packet that has just come to head the cold queue its verdict.
    #[inline(always)]
    pub fn look_ahead(&mut self, stops: &OutputStops) {
        if std::mem::take(&mut self.has_new_cold_head)
            && let Some(Packet { key, request }) = self.queues.first(self.cold())
        {
            self.set_aside.look_ahead(key.into(), request.port, stops);
        }
    }

    /// Says whether it must be called again, even if no packet waits.
    #[inline(always)]
    pub fn rearrange(&mut self, input: usize, stops: &OutputStops, wires: &mut impl Wires) -> bool {
        let ((movement, outcome), cold) = (self.set_aside.step(), self.cold());
        let moving = movement.map(|Move { from, to }| {
            let (slot, packet) = self.queues.pop(from.unwrap_or(cold));
            self.queues.push(to, slot, packet);
            (from.unwrap_or(cold), packet.key)
        });
        self.moved = moving.map(|(queue, _)| queue);
        for (queue, key) in self.starting.take().into_iter().chain(moving) {
            let line = (queue < cold).then_some(queue);
            let follower = line.and_then(|line| self.queues.first(line));
            self.set_aside.follow_on(line, follower.is_some_and(|it| it.key == key));
            self.has_new_cold_head |= line.is_none();
        }
        self.look_ahead(stops);
        match outcome.allocation {
            Some(Allocation::Refused) => wires.event(Event::Refused),
            Some(Allocation::New(_)) => wires.event(Event::Allocated),
            Some(Allocation::Existing(_)) | None => {}
        }
        members(outcome.released).for_each(|_| wires.event(Event::Released));
        if let Some(message) = self.set_aside.cam.message() {
            wires.notice(input, self.keys.pack(message));
            wires.event(if message.stop { Event::Stopped } else { Event::Restarted });
        }
        !self.set_aside.is_idle()
    }

    pub fn notice(&self) -> Notice {
        self.set_aside.cam.message().map_or(0, |message| self.keys.pack(message))
    }
}

impl InputBuffer for IsolationBuffer {
    #[inline(always)]
    fn reader(&self) -> FlitCounter {
        self.reader
    }

    #[inline(always)]
    fn leaving(&self) -> Head {
        Head { lane: self.leaving.request.onward, ..self.leaving }
    }

    #[inline(always)]
    fn read(&mut self) -> Flit {
        let lane = self.leaving.request.onward;
        self.queues.count_flits(self.cold() + usize::from(lane), -1);
        let head = self.reader.advance();
        self.picker.read(self.leaving.lane, head, !self.reader.is_valid() && self.has_waiting());
        Flit { lane, head, ..self.store.read() }
    }

    #[inline(always)]
    fn has_waiting(&self) -> bool {
        self.packets > 0
    }

    #[inline(always)]
    fn heads(&self) -> &[Head] {
        &self.heads
    }

    #[inline(always)]
    fn bid(&mut self, ways: impl Ways, free: u64) -> u64 {
        free & self.picker.bid(&self.heads, ways)
    }

    #[inline(always)]
    fn start(&mut self, port: usize, ways: impl Ways) {
        self.leaving = self.heads[self.picker.choose(&self.heads, port, ways)];
        let (queue, cold) = (usize::from(self.leaving.lane), self.cold());
        self.reader.start(self.leaving.request.body);
        let (slot, packet) = self.queues.pop(queue);
        self.store.start(slot);
        self.packets -= 1;
        if queue <= cold {
            self.set_aside.start((queue < cold).then_some(queue));
            self.starting = Some((queue, packet.key));
        }
    }

    /// Also takes this switch's turn off a route, which in the RTL the router does.
    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) {
        let (keys, queue) = (self.keys, self.cold() + usize::from(flit.lane));
        let key = keys.of(flit.header);
        let header = keys.with_key(flit.header, key >> keys.turn_width);
        let slot = self.store.write(Flit { header, ..flit });
        self.queues.count_flits(queue, 1);
        if flit.head {
            let is_first = self.queues.push(queue, slot, Packet { key: key as u32, request });
            self.packets += 1;
            if flit.lane == 0 {
                self.set_aside.arrive();
                self.has_new_cold_head = is_first;
            }
        }
    }

    fn flits(&self, lane: usize) -> usize {
        self.queues.flits(self.cold() + lane)
    }

    fn held(&self) -> usize {
        self.store.flits()
    }

    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, discarding: bool) {
        let (cold, queues) = (self.cold(), self.cold() + self.lanes);
        let size = (shape.depth, u32::from(self.keys.width) + shape.request_width());
        let pack = |it: Packet| u64::from(it.key) << shape.request_width() | shape.pack(it.request);
        let popped = [self.reader.is_head().then_some(self.leaving.lane.into()), self.moved];
        scope!(probe, "u_set_aside", self.set_aside.registers(probe));
        scope!(probe, "u_lanes", self.queues.registers(probe, cold..queues, &popped, size, pack));
        scope!(probe, "u_lines", self.queues.registers(probe, 0..cold, &popped, size, pack));
        reader_registers(probe, (self.reader, discarding), &self.picker, self.leaving.lane, queues);
        scope!(probe, "u_store", self.store.registers(probe, shape, self.reader.is_valid()));
    }
}
