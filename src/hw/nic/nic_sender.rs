//! Twin of `fl_nic_sender`: the sending half of the NIC.
//!
//! A clock edge is these calls in this order, each only if it has something to do: `rest`,
//! `send` or `send_control`, `schedule`, `post`, `credit`.

use arbitrary_int::u4;

use super::flow_scheduler::FlowScheduler;
use super::flow_table::{Flow, FlowTable, Packet};
use super::queue_map::queue;
use super::source_route::source_route;
use crate::hw::common::credits::Credits;
use crate::hw::common::flit_counter::FlitCounter;
use crate::hw::flit::{BODY_WIDTH, Flit, Lane};
use crate::hw::pkg::{ArbiterKind, SourceOrder, index_width};
use crate::hw::probe::{Probe, scope};
use crate::hw::protocol::Protocol;

/// A flow that the host hands over.
#[derive(Clone, Copy, Debug)]
pub struct Post {
    /// The entry that the NIC offered in this cycle.
    pub entry: u8,
    pub class: u8,
    pub destination: u32,
    pub flits: u32,
}

/// The NIC's request for one flit of payload.
#[derive(Clone, Copy, Debug)]
pub struct Fetch {
    pub head: bool,
    pub entry: u8,
    pub body: u4,
}

/// The host's answer to a [`Fetch`]. `user` counts for a head flit only.
#[derive(Clone, Copy, Debug)]
pub struct Payload {
    pub user: u32,
    pub data: u64,
}

/// A packet that will be sent in the next cycle.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    Flow { entry: usize, body: u4 },
    Control,
}

#[derive(Clone, Debug)]
pub struct NicSender {
    pub address: u32,
    pub salt: u16,
    table: FlowTable,
    scheduler: FlowScheduler,
    fetcher: FlitCounter,
    fetch_entry: u8,
    fetch_packet: Packet,
    /// Whether that is a control packet, which is not fetched.
    control_due: bool,
    pub credits: Credits,
    valid: bool,
    flit: Flit,
}

impl NicSender {
    pub fn new(protocol: &Protocol, entries: usize, order: SourceOrder) -> Self {
        let kind = protocol.keys.map_or(ArbiterKind::RoundRobin, |_| ArbiterKind::Matrix);
        Self {
            address: 0,
            salt: 0,
            table: FlowTable::new(entries, protocol.lanes()),
            scheduler: FlowScheduler::new(entries, protocol.lanes(), order, kind),
            fetcher: FlitCounter::default(),
            fetch_entry: 0,
            fetch_packet: Packet::default(),
            control_due: false,
            credits: Credits::new(1, protocol.allotment),
            valid: false,
            flit: Flit::default(),
        }
    }

    pub fn entries(&self) -> usize {
        self.scheduler.entries
    }

    /// The entries in use.
    #[inline(always)]
    pub fn valid(&self) -> u64 {
        self.table.valid
    }

    #[inline(always)]
    pub fn free_entry(&self) -> Option<u8> {
        self.scheduler.free_entry(self.table.valid).map(|entry| entry as u8)
    }

    #[inline(always)]
    pub fn fetch(&self) -> Option<Fetch> {
        let (head, body) = (self.fetcher.is_head(), self.fetch_packet.body);
        self.fetcher.is_valid().then_some(Fetch { head, entry: self.fetch_entry, body })
    }

    /// Whether `schedule` may have something to do after the next `send`.
    #[inline(always)]
    pub fn has_backlog(&self) -> bool {
        (self.table.valid != 0) | self.fetcher.has_more() | self.control_due
    }

    /// Leaves the link empty.
    #[inline(always)]
    pub fn rest(&mut self) {
        self.valid = false;
    }

    /// Puts the fetched flit on the link.
    #[inline(always)]
    pub fn send(&mut self, protocol: &Protocol, payload: Payload) -> Flit {
        let head = self.fetcher.advance();
        self.put_on_link(protocol, payload, head, 0)
    }

    /// Puts a control packet on the link, if one is due.
    #[inline(always)]
    pub fn send_control(&mut self, protocol: &Protocol) -> Option<Flit> {
        let empty = Payload { user: 0, data: 0 };
        self.control_due.then(|| self.put_on_link(protocol, empty, true, protocol.becn()))
    }

