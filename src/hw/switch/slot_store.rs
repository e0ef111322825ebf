//! Twin of `fl_slot_store`: flit storage in which each packet is a linked list of slots.

use crate::hw::common::fifo::Fifo;
use crate::hw::flit::{Flit, FlitFormat, Header};
use crate::hw::pkg::{count_width, index_width};
use crate::hw::probe::{Probe, scope};

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    header: Header,
    data: u64,
    link: Option<u16>,
    held: bool,
    head: bool,
}

#[derive(Clone, Debug)]
pub struct SlotStore {
    slots: Box<[Slot]>,
    free: Fifo<u16>,
    fresh: u32,
    last_slot: u16,
    read_slot: u16,
}

impl SlotStore {
    pub fn new(depth: usize) -> Self {
        let slots = vec![Slot::default(); depth].into();
        Self { slots, free: Fifo::new(depth), fresh: 0, last_slot: 0, read_slot: 0 }
    }

    pub fn flits(&self) -> usize {
        self.fresh as usize - self.free.len()
    }

    /// Stores `flit` and returns its slot.
    #[inline(always)]
    pub fn write(&mut self, flit: Flit) -> u16 {
        let slot = if (self.fresh as usize) < self.slots.len() {
            self.fresh += 1;
            (self.fresh - 1) as u16
        } else {
            *self.free.pop()
        };
        let Flit { header, data, head, .. } = flit;
        self.slots[usize::from(slot)] = Slot { header, data, link: None, held: true, head };
        if !head {
            self.slots[usize::from(self.last_slot)].link = Some(slot);
        }
        self.last_slot = slot;
        slot
    }

    pub fn start(&mut self, head_slot: u16) {
        self.read_slot = head_slot;
    }

    #[inline(always)]
    pub fn read(&mut self) -> Flit {
        let slot = &mut self.slots[usize::from(self.read_slot)];
        slot.held = false;
        self.free.push(self.read_slot);
        self.read_slot = slot.link.unwrap_or_default();
        Flit { header: slot.header, data: slot.data, lane: 0, head: slot.head }
    }

    pub fn registers(&self, probe: &mut impl Probe, format: FlitFormat, reading: bool) {
        let (depth, slot_width) = (self.slots.len(), index_width(self.slots.len()));
        let held = self.slots.iter().enumerate().filter(|(_, slot)| slot.held);
        let heads = held.clone().filter(|(_, slot)| slot.head);
        let links = held.clone().filter_map(|(at, slot)| Some((at, slot.link?)));
        probe.words("data_q", format.data_width, depth, held.map(|(at, slot)| (at, slot.data)));
        let headers = heads.map(|(at, slot)| (at, slot.header.0));
        probe.words("header_q", format.header_width, depth, headers);
        probe.words("link_q", slot_width, depth, links);
        probe.value("last_slot_q", slot_width, self.last_slot);
        probe.value_if("read_slot_q", slot_width, reading, self.read_slot);
        probe.value("fresh_q", count_width(depth), self.fresh);
        scope!(probe, "u_free", self.free.registers(probe, slot_width, |&slot| slot));
    }
}
