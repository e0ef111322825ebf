//! Twin of `fl_lane_reader`: what makes an input buffer of any storage with a queue for each lane.

use anyhow::Result;

use super::input_buffer::{BufferShape, Head, InputBuffer, Request, StandAlone, Ways};
use super::lane_picker::LanePicker;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{Flit, Header, Lane};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::index_width;
use crate::hw::probe::{Probe, scope};

/// The storage of a buffer with lanes.
pub trait Queues: Clone + 'static {
    const MODULE: &'static str;
    const IS_SHARED: bool;

    fn new(shape: &BufferShape) -> Self;

    /// The oldest packet that has not started.
    fn first(&self, lane: Lane) -> Option<Request>;

    /// Starts that packet.
    fn start(&mut self, lane: Lane);

    /// The next flit of the packet that started last.
    fn read(&mut self, lane: Lane) -> (Header, u64);

    /// Says whether the flit is the head of its lane's only waiting packet.
    fn write(&mut self, flit: Flit, request: Request) -> bool;

    fn flits(&self, lane: usize) -> usize;

    /// Of all lanes.
    fn held(&self) -> usize;

    /// `reader` counts out a packet of `lane`, if it is valid.
    fn registers(
        &self,
        probe: &mut impl Probe,
        shape: &BufferShape,
        reader: FlitCounter,
        lane: Lane,
    );
}

#[derive(Clone, Debug)]
pub struct LaneReader<Q> {
    queues: Q,
    /// The first packet of each lane that has one, in no order.
    heads: Vec<Head>,
    has_one_lane: bool,
    reader: FlitCounter,
    leaving: Head,
    picker: LanePicker,
}

impl<Q: Queues> StandAlone for LaneReader<Q> {
    const MODULE: &'static str = Q::MODULE;
    const HAS_LANES: bool = true;
    const IS_SHARED: bool = Q::IS_SHARED;

    fn new(shape: BufferShape, _: &mut Parameters) -> Result<Self> {
        Ok(Self {
            queues: Q::new(&shape),
            heads: Vec::new(),
            has_one_lane: shape.lanes == 1,
            reader: FlitCounter::default(),
            leaving: Head::default(),
            picker: LanePicker::new(shape.ports, shape.lanes),
        })
    }

    fn request(&self, ways: impl Ways, free: u64) -> u64 {
        free & self.picker.request(&self.heads, ways)
    }

    fn pick(&self, port: usize, ways: impl Ways) -> Head {
        self.heads[self.picker.pick(&self.heads, port, ways)]
    }
}

impl<Q: Queues> InputBuffer for LaneReader<Q> {
    #[inline(always)]
    fn reader(&self) -> FlitCounter {
        self.reader
    }

    #[inline(always)]
    fn leaving(&self) -> Head {
        self.leaving
    }

    #[inline(always)]
    fn read(&mut self) -> Flit {
        let (header, data) = self.queues.read(self.leaving.lane);
        let head = self.reader.advance();
        if !self.has_one_lane {
            let bid_follows = !self.reader.is_valid() && self.has_waiting();
            self.picker.read(self.leaving.lane, head, bid_follows);
        }
        Flit { header, data, lane: self.leaving.request.onward, head }
    }

    #[inline(always)]
    fn has_waiting(&self) -> bool {
        !self.heads.is_empty()
    }

    #[inline(always)]
    fn heads(&self) -> &[Head] {
        &self.heads
    }

    #[inline(always)]
    fn bid(&mut self, ways: impl Ways, free: u64) -> u64 {
        free & if self.has_one_lane {
            ways(self.heads[0])
        } else {
            self.picker.bid(&self.heads, ways)
        }
    }

    #[inline(always)]
    fn start(&mut self, port: usize, ways: impl Ways) {
        let place = if self.has_one_lane { 0 } else { self.picker.choose(&self.heads, port, ways) };
        let Head { lane, request, .. } = self.heads[place];
        self.leaving = self.heads[place];
        self.reader.start(request.body);
        self.queues.start(lane);
        match self.queues.first(lane) {
            Some(next) => self.heads[place] = Head::new(lane, next),
            None => _ = self.heads.swap_remove(place),
        }
    }

    #[inline(always)]
    fn age(&mut self, has_expired: impl Fn(Head) -> bool) {
        let started = self.reader.is_head().then_some(self.leaving.lane);
        for head in self.heads.iter_mut().filter(|head| Some(head.lane) != started) {
            head.has_expired = has_expired(*head);
        }
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) {
        if self.queues.write(flit, request) {
            self.heads.push(Head::new(flit.lane, request));
        }
    }

    fn flits(&self, lane: usize) -> usize {
        self.queues.flits(lane)
    }

    fn held(&self) -> usize {
        self.queues.held()
    }

    #[inline(always)]
    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, discarding: bool) {
        let lane = self.leaving.lane;
        self.queues.registers(probe, shape, self.reader, lane);
        reader_registers(probe, (self.reader, discarding), &self.picker, lane, shape.lanes);
    }
}

/// Those of the instance `u_reader`, while `reader` counts out a packet of one of `lanes`.
#[inline(always)]
pub fn reader_registers(
    probe: &mut impl Probe,
    (reader, discarding): (FlitCounter, bool),
    picker: &LanePicker,
    lane: Lane,
    lanes: usize,
) {
    scope!(probe, "u_reader", {
        probe.value_if("discard_q", 1, reader.is_valid(), discarding);
        if lanes > 1 {
            scope!(probe, "g_lanes", {
                probe.value_if("lane_q", index_width(lanes), reader.is_valid(), lane);
                scope!(probe, "u_picker", picker.registers(probe, lanes));
            });
        }
        scope!(probe, "u_flits", reader.registers(probe));
    });
}