    #[inline(always)]
    fn put_on_link(
        &mut self,
        protocol: &Protocol,
        payload: Payload,
        head: bool,
        marks: u64,
    ) -> Flit {
        let Packet { destination, lane, body, .. } = self.fetch_packet;
        let mut header = protocol.addressing.header(payload.user, self.address, destination, body);
        header.0 |= marks;
        if let Some(keys) = protocol.route_keys().filter(|_| head) {
            header = keys.with_key(header, self.route_to(protocol, destination));
        }
        (self.valid, self.flit) = (true, Flit { header, data: payload.data, lane, head });
        self.credits.take(0, lane);
        self.flit
    }

    pub fn route_to(&self, protocol: &Protocol, destination: u32) -> u64 {
        source_route(protocol, self.salt, self.address, destination)
    }

    /// Starts the next packet, unless one is under way. `control` is the destination of a control
    /// packet that waits, and `held` says which of some entries may not send.
    #[inline(always)]
    pub fn schedule(
        &mut self,
        protocol: &Protocol,
        control: Option<u32>,
        held: impl FnOnce(u64) -> u64,
    ) -> Option<Start> {
        if self.fetcher.is_valid() {
            return None;
        }
        let has_room = |lane| self.credits.room(lane).for_one != 0;
        let lane = (protocol.lanes() - protocol.queues) as Lane;
        let control = control.filter(|_| has_room(lane));
        let control_leads = !std::mem::take(&mut self.control_due) && control.is_some();
        let picked = match control_leads {
            true => None,
            false => self.scheduler.pick(&self.table, held(self.table.valid), has_room),
        };
        let Some(entry) = picked else {
            self.fetch_packet = Packet { destination: control?, lane, ..Packet::default() };
            self.control_due = true;
            return Some(Start::Control);
        };
        self.fetch_entry = entry as u8;
        self.fetch_packet = self.table.take(entry, protocol.packet_flits());
        self.scheduler.picked(self.fetch_packet.ends_flow);
        self.fetcher.start(self.fetch_packet.body);
        Some(Start::Flow { entry, body: self.fetch_packet.body })
    }

    #[inline(always)]
    pub fn post(&mut self, protocol: &Protocol, post: Post) {
        let Post { entry, class, destination, flits } = post;
        let queue = queue(protocol, self.salt, self.address, destination);
        let lane = usize::from(class) * protocol.queues + queue;
        self.table.post(entry.into(), Flow { destination, lane: lane as Lane, left: flits });
        self.scheduler.posted();
    }

    #[inline(always)]
    pub fn credit(&mut self, lane: Lane) {
        self.credits.give(0, lane);
    }

    #[inline(always)]
    pub fn link_outputs(&self, probe: &mut impl Probe, protocol: &Protocol) {
        protocol.format.show_flits(probe, self.valid.into(), &[self.flit]);
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe, protocol: &Protocol, size_width: u32) {
        let (format, fetching, head) =
            (protocol.format, self.fetcher.is_valid(), self.valid & self.flit.head);
        let Packet { destination, lane, body, .. } = self.fetch_packet;
        probe.value_if("fetch_entry_q", index_width(self.entries()), fetching, self.fetch_entry);
        let is_due = fetching | self.control_due;
        probe.value_if("fetch_destination_q", protocol.addressing.width(), is_due, destination);
        probe.value_if("fetch_lane_q", format.lane_width, is_due, lane);
        probe.value_if("fetch_body_q", BODY_WIDTH, is_due, body);
        if protocol.transport.control_classes() > 0 {
            scope!(probe, "g_control", probe.flag("due_q", self.control_due));
        }
        probe.flag("valid_q", self.valid);
        probe.flag("head_q", head);
        probe.value_if("lane_q", format.lane_width, self.valid, self.flit.lane);
        probe.value_if("header_q", format.header_width, head, self.flit.header.0);
        probe.value_if("data_q", format.data_width, self.valid, self.flit.data);

        scope!(probe, "u_table", self.table.registers(probe, protocol, size_width));
        scope!(probe, "u_scheduler", self.scheduler.registers(probe));
        scope!(probe, "u_fetcher", self.fetcher.registers(probe));
        scope!(probe, "u_credits", self.credits.link_registers(probe, 0));
    }
}
