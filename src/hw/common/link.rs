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

/// `B` is a batch: all that is sent in one cycle.
#[derive(Clone, Debug)]
pub struct DelayLine<B> {
    pub sent: B,
    /// What arrives in this cycle, in the next, and so on.
    pub flying: VecDeque<B>,
}

impl<B: Clone> DelayLine<B> {
    pub fn new(cycles: usize, empty: B) -> Self {
        Self { flying: vec![empty.clone(); cycles].into(), sent: empty }
    }

    #[inline(always)]
    pub fn arriving(&self) -> &B {
        self.flying.front().unwrap_or(&self.sent)
    }

    /// Leaves the batch that has arrived in `sent`, for the caller to empty.
    #[inline(always)]
    pub fn advance(&mut self) {
        if let Some(arrived) = self.flying.pop_front() {
            self.flying.push_back(std::mem::replace(&mut self.sent, arrived));
        }
    }

    /// What `select` takes from the last `stages` cycles of the line, with its stage in the RTL.
    pub fn stages<V>(
        &self,
        stages: usize,
        select: impl Fn(&B) -> Option<V> + Clone,
    ) -> impl Iterator<Item = (usize, V)> + Clone {
        let stages = self.flying.range(..stages).rev().enumerate();
        stages.filter_map(move |(stage, batch)| Some((stage, select(batch)?)))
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
    trail_width: u32,
    stages: usize,
    line: DelayLine<Load>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Load {
    flit: Option<Flit>,
    trail: Option<u64>,
    credit: Option<Lane>,
    notice: Notice,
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
        let meaning = "Bits of a trail; 1 for a link that carries none";
        let trail_width = parameters.width("TrailWidth", 1, 1..=64, meaning)?;
        Ok(Self {
            trail_width,
            format: FlitFormat { notice_width, ..format },
            stages,
            line: DelayLine::new(stages, Load::default()),
        })
    }

    fn pins(&self, inputs: &mut LinkInputs, pins: &mut impl Pins) {
        inputs.pins(pins, self.format, 1);
        pins.array("in_trail_i", self.trail_width, 1, &mut inputs.records);
    }

    fn registers(&self, probe: &mut impl Probe) {
        let flits = self.line.stages(self.stages, |load| load.flit);
        let credits = self.line.stages(self.stages, |load| load.credit);
        let notices = self.line.stages(self.stages, |load| Some(load.notice));
        link_registers(probe, self.format, self.stages, flits, credits, notices);
        if self.trail_width > 1 && self.stages > 0 {
            let trails = self.line.stages(self.stages, |load| load.trail);
            scope!(
                probe,
                "g_trails",
                probe.words("trail_q", self.trail_width, self.stages, trails)
            );
        }
    }

    fn tick(&mut self, inputs: &LinkInputs, outputs: &mut impl Probe) {
        let flit = inputs.flits().next().map(|(_, flit)| flit);
        let trail = if self.trail_width > 1 { inputs.records[0] } else { 0 };
        self.line.sent = Load {
            flit,
            trail: flit.is_some_and(|flit| flit.head).then_some(trail),
            credit: inputs.credits().next().map(|(_, lane)| lane),
            notice: if self.format.notice_width > 1 { inputs.notice[0] } else { 0 },
        };
        let Load { flit, trail, credit, notice } = *self.line.arriving();
        self.format.show_flits(outputs, flit.is_some().into(), &[flit.unwrap_or_default()]);
        outputs.value_if("out_trail_o", self.trail_width, trail.is_some(), trail.unwrap_or(0));
        self.format.show_credits(outputs, 1, credit.is_some().into(), |_| credit.unwrap_or(0));
        outputs.value("in_notice_o", self.format.notice_width, notice);
        self.line.advance();
    }
}
