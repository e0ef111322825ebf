//! Twin of `fl_credit_level`, whose registers all follow from the counts that its user keeps.

use crate::hw::probe::Probe;

#[inline(always)]
pub fn level_registers(
    probe: &mut impl Probe,
    counts: impl ExactSizeIterator<Item = u32> + Clone,
    level: u32,
) {
    probe.array("enough_q", 1, counts.clone().map(|count| count >= level));
    probe.array("spare_q", 1, counts.map(|count| count > level));
}
