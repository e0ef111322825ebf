//! Twin of `fl_pkg`: the choices and widths that all blocks share.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray, VariantNames};

/// The most ports, lanes or table entries: the model keeps such sets in one machine word.
pub const MAX_SET: usize = 64;
pub const MAX_PACKET_FLITS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, VariantArray, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ArbiterKind {
    RoundRobin,
    Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, VariantArray, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AllocatorKind {
    Separable,
    Islip,
    Wavefront,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, VariantArray, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Queuing {
    #[serde(rename = "1q")]
    #[strum(serialize = "1q")]
    OneQueue,
    Dbbm,
    Exchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, VariantArray, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SourceOrder {
    PerDestination,
    Fifo,
}

/// Bits that hold an index below `count`; at least one.
pub const fn index_width(count: usize) -> u32 {
    if count > 1 { (count - 1).ilog2() + 1 } else { 1 }
}

/// Bits that hold every value from 0 to `limit`.
pub const fn count_width(limit: usize) -> u32 {
    index_width(limit + 1)
}
