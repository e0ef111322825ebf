//! Twin of `fl_reservation_sender`: flows that reserve each chunk before they send it.

use arbitrary_int::u4;

use super::reservation_engine::{Chunk, ReservationShape};
use super::smallest_first::SmallestFirst;
use crate::hw::flit::BODY_WIDTH;
use crate::hw::pins::Pins;
use crate::hw::pkg::{count_width, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{bit, members};

#[derive(Clone, Copy, Debug, Default)]
struct Flow {
    destination: u32,
    /// Flits not yet sent.
    left: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GrantedPacket {
    pub destination: u32,
    pub entry: u8,
    pub body: u4,
    pub ends_flow: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SenderInputs {
    pub post_valid: bool,
    pub post_destination: u64,
    pub post_flits: u64,
    pub request_ready: bool,
    pub grant_valid: bool,
    pub grant_entry: u64,
    pub send_ready: bool,
}

impl SenderInputs {
    pub fn pins(&mut self, pins: &mut impl Pins, shape: &ReservationShape) {
        pins.flag("post_valid_i", &mut self.post_valid);
        pins.word("post_destination_i", shape.address_width, &mut self.post_destination);
        pins.word("post_flits_i", shape.size_width, &mut self.post_flits);
        pins.flag("request_out_ready_i", &mut self.request_ready);
        pins.flag("grant_in_valid_i", &mut self.grant_valid);
        pins.word("grant_in_entry_i", shape.entry_width(), &mut self.grant_entry);
        pins.flag("send_ready_i", &mut self.send_ready);
    }
}

#[derive(Clone, Debug)]
pub struct ReservationSender {
    shape: ReservationShape,
    pub order: SmallestFirst,
    flows: Box<[Flow]>,
    new: u64,
    requested: u64,
    granted: u64,
    sending: Option<usize>,
    /// The entry whose request is on offer.
    offered: Option<usize>,
    /// Already sent, of the sending chunk.
    packets: u32,
}

impl ReservationSender {
    pub fn new(shape: ReservationShape) -> Self {
        Self {
            shape,
            order: SmallestFirst::new(shape.entries, shape.size_width, shape.ageing),
            flows: vec![Flow::default(); shape.entries].into(),
            new: 0,
            requested: 0,
            granted: 0,
            sending: None,
            offered: None,
            packets: 0,
        }
    }

    #[inline(always)]
    fn live(&self) -> u64 {
        self.new | self.requested | self.granted | self.sending.map_or(0, bit)
    }

    #[inline(always)]
    fn outstanding(&self) -> u32 {
        (self.requested | self.granted).count_ones()
    }

    #[inline(always)]
    pub fn free_entry(&self) -> Option<usize> {
        Some(self.live().trailing_ones() as usize).filter(|&entry| entry < self.shape.entries)
    }

    /// The entries whose request has left and has no answer yet.
    pub fn awaiting_grant(&self) -> u64 {
        self.requested & !self.offered.map_or(0, bit)
    }

    #[inline(always)]
    pub fn request(&self) -> Option<Chunk> {
        let entry = self.offered?;
        let Flow { destination, left } = self.flows[entry];
        let flits = left.min(self.shape.chunk_flits) as u16;
        Some(Chunk { peer: destination, entry: entry as u8, flits })
    }

    #[inline(always)]
    pub fn packet(&self) -> Option<GrantedPacket> {
        let entry = self.sending?;
        let Flow { destination, left } = self.flows[entry];
        let flits = left.min(self.shape.packet_flits);
        let body = u4::extract_u32(flits - 1, 0);
        Some(GrantedPacket { destination, entry: entry as u8, body, ends_flow: flits == left })
    }

    /// The clock edge. The order of its parts keeps an entry from changing state twice.
    #[inline]
    pub fn step(&mut self, inputs: &SenderInputs) {
        let posted = self.free_entry().filter(|_| inputs.post_valid);
        if let Some(entry) = posted {
            let (destination, left) = (inputs.post_destination as u32, inputs.post_flits as u32);
            self.order.admit(entry, left, self.live());
            self.flows[entry] = Flow { destination, left };
        }

        if inputs.request_ready {
            self.offered = None;
        }
        if self.offered.is_none() && self.new != 0 && self.outstanding() < self.shape.requests {
            self.offered = self.order.best(self.new);
            let picked = self.offered.map_or(0, bit);
            self.new &= !picked;
            self.requested |= picked;
        }

        if let Some(entry) = self.sending.filter(|_| inputs.send_ready) {
            self.send(entry);
        }
        if self.sending.is_none() {
            self.sending = self.order.best(self.granted);
            self.granted &= !self.sending.map_or(0, bit);
        }

        if inputs.grant_valid {
            let answered = bit(inputs.grant_entry as usize);
            self.requested &= !answered;
            self.granted |= answered;
        }
        self.new |= posted.map_or(0, bit);
    }

    #[inline(always)]
    fn send(&mut self, entry: usize) {
        let left = &mut self.flows[entry].left;
        *left = left.saturating_sub(self.shape.packet_flits);
        self.order.round();
        self.packets += 1;
        if *left == 0 || self.packets * self.shape.packet_flits == self.shape.chunk_flits {
            self.new |= u64::from(*left != 0) << entry;
            (self.sending, self.packets) = (None, 0);
        }
    }

    pub fn outputs(&self, probe: &mut impl Probe) {
        let shape = &self.shape;
        let (entry_width, address_width) = (shape.entry_width(), shape.address_width);
        let free = self.free_entry();
        probe.flag("post_ready_o", free.is_some());
        probe.value_if("post_entry_o", entry_width, free.is_some(), free.unwrap_or(0));

        let (valid, request) = (self.offered.is_some(), self.request().unwrap_or_default());
        probe.flag("request_out_valid_o", valid);
        probe.value_if("request_out_destination_o", address_width, valid, request.peer);
        probe.value_if("request_out_entry_o", entry_width, valid, request.entry);
        probe.value_if("request_out_flits_o", shape.chunk_width(), valid, request.flits);
        probe.flag("grant_in_ready_o", true);

        let (valid, packet) = (self.sending.is_some(), self.packet().unwrap_or_default());
        probe.flag("send_valid_o", valid);
        probe.value_if("send_destination_o", address_width, valid, packet.destination);
        probe.value_if("send_entry_o", entry_width, valid, packet.entry);
        probe.value_if("send_body_o", BODY_WIDTH, valid, packet.body);
        probe.value_if("send_last_o", 1, valid, packet.ends_flow);
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe) {
        let (shape, entries) = (&self.shape, self.shape.entries);
        probe.set("new_q", entries, self.new);
        probe.set("requested_q", entries, self.requested);
        probe.set("granted_q", entries, self.granted);
        probe.set("sending_q", entries, self.sending.map_or(0, bit));

        let live = members(self.live());
        let destinations = live.clone().map(|entry| (entry, self.flows[entry].destination));
        let lefts = live.map(|entry| (entry, self.flows[entry].left));
        probe.words("destination_q", shape.address_width, entries, destinations);
        probe.words("left_q", shape.size_width, entries, lefts);

        probe.value("outstanding_q", count_width(shape.requests as usize), self.outstanding());
        probe.flag("request_valid_q", self.offered.is_some());
        for (name, entry) in [("request_entry_q", self.offered), ("send_entry_q", self.sending)] {
            probe.value_if(name, shape.entry_width(), entry.is_some(), entry.unwrap_or(0));
        }
        let chunk_packets = shape.chunk_flits / shape.packet_flits;
        probe.value("packets_q", index_width(chunk_packets as usize), self.packets);
        scope!(probe, "u_order", self.order.registers(probe, self.live()));
    }
}
