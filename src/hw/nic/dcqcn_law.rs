//! Twin of `fl_dcqcn_law`: what one stimulus does to a flow under DCQCN.

use anyhow::{Result, ensure};

use super::pacer::{LINE_RATE, RATE_WIDTH};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::{Profile, Transport};

pub const FLOWS_WIDTH: u32 = 12;
pub const QUOTA_WIDTH: u32 = 24;
pub const MAX_QUOTA: usize = (1 << QUOTA_WIDTH) - 1;
pub const MAX_TIMER: usize = 1 << 29;
pub const MAX_RECOVERY_STAGES: usize = 250;
pub const MAX_ALPHA_SHIFT: usize = 16;
/// Alpha has 16 fractional bits.
pub const ONE: u32 = 1 << 16;

/// By priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stimulus {
    /// With the flows that are open at the receiver.
    Notified(u16),
    BytesSent,
    AlphaDue,
    CutDue,
    IncreaseDue,
}

/// What is kept of a flow, beside its rate.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub target: u32,
    pub alpha: u32,
    pub timer_stage: u8,
    pub byte_stage: u8,
    flows: u16,
    wants_alpha: bool,
    wants_cut: bool,
}

impl State {
    pub const WIDTH: u32 = RATE_WIDTH + 17 + 16 + FLOWS_WIDTH + 2;
    pub const AT_START: Self = Self {
        target: LINE_RATE,
        alpha: ONE,
        timer_stage: 0,
        byte_stage: 0,
        flows: 0,
        wants_alpha: false,
        wants_cut: false,
    };

