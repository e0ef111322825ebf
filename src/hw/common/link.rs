//! Twin of `fl_link`: flits go forward, and credits and notices come back, all late.
//!
//! One [`DelayLine`] carries the traffic of any number of links, so that a cycle costs what is in
//! flight and not how many or how long the links are.

use std::collections::VecDeque;

use anyhow::Result;

use crate::hw::Twin;
use crate::hw::flit::{Flit, FlitFormat, Lane, LinkInputs};
use crate::hw::keys::Notice;
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::MAX_LANES;
use crate::hw::probe::{Probe, scope};

pub const MAX_LATENCY: usize = 10_000;

#[derive(Clone, Debug)]
pub struct DelayLine<T> {
    sent: Vec<T>,
    /// What arrives in this cycle, in the next, and so on.
    flying: VecDeque<Vec<T>>,
    count: usize,
}

impl<T: Clone> DelayLine<T> {
    pub fn new(cycles: usize) -> Self {
        Self { sent: Vec::new(), flying: vec![Vec::new(); cycles].into(), count: 0 }
    }

    #[inline(always)]
    pub fn send(&mut self, item: T) {
        self.sent.push(item);
    }

    #[inline(always)]
    pub fn arriving(&self) -> &[T] {
        self.flying.front().unwrap_or(&self.sent)
    }

    pub fn just_sent(&self) -> usize {
        self.sent.len()
    }

    /// What was sent before this cycle and has not left.
    pub fn in_flight(&self) -> usize {
        self.count
    }

    pub fn advance(&mut self) {
        if let Some(arrived) = self.flying.pop_front() {
            self.count = self.count + self.sent.len() - arrived.len();
            self.flying.push_back(std::mem::replace(&mut self.sent, arrived));
        }
        self.sent.clear();
    }

    /// What `select` takes from the last `stages` cycles of the line, with its stage in the RTL.
    pub fn stages<V>(
        &self,
        stages: usize,
        select: impl Fn(&T) -> Option<V> + Clone,
    ) -> impl Iterator<Item = (usize, V)> + Clone {
        let stages = self.flying.range(..stages).rev().enumerate();
        stages.filter_map(move |(stage, items)| Some((stage, items.iter().find_map(&select)?)))
    }
}

/// The registers of one link, given what each of its `stages` holds.
pub fn link_registers(
    probe: &mut impl Probe,
    format: FlitFormat,
    stages: usize,
    flits: impl Iterator<Item = (usize, Flit)> + Clone,
    credits: impl Iterator<Item = (usize, Lane)> + Clone,
    notices: impl Iterator<Item = (usize, Notice)>,
) {
    fn spread<V>(
        stages: usize,
        items: impl Iterator<Item = (usize, V)>,
    ) -> impl ExactSizeIterator<Item = Option<V>> {
        let mut items = items.peekable();
        (0..stages).map(move |stage| items.next_if(|(at, _)| *at == stage).map(|(_, item)| item))
    }

    if stages == 0 {
        return;
    }
    scope!(probe, "g_pipe", {
        let heads = flits.clone().filter(|(_, flit)| flit.head);
        let lanes = flits.clone().map(|(stage, flit)| (stage, flit.lane));
        let headers = heads.map(|(stage, flit)| (stage, flit.header.0));
        probe.array("valid_q", 1, spread(stages, flits.clone()).map(|it| it.is_some()));
        probe.words("head_q", 1, stages, flits.clone().map(|(stage, flit)| (stage, flit.head)));
        probe.words("lane_q", format.lane_width, stages, lanes);
        probe.words("header_q", format.header_width, stages, headers);
        probe.words("data_q", format.data_width, stages, flits.map(|(at, flit)| (at, flit.data)));
        probe.array("credit_valid_q", 1, spread(stages, credits.clone()).map(|it| it.is_some()));
        probe.words("credit_lane_q", format.lane_width, stages, credits);
    });
    if format.notice_width > 1 {
        let notices = spread(stages, notices).map(Option::unwrap_or_default);
        scope!(probe, "g_notices", probe.array("notice_q", format.notice_width, notices));
    }
}

/// One link as a top level.
#[derive(Clone, Debug)]
pub struct LinkBlock {
    format: FlitFormat,
    stages: usize,
    flits: DelayLine<Flit>,
    credits: DelayLine<Lane>,
    notices: DelayLine<Notice>,
}

impl Twin for LinkBlock {
    const MODULE: &'static str = "fl_link";
    type Inputs = LinkInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let meaning = "Cycles, the sender's output register included";
        let stages = parameters.number("Latency", 2, 1..=MAX_LATENCY, meaning)? - 1;
        let lanes = parameters.number("Lanes", 1, 1..=MAX_LANES, "Queues at the far end")?;
        let format = FlitFormat::read(parameters, lanes)?;
        let meaning = "Bits of a notice; 1 for a link that carries none";
        let notice_width = parameters.width("NoticeWidth", 1, 1..=64, meaning)?;
        Ok(Self {
            format: FlitFormat { notice_width, ..format },
            stages,
            flits: DelayLine::new(stages),
            credits: DelayLine::new(stages),
            notices: DelayLine::new(stages),
        })
    }

    fn pins(&self, inputs: &mut LinkInputs, pins: &mut impl Pins) {
        inputs.pins(pins, self.format, 1);
    }

    fn registers(&self, probe: &mut impl Probe) {
        let flits = self.flits.stages(self.stages, |&flit| Some(flit));
        let credits = self.credits.stages(self.stages, |&lane| Some(lane));
        let notices = self.notices.stages(self.stages, |&notice| Some(notice));
        link_registers(probe, self.format, self.stages, flits, credits, notices);
    }

    fn tick(&mut self, inputs: &LinkInputs, outputs: &mut impl Probe) {
        inputs.flits().for_each(|(_, flit)| self.flits.send(flit));
        inputs.credits().for_each(|(_, lane)| self.credits.send(lane));
        if self.format.notice_width > 1 {
            self.notices.send(inputs.notice[0]);
        }

        let (flit, credits) = (self.flits.arriving().first().copied(), self.credits.arriving());
        self.format.show_flits(outputs, flit.is_some().into(), &[flit.unwrap_or_default()]);
        self.format.show_credits(outputs, 1, credits.len() as u64, |_| credits[0]);
        let notice = self.notices.arriving().first().copied().unwrap_or_default();
        outputs.value("in_notice_o", self.format.notice_width, notice);

        self.flits.advance();
        self.credits.advance();
        self.notices.advance();
    }
}
