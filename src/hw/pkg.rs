//! Twin of `fl_pkg`: the choices and widths that all blocks share.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

/// The most ports or table entries: the model keeps such sets in one machine word.
pub const MAX_SET: usize = 64;
pub const MAX_LANES: usize = 4096;
pub const MAX_PACKET_FLITS: u32 = 16;
pub const SALT_WIDTH: u32 = 16;

/// Variants are in the order of the RTL's.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        $item
    )*};
}

choices! {
    pub enum ArbiterKind { RoundRobin, Matrix }

    pub enum AllocatorKind { Separable, Islip, Wavefront }

    pub enum Queuing {
        #[serde(rename = "1q")]
        #[strum(serialize = "1q")]
        OneQueue,
        Dbbm,
        Exchange,
        VoqSwitch,
        VoqNet,
        Obqa,
        Vftree,
        Flow2sl,
    }

    pub enum BufferKind { Partitioned, Shared }

    pub enum Routing { DModK, SModK, Hash, Random, Adaptive }

    pub enum SourceOrder { PerDestination, Fifo }
}

impl Queuing {
    /// Whether a packet's queue in a switch follows the port that it takes there.
    pub fn follows_port(self) -> bool {
        matches!(self, Self::VoqSwitch | Self::Obqa)
    }

    /// Whether the number of queues is free.
    pub fn has_choice(self) -> bool {
        matches!(self, Self::Dbbm | Self::Obqa | Self::Vftree | Self::Flow2sl)
    }

    pub fn default_queues(self, ports: usize, nodes: usize) -> usize {
        match self {
            Self::VoqSwitch => ports,
            Self::VoqNet => nodes,
            _ if self.has_choice() => 4,
            _ => 1,
        }
    }

    pub fn default_buffer(self) -> BufferKind {
        if self == Self::VoqNet { BufferKind::Shared } else { BufferKind::Partitioned }
    }

    pub fn admit(self, routing: Routing) -> Result<()> {
        ensure!(
            routing.keeps_order() || !self.follows_port(),
            "{self} spends the credit of the port that a packet will take at the next switch, \
             which {routing} routing leaves open; use d-mod-k, s-mod-k or hash"
        );
        Ok(())
    }
}

impl Routing {
    /// Whether all packets from one node to another take one path.
    pub fn keeps_order(self) -> bool {
        !matches!(self, Self::Random | Self::Adaptive)
    }
}

pub const fn xorshift(mut word: u32) -> u32 {
    word ^= word << 13;
    word ^= word >> 17;
    word ^ word << 5
}

/// Bits that hold an index below `count`; at least one.
pub const fn index_width(count: usize) -> u32 {
    if count > 1 { (count - 1).ilog2() + 1 } else { 1 }
}

/// Bits that hold every value from 0 to `limit`.
pub const fn count_width(limit: usize) -> u32 {
    index_width(limit + 1)
}