    pub fn pack(&self) -> u128 {
        let fields: [(u32, u32); 7] = [
            (self.target, RATE_WIDTH),
            (self.alpha, 17),
            (self.timer_stage.into(), 8),
            (self.byte_stage.into(), 8),
            (self.flows.into(), FLOWS_WIDTH),
            (self.wants_alpha.into(), 1),
            (self.wants_cut.into(), 1),
        ];
        fields.into_iter().fold(0, |bits, (field, width)| bits << width | u128::from(field))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DcqcnLaw {
    /// Whether a notification only asks the timers to act: the profile `hpcc-sim`.
    pub defers: bool,
    alpha_cycles: u32,
    pub cut_cycles: u32,
    increase_cycles: u32,
    byte_flits: u32,
    recovery_stages: u32,
    additive_step: u32,
    hyper_step: u32,
    min_rate: u32,
    alpha_shift: u32,
    adapts_timer: bool,
    adapts_bytes: bool,
    adapts_step: bool,
    packet_flits: u32,
    pub time_width: u32,
}

/// Three timers at each entry must leave the scan some cycles.
pub fn shortest_timer(entries: usize) -> usize {
    3 * entries + 1
}

/// Half the line rate over `flows`, from their six leading bits: up to 1/32 too high.
fn half_share(flows: u16) -> u32 {
    let cut = (u16::BITS - flows.leading_zeros()).saturating_sub(6);
    (LINE_RATE / 2 / u32::from(flows >> cut).max(1)) >> cut
}

impl DcqcnLaw {
    pub fn read(
        parameters: &mut Parameters,
        transport: Transport,
        (entries, packet_flits, time_width): (usize, u32, u32),
    ) -> Result<Self> {
        let profile = parameters.choice("Profile", Profile::Paper, "Whose DCQCN it is")?;
        let mut read = |name, default, legal, meaning| {
            parameters.number(name, default, legal, meaning).map(|number| number as u32)
        };
        let (timer, line) = (shortest_timer(entries)..=MAX_TIMER, LINE_RATE as usize);
        let usual_quota = if profile == Profile::Paper { 1024 } else { 0 };
        let adapts = transport == Transport::DcqcnAdaptive;
        let law = Self {
            defers: profile == Profile::HpccSim,
            alpha_cycles: read("AlphaCycles", 220, timer.clone(), "Period of alpha's timer")?,
            cut_cycles: read("CutCycles", 400, timer.clone(), "Period of cuts, for hpcc-sim")?,
            increase_cycles: read("IncreaseCycles", 220, timer, "Period of the increase timer")?,
            byte_flits: read(
                "ByteFlits",
                usual_quota,
                0..=MAX_QUOTA,
                "The byte counter; 0 for none",
            )?,
            recovery_stages: read("RecoveryStages", 5, 0..=MAX_RECOVERY_STAGES, "DCQCN's F")?,
            additive_step: read("AdditiveStep", 16_384, 0..=line, "In 2^-24 of the line rate")?,
            hyper_step: read("HyperStep", 81_920, 0..=line, "In 2^-24 of the line rate")?,
            min_rate: read("MinRate", 4096, 1..=line, "In 2^-24 of the line rate")?,
            alpha_shift: read("AlphaShift", 8, 1..=MAX_ALPHA_SHIFT, "Alpha's gain is 2^-this")?,
            adapts_timer: (read("AdaptTimer", 1, 0..=1, "Whether the timers adapt")? != 0) & adapts,
            adapts_bytes: (read("AdaptBytes", 1, 0..=1, "The same for ByteFlits")? != 0) & adapts,
            adapts_step: (read("AdaptStep", 1, 0..=1, "The same for the steps")? != 0) & adapts,
            packet_flits,
            time_width,
        };
        if transport.notifies() {
            ensure!(
                !law.defers || !law.adapts() && law.byte_flits == 0,
                "only the Profile of the paper adapts, or has ByteFlits"
            );
            let longest = law.alpha_cycles.max(law.increase_cycles);
            ensure!(
                longest.max(if law.defers { law.cut_cycles } else { 0 }) <= law.longest_timer(),
                "a timer must be at most a quarter of TimeWidth's range"
            );
        }
        Ok(law)
    }

    fn longest_timer(&self) -> u32 {
        1 << self.time_width >> 2
    }

    fn adapts(&self) -> bool {
        self.adapts_timer || self.adapts_bytes || self.adapts_step
    }

    pub fn counts_bytes(&self) -> bool {
        self.byte_flits > 0 || self.adapts_bytes
    }

    /// Of alpha's timer, and of the increase timer.
    #[inline(always)]
    pub fn periods(&self, state: &State) -> [u32; 2] {
        let stretched = (2 * self.packet_flits * u32::from(state.flows)).min(self.longest_timer());
        let least = if self.adapts_timer { stretched } else { 0 };
        [self.alpha_cycles.max(least), self.increase_cycles.max(least)]
    }

    /// The flits until the byte counter expires, by the rate before a stimulus and the state after.
    pub fn quota(&self, rate: u32, state: &State) -> u32 {
        let in_16_periods = (u64::from(rate) * u64::from(self.periods(state)[1])) >> 20;
        let adapted = in_16_periods.clamp((2 * self.packet_flits).into(), MAX_QUOTA as u64);
        if self.adapts_bytes { adapted as u32 } else { self.byte_flits }
    }

    /// Says whether the rate was cut. A flow's first stimulus finds [`State::AT_START`].
    #[inline(always)]
    pub fn apply(
        &self,
        stimulus: Stimulus,
        is_first: bool,
        rate: &mut u32,
        state: &mut State,
    ) -> bool {
        let alpha = state.alpha;
        let raised = alpha + ((ONE - alpha) >> self.alpha_shift);
        match stimulus {
            Stimulus::Notified(flows) => {
                state.flows = if self.adapts() { flows } else { 0 };
                if self.defers {
                    (state.wants_alpha, state.wants_cut) = (!is_first, true);
                } else {
                    self.cut(rate, state);
                    state.alpha = raised;
                }
                return !self.defers;
            }
            Stimulus::CutDue if state.wants_cut => {
                self.cut(rate, state);
                return true;
            }
            Stimulus::CutDue => {}
            Stimulus::AlphaDue if std::mem::take(&mut state.wants_alpha) => state.alpha = raised,
            Stimulus::AlphaDue => state.alpha -= alpha.div_ceil(1 << self.alpha_shift),
            Stimulus::BytesSent | Stimulus::IncreaseDue => self.increase(stimulus, rate, state),
        }
        false
    }

    fn cut(&self, rate: &mut u32, state: &mut State) {
        if !self.defers || state.timer_stage != 0 {
            state.target = *rate;
        }
        (state.timer_stage, state.byte_stage, state.wants_cut) = (0, 0, false);
        let adapted = half_share(state.flows).min(LINE_RATE / 1024);
        let least = if self.adapts_step { adapted } else { self.min_rate };
        *rate = (*rate - ((u64::from(*rate) * u64::from(state.alpha)) >> 17) as u32).max(least);
    }

    fn increase(&self, stimulus: Stimulus, rate: &mut u32, state: &mut State) {
        let before = u32::from(state.timer_stage);
        let is_timer = stimulus == Stimulus::IncreaseDue;
        let stage = if is_timer { &mut state.timer_stage } else { &mut state.byte_stage };
        *stage = stage.saturating_add(1);
        let stages = [state.timer_stage, state.byte_stage].map(u32::from);
        let (fewer, more) = (stages[0].min(stages[1]), stages[0].max(stages[1]));
        let hypers = (fewer + 1).saturating_sub(self.recovery_stages);
        let step = if self.adapts_step { half_share(state.flows) >> 5 } else { self.additive_step };
        let gain = match () {
            () if self.defers && before > self.recovery_stages => self.hyper_step,
            () if self.defers => step * u32::from(before == self.recovery_stages),
            () if hypers == 0 => step * u32::from(more >= self.recovery_stages),
            () if self.adapts_step => 4 * step * hypers.min(8),
            () => self.hyper_step.saturating_mul(hypers),
        };
        state.target = state.target.saturating_add(gain).min(LINE_RATE);
        *rate = (*rate + state.target).div_ceil(2);
    }
}

#[cfg(test)]
mod tests;
