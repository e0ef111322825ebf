//! Twin of `fl_shared_buffer`: a linked list of packets for each lane, in one store of slots.

use std::iter::successors;

use super::input_buffer::{BufferShape, Request};
use super::lane_reader::{LaneReader, Queues};
use super::slot_store::SlotStore;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Header, Lane};
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};

pub type SharedBuffer = LaneReader<Lists>;

/// The slots of the head flits of a lane's first and last waiting packets.
#[derive(Clone, Copy, Debug, Default)]
struct List {
    first: u16,
    last: u16,
    /// The flits that it holds, and above them whether a packet waits.
    state: u32,
}

const WAITS: u32 = 1 << 31;

impl List {
    #[inline(always)]
    fn waits(self) -> bool {
        self.state & WAITS != 0
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Packet {
    request: Request,
    next: u16,
}

#[derive(Clone, Debug)]
pub struct Lists {
    lists: Box<[List]>,
    /// By the slot of the head flit, as far as the store has used its slots.
    packets: Vec<Packet>,
    store: SlotStore,
}

impl Queues for Lists {
    const MODULE: &'static str = "fl_shared_buffer";
    const IS_SHARED: bool = true;

    fn new(shape: &BufferShape) -> Self {
        let lists = vec![List::default(); shape.lanes].into();
        Self { lists, packets: Vec::new(), store: SlotStore::default() }
    }

    #[inline(always)]
    fn first(&self, lane: Lane) -> Option<Request> {
        let list = self.lists[usize::from(lane)];
        list.waits().then(|| self.packets[usize::from(list.first)].request)
    }

    #[inline(always)]
    fn start(&mut self, lane: Lane) {
        let list = &mut self.lists[usize::from(lane)];
        self.store.start(list.first);
        list.state ^= WAITS * u32::from(list.first == list.last);
        list.first = self.packets[usize::from(list.first)].next;
    }

    #[inline(always)]
    fn read(&mut self, lane: Lane) -> (Header, u64) {
        self.lists[usize::from(lane)].state -= 1;
        let Flit { header, data, .. } = self.store.read();
        (header, data)
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) -> bool {
        let (slot, list) = (self.store.write(flit), &mut self.lists[usize::from(flit.lane)]);
        list.state += 1;
        if !flit.head {
            return false;
        }
        if self.packets.len() <= slot.into() {
            self.packets.resize(usize::from(slot) + 1, Packet::default());
        }
        self.packets[usize::from(slot)].request = request;
        let is_first = !list.waits();
        *if is_first { &mut list.first } else { &mut self.packets[usize::from(list.last)].next } =
            slot;
        (list.last, list.state) = (slot, list.state | WAITS);
        is_first
    }

    fn flits(&self, lane: usize) -> usize {
        (self.lists[lane].state & !WAITS) as usize
    }

    fn held(&self) -> usize {
        self.store.flits()
    }

    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, reader: FlitCounter, _: Lane) {
        let (slot_width, request_width) = (index_width(shape.depth), shape.request_width());
        let (lanes, width) = (shape.lanes, slot_width + request_width);
        let packet = |slot: u16| self.packets[usize::from(slot)];
        let packed = |slot| u64::from(slot) << request_width | shape.pack(packet(slot).request);
        let waiting = self.lists.iter().enumerate().filter(|(_, list)| list.waits());
        let followed = waiting.clone().flat_map(|(_, list)| {
            let slots = successors(Some(list.first), |&slot| Some(packet(slot).next));
            slots.take_while(|&slot| slot != list.last)
        });
        let nexts = followed.map(|slot| (slot.into(), packed(packet(slot).next)));

        probe.array("waiting_q", 1, self.lists.iter().map(|list| list.waits()));
        probe.words("first_q", width, lanes, waiting.clone().map(|(l, it)| (l, packed(it.first))));
        probe.words("last_slot_q", slot_width, lanes, waiting.map(|(l, list)| (l, list.last)));
        probe.words("next_q", width, shape.depth, nexts);
        scope!(probe, "u_store", self.store.registers(probe, shape, reader.is_valid()));
    }
}
