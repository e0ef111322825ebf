//! Twin of `fl_reservation_receiver`: a queue of requests, and the credit pool that answers them.

use super::reservation_engine::{Chunk, ReservationShape};
use crate::hw::common::fifo::Fifo;
use crate::hw::pins::Pins;
use crate::hw::pkg::count_width;
use crate::hw::probe::{Probe, scope};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReceiverInputs {
    pub request_valid: bool,
    pub request_source: u64,
    pub request_entry: u64,
    pub request_flits: u64,
    pub grant_ready: bool,
    pub consume: bool,
}

impl ReceiverInputs {
    pub fn pins(&mut self, pins: &mut impl Pins, shape: &ReservationShape) {
        pins.flag("request_in_valid_i", &mut self.request_valid);
        pins.word("request_in_source_i", shape.address_width, &mut self.request_source);
        pins.word("request_in_entry_i", shape.entry_width(), &mut self.request_entry);
        pins.word("request_in_flits_i", shape.chunk_width(), &mut self.request_flits);
        pins.flag("grant_out_ready_i", &mut self.grant_ready);
        pins.flag("consume_i", &mut self.consume);
    }
}

#[derive(Clone, Debug)]
pub struct ReservationReceiver {
    shape: ReservationShape,
    queue: Fifo<Chunk>,
    pool: u32,
}

impl ReservationReceiver {
    pub fn new(shape: ReservationShape) -> Self {
        Self { shape, queue: Fifo::new(shape.queue_depth), pool: shape.pool_flits }
    }

    pub fn pool(&self) -> u32 {
        self.pool
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        !self.queue.is_full()
    }

    #[inline(always)]
    pub fn grant(&self) -> Option<Chunk> {
        let oldest = *self.queue.front();
        (!self.queue.is_empty() && self.pool >= oldest.flits.into()).then_some(oldest)
    }

    /// The clock edge.
    #[inline]
    pub fn step(&mut self, inputs: &ReceiverInputs) {
        let granted = inputs.grant_ready && self.grant().is_some();
        if inputs.request_valid && self.has_room() {
            self.queue.push(Chunk {
                peer: inputs.request_source as u32,
                entry: inputs.request_entry as u8,
                flits: inputs.request_flits as u16,
            });
        }
        if granted {
            self.pool -= u32::from(self.queue.pop().flits);
        }
        self.pool += u32::from(inputs.consume);
    }

    pub fn outputs(&self, probe: &mut impl Probe) {
        let (shape, valid, oldest) = (&self.shape, self.grant().is_some(), self.queue.front());
        probe.flag("request_in_ready_o", self.has_room());
        probe.flag("grant_out_valid_o", valid);
        probe.value_if("grant_out_destination_o", shape.address_width, valid, oldest.peer);
        probe.value_if("grant_out_entry_o", shape.entry_width(), valid, oldest.entry);
        probe.value_if("grant_out_flits_o", shape.chunk_width(), valid, oldest.flits);
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe) {
        let entry_shift = self.shape.chunk_width();
        let peer_shift = entry_shift + self.shape.entry_width();
        let pack = |&Chunk { peer, entry, flits }: &Chunk| {
            u64::from(peer) << peer_shift | u64::from(entry) << entry_shift | u64::from(flits)
        };
        probe.value("pool_q", count_width(self.shape.pool_flits as usize), self.pool);
        scope!(
            probe,
            "u_queue",
            self.queue.registers(probe, peer_shift + self.shape.address_width, pack)
        );
    }
}
