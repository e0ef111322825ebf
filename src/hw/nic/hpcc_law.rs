//! Twin of `fl_hpcc_law`: from two trails of a flow to its window and rate.

use anyhow::Result;

use crate::hw::common::divider::{DIVISION_CYCLES, Divider, Division};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::Transport;
use crate::hw::probe::{Probe, scope};
use crate::hw::set::low_bits;
use crate::hw::trail::{Record, Trail, TrailFormat};

pub const BASE_RTTS: std::ops::RangeInclusive<usize> = 8..=65_535;
pub const MAX_STAGE: usize = 15;
/// A load, a trend and `Eta` are in these parts, a window and `WindowStep` in those of a flit.
pub const LOAD_PARTS: usize = 1 << 16;
pub const WINDOW_PARTS: usize = 1 << 12;
pub const WEIGHT_PARTS: usize = 256;
const WINDOW_WIDTH: u32 = 28;
const LOAD_WIDTH: u32 = 24;
const TREND_WIDTH: u32 = 20;
const FULLEST: i64 = (1 << LOAD_WIDTH) - 1;

/// What is kept of a flow, beside its window and its last trail.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// The reference window.
    pub base: i64,
    pub load: i64,
    pub trend: i64,
    pub stage: u8,
}

impl State {
    pub const WIDTH: u32 = WINDOW_WIDTH + LOAD_WIDTH + TREND_WIDTH + 4;

