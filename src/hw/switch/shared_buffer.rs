//! Twin of `fl_shared_buffer`: a linked list of packets for each lane, in one store of slots.

use super::input_buffer::{BufferShape, Request};
use super::lane_reader::{LaneReader, Queues};
use super::packet_lists::PacketLists;
use super::slot_store::SlotStore;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Header, Lane};
use crate::hw::probe::{Probe, scope};

pub type SharedBuffer = LaneReader<Lists>;

#[derive(Clone, Debug)]
pub struct Lists {
    lanes: PacketLists<Request>,
    store: SlotStore,
}

impl Queues for Lists {
    const MODULE: &'static str = "fl_shared_buffer";
    const IS_SHARED: bool = true;

    fn new(shape: &BufferShape) -> Self {
        Self { lanes: PacketLists::new(shape.lanes), store: SlotStore::default() }
    }

    #[inline(always)]
    fn first(&self, lane: Lane) -> Option<Request> {
        self.lanes.first(lane.into())
    }

    #[inline(always)]
    fn start(&mut self, lane: Lane) {
        self.store.start(self.lanes.pop(lane.into()).0);
    }

    #[inline(always)]
    fn read(&mut self, lane: Lane) -> (Header, u64) {
        self.lanes.count_flits(lane.into(), -1);
        let Flit { header, data, .. } = self.store.read();
        (header, data)
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) -> bool {
        let slot = self.store.write(flit);
        self.lanes.count_flits(flit.lane.into(), 1);
        flit.head && self.lanes.push(flit.lane.into(), slot, request)
    }

    fn flits(&self, lane: usize) -> usize {
        self.lanes.flits(lane)
    }

    fn held(&self) -> usize {
        self.store.flits()
    }

    fn registers(
        &self,
        probe: &mut impl Probe,
        shape: &BufferShape,
        reader: FlitCounter,
        lane: Lane,
    ) {
        let popped = [reader.is_head().then_some(lane.into())];
        let (size, pack) = ((shape.depth, shape.request_width()), |it| shape.pack(it));
        scope!(probe, "u_lanes", self.lanes.registers(probe, 0..shape.lanes, &popped, size, pack));
        scope!(probe, "u_store", self.store.registers(probe, shape, reader.is_valid()));
    }
}
