//! All links of a network, as lists of what is in flight.

use super::topology::End;
use crate::hw::common::link::DelayLine;
use crate::hw::flit::{Flit, Lane};
use crate::hw::keys::Notice;
use crate::hw::trail::Trail;

/// Traffic towards switches and towards NICs is kept apart, so that delivery needs no branch.
#[derive(Clone, Debug)]
pub struct Towards<T>([DelayLine<(End, T)>; 2]);

impl<T: Copy> Towards<T> {
    fn new(latency: usize) -> Self {
        Self([DelayLine::new(latency), DelayLine::new(latency)])
    }

    #[inline(always)]
    pub fn send(&mut self, to: End, item: T) {
        self.0[usize::from(to.is_nic)].send((to, item));
    }

    /// What is on the switches' inputs in this cycle, as switch, port and item.
    #[inline(always)]
    pub fn at_switches(&self) -> impl Iterator<Item = (usize, usize, T)> {
        self.0[0].arriving().iter().map(|&(to, item)| (to.unit as usize, to.port.into(), item))
    }

    #[inline(always)]
    pub fn at_nics(&self) -> impl Iterator<Item = (usize, T)> {
        self.0[1].arriving().iter().map(|&(to, item)| (to.unit as usize, item))
    }

    /// The ends that have something on their input in this cycle.
    pub fn arrivals(&self) -> impl Iterator<Item = End> {
        self.0.iter().flat_map(DelayLine::arriving).map(|&(to, _)| to)
    }

    /// What the `stages` registers of the link towards `to` hold.
    pub fn stages(&self, to: End, stages: usize) -> impl Iterator<Item = (usize, T)> + Clone {
        let line = &self.0[usize::from(to.is_nic)];
        line.stages(stages, move |&(end, item)| (end == to).then_some(item))
    }

    /// How many were sent in this cycle so far.
    pub fn just_sent(&self) -> usize {
        self.0.iter().map(DelayLine::just_sent).sum()
    }

    pub fn in_flight(&self) -> usize {
        self.0.iter().map(DelayLine::in_flight).sum()
    }
}

/// What is sent in one cycle is in the sender's output register in the next, and at the far end's
/// input `latency - 1` cycles after that.
#[derive(Clone, Debug)]
pub struct Links {
    pub latency: usize,
    pub flits: Towards<Flit>,
    /// Each is the lane that it frees.
    pub credits: Towards<Lane>,
    pub notices: Towards<Notice>,
    /// Under HPCC, one beside each head.
    pub trails: Option<Towards<Trail>>,
}

impl Links {
    pub fn new(latency: usize, has_trails: bool) -> Self {
        Self {
            latency,
            trails: has_trails.then(|| Towards::new(latency)),
            flits: Towards::new(latency),
            credits: Towards::new(latency),
            notices: Towards::new(latency),
        }
    }

    #[inline(always)]
    pub fn send_trail(&mut self, to: End, trail: Trail) {
        self.trails.iter_mut().for_each(|trails| trails.send(to, trail));
    }

    pub fn is_empty(&self) -> bool {
        self.flits.in_flight() + self.credits.in_flight() + self.notices.in_flight() == 0
    }

    pub fn advance(&mut self) {
        self.flits.0.iter_mut().for_each(DelayLine::advance);
        self.credits.0.iter_mut().for_each(DelayLine::advance);
        self.notices.0.iter_mut().for_each(DelayLine::advance);
        self.trails.iter_mut().flat_map(|trails| &mut trails.0).for_each(DelayLine::advance);
    }
}
