//! Twin of `fl_nic_receiver`: one queue for all lanes, read by the host in order of arrival.
//!
//! A clock edge is `rest` or `deliver`, `repay`, and then `receive` or `owe`.

use crate::hw::common::fifo::Fifo;
use crate::hw::flit::{Flit, FlitFormat, Header, Lane};
use crate::hw::probe::{Probe, scope};

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    data: u64,
    lane: Lane,
    head: bool,
}

#[derive(Clone, Debug)]
pub struct NicReceiver {
    flits: Fifo<Word>,
    headers: Fifo<Header>,
    /// The lane of the credit on the link.
    credit: Option<Lane>,
    /// The credits of control packets, where there are any.
    owed: Option<Box<Fifo<Lane>>>,
    /// The host gets no offer, so that one of those can go.
    pauses: bool,
}

impl NicReceiver {
    pub fn new(depth: usize, takes_control: bool) -> Self {
        let owed = takes_control.then(|| Box::new(Fifo::new(depth)));
        Self {
            flits: Fifo::new(depth),
            headers: Fifo::new(depth),
            credit: None,
            owed,
            pauses: false,
        }
    }

    /// The flits that may arrive, whether for the host or not.
    pub fn room(&self) -> usize {
        self.flits.depth() - self.flits.len().max(self.owed())
    }

    pub fn owed(&self) -> usize {
        self.owed.as_ref().map_or(0, |owed| owed.len())
    }

    /// A control packet has arrived.
    pub fn owe(&mut self, lane: Lane) {
        self.owed.iter_mut().for_each(|owed| owed.push(lane));
    }

    /// Returns the lane of a control packet's credit, if the link is free for one.
    pub fn repay(&mut self) -> Option<Lane> {
        let owed = self.owed.as_mut().filter(|owed| !owed.is_empty() && self.credit.is_none())?;
        self.pauses = false;
        Some(*self.credit.insert(*owed.pop()))
    }

    #[inline(always)]
    pub fn flits(&self) -> usize {
        self.flits.len()
    }

    #[inline(always)]
    pub fn offers(&self) -> bool {
        !self.flits.is_empty() && !self.pauses
    }

    /// The flit that the host is offered.
    #[inline(always)]
    pub fn offer(&self) -> Option<Flit> {
        let Word { data, lane, head } = *self.flits.front();
        self.offers().then_some(Flit { header: *self.headers.front(), data, lane, head })
    }

    #[inline(always)]
    pub fn rest(&mut self) {
        self.credit = None;
    }

    /// The host takes the offer; returns the lane of its credit.
    #[inline(always)]
    pub fn deliver(&mut self) -> Lane {
        let Word { lane, head, .. } = *self.flits.pop();
        if head {
            self.headers.pop();
        }
        self.pauses = self.owed() > 0;
        *self.credit.insert(lane)
    }

    #[inline(always)]
    pub fn receive(&mut self, flit: Flit) {
        self.flits.push(Word { data: flit.data, lane: flit.lane, head: flit.head });
        if flit.head {
            self.headers.push(flit.header);
        }
    }

    #[inline(always)]
    pub fn link_outputs(&self, probe: &mut impl Probe, format: FlitFormat) {
        let lane = self.credit.unwrap_or_default();
        format.show_credits(probe, 1, self.credit.is_some().into(), |_| lane);
    }

    #[inline(always)]
    pub fn registers(&self, probe: &mut impl Probe, format: FlitFormat, header_width: u32) {
        let FlitFormat { lane_width, data_width, .. } = format;
        let (credited, lane) = (self.credit.is_some(), self.credit.unwrap_or_default());
        probe.flag("credit_valid_q", credited);
        probe.value_if("credit_lane_q", lane_width, credited, lane);

        let pack = |word: &Word| {
            let control = u128::from(word.head) << lane_width | u128::from(word.lane);
            control << data_width | u128::from(word.data)
        };
        scope!(probe, "u_flits", self.flits.registers(probe, 1 + lane_width + data_width, pack));
        scope!(probe, "u_headers", self.headers.registers(probe, header_width, |header| header.0));
        if let Some(owed) = &self.owed {
            scope!(probe, "g_control", probe.flag("pause_q", self.pauses));
            scope!(probe, "g_control.u_owed", owed.registers(probe, lane_width, |lane| *lane));
        }
    }
}
