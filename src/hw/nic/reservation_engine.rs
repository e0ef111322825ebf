//! Twin of `fl_reservation_engine`: reservations against the destination's credit pool (CRSP).

use anyhow::{Result, ensure};

use super::reservation_receiver::{ReceiverInputs, ReservationReceiver};
use super::reservation_sender::{ReservationSender, SenderInputs};
use crate::hw::Twin;
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{MAX_PACKET_FLITS, MAX_SET, count_width, index_width};
use crate::hw::probe::{Probe, scope};

#[cfg(test)]
mod tests;

/// What a request asks for and a grant gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The node at the other end.
    pub peer: u32,
    /// The flow's place in its sender's table.
    pub entry: u8,
    pub flits: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct ReservationShape {
    pub entries: usize,
    pub requests: u32,
    pub ageing: u32,
    pub packet_flits: u32,
    pub chunk_flits: u32,
    pub pool_flits: u32,
    pub queue_depth: usize,
    pub address_width: u32,
    pub size_width: u32,
}

impl ReservationShape {
    pub fn read(parameters: &mut Parameters) -> Result<Self> {
        let mut read =
            |name, default, legal, meaning| parameters.number(name, default, legal, meaning);
        let entries = read("Entries", 16, 1..=MAX_SET, "Flows in the sender's table")?;
        let requests = read("Requests", 2, 1..=MAX_SET, "Chunks asked for and not yet begun")?;
        let ageing = read("Ageing", 1, 0..=65_535, "Flits of size forgiven for each packet sent")?;
        let longest = MAX_PACKET_FLITS as usize;
        let packet = read("PacketFlits", 4, 1..=longest, "Flits of the longest packet")?;
        let meaning = "Flits of the largest reservation; a multiple of PacketFlits";
        let chunk = read("ChunkFlits", 16 * packet, 1..=4096, meaning)?;
        let meaning = "Flits granted and not yet consumed; at least ChunkFlits";
        let pool = read("PoolFlits", 2 * chunk, chunk..=65_536, meaning)?;
        let queue_depth = read("QueueDepth", 128, 1..=65_536, "Requests that the receiver holds")?;
        let address_width = parameters.width("AddressWidth", 6, 1..=32, "Bits of an address")?;
        let size_width = parameters.width("SizeWidth", 32, 5..=32, "Bits of a flow's size")?;

        ensure!(
            chunk % packet == 0,
            "ChunkFlits ({chunk}) must be a multiple of PacketFlits ({packet})"
        );
        ensure!(
            count_width(chunk + 1) <= size_width,
            "SizeWidth ({size_width}) must hold a size above ChunkFlits ({chunk})"
        );
        ensure!(
            count_width(ageing) <= size_width,
            "Ageing ({ageing}) must fit SizeWidth ({size_width}) bits"
        );
        Ok(Self {
            entries,
            requests: requests as u32,
            ageing: ageing as u32,
            packet_flits: packet as u32,
            chunk_flits: chunk as u32,
            pool_flits: pool as u32,
            queue_depth,
            address_width,
            size_width,
        })
    }

    pub fn entry_width(&self) -> u32 {
        index_width(self.entries)
    }

    pub fn chunk_width(&self) -> u32 {
        count_width(self.chunk_flits as usize)
    }
}

#[derive(Clone, Debug)]
pub struct ReservationEngine {
    pub shape: ReservationShape,
    pub sender: ReservationSender,
    pub receiver: ReservationReceiver,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ReservationInputs {
    pub sender: SenderInputs,
    pub receiver: ReceiverInputs,
}

impl Twin for ReservationEngine {
    const MODULE: &'static str = "fl_reservation_engine";
    type Inputs = ReservationInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let shape = ReservationShape::read(parameters)?;
        let (sender, receiver) = (ReservationSender::new(shape), ReservationReceiver::new(shape));
        Ok(Self { shape, sender, receiver })
    }

    fn pins(&self, inputs: &mut ReservationInputs, pins: &mut impl Pins) {
        inputs.sender.pins(pins, &self.shape);
        inputs.receiver.pins(pins, &self.shape);
    }

    fn registers(&self, probe: &mut impl Probe) {
        scope!(probe, "u_sender", self.sender.registers(probe));
        scope!(probe, "u_receiver", self.receiver.registers(probe));
    }

    fn tick(&mut self, inputs: &ReservationInputs, outputs: &mut impl Probe) {
        self.sender.outputs(outputs);
        self.receiver.outputs(outputs);
        self.sender.step(&inputs.sender);
        self.receiver.step(&inputs.receiver);
    }
}
