//! Twin of `fl_exchange_buffer`: a queue in which a packet may overtake blocked ones ahead of it.

use anyhow::Result;

use super::input_buffer::{BufferShape, Head, InputBuffer, Request, StandAlone, Ways};
use super::slot_store::SlotStore;
use crate::hw::common::fifo::Fifo;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::Flit;
use crate::hw::parameters::Parameters;
use crate::hw::pkg::{count_width, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::bit;

#[derive(Clone, Copy, Debug, Default)]
struct Packet {
    slot: u16,
    request: Request,
    overtaken: u8,
}

#[derive(Clone, Debug)]
pub struct ExchangeBuffer {
    packets: Fifo<Packet>,
    store: SlotStore,
    reader: FlitCounter,
    window: u8,
    max_overtakes: u8,
}

impl ExchangeBuffer {
    /// Takes `Window` and `MaxOvertakes`.
    pub fn read_limits(parameters: &mut Parameters) -> Result<(u8, u8)> {
        let meaning = "Packets that may leave: 2 is consecutive exchange, 3 non-consecutive";
        let window = parameters.number("Window", 2, 1..=8, meaning)?;
        let meaning = "Times that a packet may be overtaken in an exchange buffer";
        Ok((window as u8, parameters.number("MaxOvertakes", 4, 1..=255, meaning)? as u8))
    }

    /// The position and the way of the oldest packet in the window that has a way among `ports`,
    /// and may pass those ahead.
    #[inline(always)]
    fn chosen(&self, ways: impl Ways, ports: u64) -> Option<(usize, u64)> {
        for position in 0..self.packets.len().min(self.window.into()) {
            let packet = self.packets.at(position);
            let way = ways(Head::new(0, packet.request)) & ports;
            if way != 0 {
                return Some((position, way));
            }
            if packet.overtaken == self.max_overtakes {
                break;
            }
        }
        None
    }
}

impl StandAlone for ExchangeBuffer {
    const MODULE: &'static str = "fl_exchange_buffer";
    const HAS_LANES: bool = false;
    const IS_SHARED: bool = false;

    fn new(shape: BufferShape, parameters: &mut Parameters) -> Result<Self> {
        let (window, max_overtakes) = Self::read_limits(parameters)?;
        Ok(Self {
            packets: Fifo::new(shape.depth),
            store: SlotStore::default(),
            reader: FlitCounter::default(),
            window,
            max_overtakes,
        })
    }

    #[inline(always)]
    fn request(&self, ways: impl Ways, free: u64) -> u64 {
        self.chosen(ways, free).map_or(0, |(_, way)| way)
    }
}

impl InputBuffer for ExchangeBuffer {
    fn reader(&self) -> FlitCounter {
        self.reader
    }

    fn leaving(&self) -> Head {
        Head::default()
    }

    #[inline(always)]
    fn read(&mut self) -> Flit {
        self.reader.advance();
        self.store.read()
    }

    fn has_waiting(&self) -> bool {
        !self.packets.is_empty()
    }

    fn heads(&self) -> &[Head] {
        &[]
    }

    #[inline(always)]
    fn bid(&mut self, ways: impl Ways, free: u64) -> u64 {
        self.request(ways, free)
    }

    #[inline(always)]
    fn start(&mut self, port: usize, ways: impl Ways) {
        let (position, _) = self.chosen(ways, bit(port)).expect("the port was requested");
        (0..position).for_each(|ahead| self.packets.at_mut(ahead).overtaken += 1);
        let packet = self.packets.take(position);
        self.store.start(packet.slot);
        self.reader.start(packet.request.body);
    }

    #[inline(always)]
    fn write(&mut self, flit: Flit, request: Request) {
        let slot = self.store.write(flit);
        if flit.head {
            self.packets.push(Packet { slot, request, overtaken: 0 });
        }
    }

    fn flits(&self, _: usize) -> usize {
        self.store.flits()
    }

    fn held(&self) -> usize {
        self.store.flits()
    }

    fn registers(&self, probe: &mut impl Probe, shape: &BufferShape, discarding: bool) {
        let (window, reading) = (usize::from(self.window), self.reader.is_valid());
        let overtaken = (0..window)
            .map(|at| if at < self.packets.len() { self.packets.at(at).overtaken } else { 0 });
        probe.array("overtaken_q", count_width(self.max_overtakes.into()), overtaken);
        probe.value_if("discard_q", 1, reading, discarding);

        let request_width = shape.request_width();
        let width = index_width(shape.depth) + request_width;
        let pack =
            |packet: &Packet| u64::from(packet.slot) << request_width | shape.pack(packet.request);
        scope!(probe, "u_packets", self.packets.window_registers(probe, window, width, pack));
        scope!(probe, "u_reader", self.reader.registers(probe));
        scope!(probe, "u_store", self.store.registers(probe, shape, reading));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hw::Twin;
    use crate::hw::switch::buffer_block::BufferBlock;

    /// The order in which one-flit packets for `ports` leave while only `ready_ports` are ready.
    fn departures(given: [(&str, usize); 2], ports: &[u8], ready_ports: u64) -> Vec<u64> {
        let block = BufferBlock::<ExchangeBuffer>::new(&mut Parameters::new(given));
        let mut buffer = block.unwrap().buffer;
        for (data, &port) in (0..).zip(ports) {
            buffer.write(
                Flit { data, head: true, ..Flit::default() },
                Request { port, ..Request::default() },
            );
        }
        let ways = |head: Head| bit(head.request.port.into()) & ready_ports;
        let next = || {
            let port = crate::hw::set::members(buffer.request(ways, u64::MAX)).next()?;
            buffer.start(port, ways);
            Some(buffer.read().data)
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn the_window_sets_how_far_a_packet_may_jump() {
        let ports = [0, 1, 0, 1, 0, 1];
        assert_eq!(departures([("Window", 1), ("MaxOvertakes", 9)], &ports, 0b10), [0u64; 0]);
        assert_eq!(departures([("Window", 2), ("MaxOvertakes", 9)], &ports, 0b10), [1]);
        assert_eq!(departures([("Window", 3), ("MaxOvertakes", 9)], &ports, 0b10), [1, 3]);
    }

    #[test]
    fn a_packet_is_overtaken_at_most_max_overtakes_times() {
        let ports = [0, 1, 1, 1, 1, 1];
        assert_eq!(departures([("Window", 2), ("MaxOvertakes", 3)], &ports, 0b10), [1, 2, 3]);
    }

    #[test]
    fn nothing_overtakes_a_packet_that_can_leave() {
        assert_eq!(departures([("Window", 3), ("MaxOvertakes", 9)], &[2, 1, 0], 0b111), [0, 1, 2]);
    }
}