    pub fn pack(&self) -> u128 {
        let upper = (self.base << LOAD_WIDTH | self.load) as u128;
        let trend = self.trend as u64 & low_bits(TREND_WIDTH);
        (upper << TREND_WIDTH | u128::from(trend)) << 4 | u128::from(self.stage)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Constants {
    pub base_rtt: i64,
    /// Its reciprocal, with 32 fractional bits.
    per_cycle: i64,
    eta: i64,
    window_step: i64,
    max_stage: u8,
    /// None without the gradient.
    weight: Option<i64>,
    pub packet_flits: u32,
}

impl Constants {
    pub fn read(
        parameters: &mut Parameters,
        transport: Transport,
        packet_flits: u32,
    ) -> Result<Self> {
        let mut read = |name, default, legal, meaning| {
            parameters.number(name, default, legal, meaning).map(|number| number as i64)
        };
        let base_rtt = read("BaseRtt", 64, BASE_RTTS, "Cycles of the longest empty round trip")?;
        let eta = read("Eta", 62_259, 256..=LOAD_PARTS - 1, "The use of a link, in 65536ths")?;
        let meaning = "HPCC's additive step, in 4096ths of a flit";
        let window_step = read("WindowStep", 512, 0..=1 << 24, meaning)?;
        let max_stage = read("MaxStage", 0, 0..=MAX_STAGE, "Additive rounds in a row")? as u8;
        let meaning = "The part of a queue's growth that counts as load, in 256ths";
        let weight = read("GradientWeight", 128, 0..=4 * WEIGHT_PARTS, meaning)?;
        let weight = (transport == Transport::HpccGradient).then_some(weight);
        let per_cycle = (1 << 32) / base_rtt;
        Ok(Self { base_rtt, per_cycle, eta, window_step, max_stage, weight, packet_flits })
    }

    fn widest(&self) -> i64 {
        self.base_rtt * WINDOW_PARTS as i64
    }

    pub fn at_start(&self) -> State {
        State { base: self.widest(), load: LOAD_PARTS as i64, ..State::default() }
    }

    /// Over the base round trip, as a load.
    fn per_trip(&self, count: i64) -> i64 {
        (count * self.per_cycle) >> 16
    }

    fn fused(&self, State { load, trend, .. }: State) -> i64 {
        let excess = trend.abs() - self.per_trip((2 * self.packet_flits).into());
        let push = self.weight.unwrap_or(0) * excess.max(0) / WEIGHT_PARTS as i64;
        if trend > 0 { (load + push).min(FULLEST) } else { (load - push).max(self.eta.min(load)) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub commits: bool,
    pub state: State,
    pub window: i64,
    pub rate: u32,
}

/// The registers for one ACK.
#[derive(Clone, Debug, Default)]
pub struct Work {
    step: usize,
    commits: bool,
    latest: Trail,
    previous: Trail,
    state: State,
    leads: bool,
    /// The highest so far, and later the one that counts.
    load: i64,
    growth: i64,
    /// That hop's time, and later its part of the base round trip.
    weight: i64,
    window: i64,
}

#[derive(Clone, Debug)]
pub struct HpccLaw {
    pub constants: Constants,
    pub format: TrailFormat,
    pub is_busy: bool,
    work: Work,
    divider: Divider,
}

impl HpccLaw {
    pub fn new(constants: Constants, format: TrailFormat) -> Self {
        Self {
            constants,
            format,
            is_busy: false,
            work: Work::default(),
            divider: Divider::default(),
        }
    }

    /// The clock edge of a law that is not busy.
    pub fn start(&mut self, commits: bool, [latest, previous]: [Trail; 2], state: State) {
        (self.is_busy, self.work) =
            (true, Work { commits, latest, previous, state, ..Work::default() });
    }

    /// A hop's two records, and the time between them.
    #[inline(always)]
    fn hop(&self, hop: usize) -> (Record, Record, u32) {
        let [now, last] =
            [&self.work.latest, &self.work.previous].map(|it| self.format.unpack(it[hop]));
        (now, last, self.format.wrapped(now.stamp.wrapping_sub(last.stamp)))
    }

    /// A hop's rate, then its queue's growth.
    #[inline(always)]
    fn division(&self, step: usize) -> Option<Division> {
        let (now, last, span) = self.hop(step / 2);
        let dividend = match step % 2 {
            0 => self.format.wrapped(now.sent.wrapping_sub(last.sent)).min(span),
            _ if self.constants.weight.is_none() => return None,
            _ if now.queued < last.queued => (last.queued - now.queued).min(span),
            _ => (now.queued - last.queued).min(4 * span),
        };
        (span != 0).then_some(Division { dividend, divisor: span })
    }

    #[inline(always)]
    fn take_result(&mut self, step: usize, quotient: i64, led: bool) {
        let ((now, last, span), work) = (self.hop(step / 2), &mut self.work);
        let load = quotient + self.constants.per_trip(now.queued.min(last.queued).into());
        if led {
            work.growth = if now.queued < last.queued { -quotient } else { quotient };
        } else if step.is_multiple_of(2) && load.min(FULLEST) >= work.load {
            (work.leads, work.load) = (true, load.min(FULLEST));
            work.weight = self.constants.base_rtt.min(span.into());
        }
    }

    /// The clock edge of a law that is busy.
    #[inline(always)]
    pub fn step(&mut self) -> Option<Outcome> {
        const SCALE: usize = 3 + DIVISION_CYCLES;
        let (step, issued) = (self.work.step, 2 * self.format.hops);
        let (quotient, led) = (self.divider.quotient(), std::mem::take(&mut self.work.leads));
        let mut division = if step < issued { self.division(step) } else { None };
        self.work.step += 1;
        let Some(step) = step.checked_sub(issued + DIVISION_CYCLES) else {
            quotient.inspect(|&it| self.take_result(step - DIVISION_CYCLES, it.into(), led));
            self.divider.step(division);
            return None;
        };
        let (constants, work) = (&self.constants, &mut self.work);
        let multiplies = work.load >= constants.eta || work.state.stage >= constants.max_stage;
        match step {
            0 => work.weight = constants.per_trip(work.weight),
            1 => {
                work.state.load += ((work.load - work.state.load) * work.weight) >> 16;
                work.state.trend += ((work.growth - work.state.trend) * work.weight) >> 16;
            }
            2 => work.load = constants.fused(work.state),
            3 => {
                let [dividend, divisor] = [constants.eta, work.load.max(256)].map(|it| it as u32);
                division = Some(Division { dividend, divisor });
            }
            SCALE => {
                let ratio = quotient.filter(|_| multiplies).map_or(LOAD_PARTS as i64, i64::from);
                let window = ((work.state.base * ratio) >> 16) + constants.window_step;
                work.window = window.clamp(constants.widest() >> 10, constants.widest());
            }
            _ => {}
        }
        self.divider.step(division);
        self.is_busy = step <= SCALE;
        (!self.is_busy).then(|| {
            let Work { commits, mut state, window, .. } = *work;
            if commits {
                (state.base, state.stage) = (window, if multiplies { 0 } else { state.stage + 1 });
            }
            Outcome { commits, state, window, rate: ((window * constants.per_cycle) >> 20) as u32 }
        })
    }

    pub fn registers(&self, probe: &mut impl Probe) {
        let (work, busy) = (&self.work, self.is_busy);
        probe.flag("busy_q", busy);
        probe.value_if("step_q", 6, busy, work.step);
        probe.value_if("commit_q", 1, busy, work.commits);
        self.format.show(probe, "latest_q", 1, busy.then_some((0, work.latest)));
        self.format.show(probe, "previous_q", 1, busy.then_some((0, work.previous)));
        probe.value_if("state_q", State::WIDTH, busy, work.state.pack());
        probe.value_if("leads_q", 1, busy, work.leads);
        probe.value_if("load_q", LOAD_WIDTH, busy, work.load as u64);
        probe.value_if("growth_q", TREND_WIDTH, busy, work.growth as u64 & low_bits(TREND_WIDTH));
        probe.value_if("weight_q", 17, busy, work.weight as u64);
        probe.value_if("window_q", WINDOW_WIDTH, busy, work.window as u64);
        scope!(probe, "u_divider", self.divider.registers(probe));
    }
}

#[cfg(test)]
mod tests;
