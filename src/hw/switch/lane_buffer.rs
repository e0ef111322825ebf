//! Twin of `fl_lane_buffer`: one first-in, first-out queue for each lane.

use super::input_buffer::{BufferShape, Request};
use super::lane_reader::{LaneReader, Queues};
use crate::hw::common::fifo::Fifo;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Header, Lane};
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};

pub type LaneBuffer = LaneReader<Partitions>;

#[derive(Clone, Debug)]
struct Partition {
    flits: Fifo<(Header, u64)>,
    packets: Fifo<Request>,
}

/// By lane.
#[derive(Clone, Debug)]
pub struct Partitions(Box<[Partition]>);

impl Queues for Partitions {
    const MODULE: &'static str = "fl_lane_buffer";
    const IS_SHARED: bool = false;

    fn new(shape: &BufferShape) -> Self {
        let depth = shape.depth / shape.lanes;
        Self(
            vec![Partition { flits: Fifo::new(depth), packets: Fifo::new(depth) }; shape.lanes]
                .into(),
        )
    }

    #[inline(always)]
    fn first(&self, lane: Lane) -> Option<Request> {
        let packets = &self.0[usize::from(lane)].packets;
        (!packets.is_empty()).then_some(*packets.front())
    }

    #[inline(always)]
    fn start(&mut self, lane: Lane) {
        self.0[usize::from(lane)].packets.pop();
    }

    #[inline(always)]
    fn read(&mut self, lane: Lane) -> (Header, u64) {
        *self.0[usize::from(lane)].flits.pop()
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) -> bool {
        let Partition { flits, packets } = &mut self.0[usize::from(flit.lane)];
        flits.push((flit.header, flit.data));
        if flit.head {
            packets.push(request);
        }
        flit.head && packets.len() == 1
    }

    fn flits(&self, lane: usize) -> usize {
        self.0[lane].flits.len()
    }

    fn held(&self) -> usize {
        self.0.iter().map(|partition| partition.flits.len()).sum()
    }

    /// The lanes lie one after the other in the payload and header RAMs.
    #[inline(always)]
    fn registers(
        &self,
        probe: &mut impl Probe,
        shape: &BufferShape,
        reader: FlitCounter,
        lane: Lane,
    ) {
        let (slots, format) = (shape.depth, shape.format);
        let queues = self.0.iter().enumerate().map(|(l, it)| (l * it.flits.depth(), &it.flits));
        probe.begin_words("data_q", format.data_width, slots);
        for (first, flits) in queues.clone() {
            flits.slots_from(0).for_each(|(slot, &(_, data))| probe.word(first + slot, data));
        }

        probe.begin_words("header_q", format.header_width, slots);
        for (l, (first, flits)) in queues.clone().enumerate() {
            let in_mid_packet = usize::from(lane) == l && !reader.is_head();
            let mut head = if in_mid_packet { reader.due() } else { 0 };
            while head < flits.len() {
                let (header, _) = *flits.at(head);
                probe.word(first + flits.slot(head), header.0);
                head += header.flits() as usize;
            }
        }

        let write_slots = queues.clone().map(|(first, flits)| first + flits.slot(flits.len()));
        let read_slots = queues.map(|(first, flits)| first + flits.slot(0));
        probe.array("write_slot_q", index_width(slots), write_slots);
        probe.array("read_slot_q", index_width(slots), read_slots);
        for (l, Partition { packets, .. }) in self.0.iter().enumerate() {
            scope!(
                probe,
                "g_lane[{l}].u_packets",
                packets.window_registers(probe, 2, shape.request_width(), |it| shape.pack(*it))
            );
        }
    }
}
