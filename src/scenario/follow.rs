//! How long the measured flows are followed after the measured cycles.

use anyhow::Result;

use super::{Link, MAX_CYCLE, Topology};
use crate::input::section::Section;

pub(super) fn read(
    top: &Section,
    cycles: Option<u64>,
    topology: &Topology,
    link: &Link,
) -> Result<u64> {
    let default = cycles.map_or(0, |cycles| cycles.max(link.crossing_cycles(topology) as u64));
    Ok(top.integer("follow", 0..=MAX_CYCLE)?.unwrap_or(default))
}
