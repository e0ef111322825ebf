//! What reservations and DCQCN add to a header, and what a request carries.

use strum::VariantArray;

use super::set::low_bits;

pub const KIND_WIDTH: u32 = 3;
pub const ENTRY_WIDTH: u32 = 6;
pub const INDEX_WIDTH: u32 = 6;
pub const BUDGET_WIDTH: u32 = 12;
/// The payload of a control packet: an [`Ask`], or a grant's wait.
pub const MESSAGE_WIDTH: u32 = 32;
pub const MAX_TIME_TO_WAIT: usize = (1 << (BUDGET_WIDTH - 1)) - 1;

/// Those from `Request` on are control packets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum Kind {
    #[default]
    Direct,
    Reserved,
    Resent,
    Speculative,
    Request,
    Grant,
    Ack,
    Nack,
}

impl Kind {
    #[inline(always)]
    pub fn unpack(bits: u64) -> Self {
        Self::VARIANTS[(bits & low_bits(KIND_WIDTH)) as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    pub kind: Kind,
    /// In the table of the data's sender.
    pub entry: u8,
    /// The packet's place in its chunk.
    pub index: u8,
    /// The cycles that a speculative packet may still wait.
    pub budget: u16,
}

impl Tag {
    /// Of the kind and the entry, which are all that CRSP sends.
    pub const SHORT_WIDTH: u32 = KIND_WIDTH + ENTRY_WIDTH;
    pub const WIDTH: u32 = Self::SHORT_WIDTH + INDEX_WIDTH + BUDGET_WIDTH;

    /// Its top `width` bits.
    #[inline(always)]
    pub fn pack(self, width: u32) -> u32 {
        let short = (self.kind as u32) << ENTRY_WIDTH | u32::from(self.entry);
        let place = short << INDEX_WIDTH | u32::from(self.index);
        (place << BUDGET_WIDTH | u32::from(self.budget)) >> (Self::WIDTH - width)
    }

    #[inline(always)]
    pub fn unpack(bits: u32, width: u32) -> Self {
        let bits = u64::from(bits) << (Self::WIDTH - width);
        Self {
            kind: Kind::unpack(bits >> (Self::WIDTH - KIND_WIDTH)),
            entry: (bits >> (Self::WIDTH - Self::SHORT_WIDTH) & low_bits(ENTRY_WIDTH)) as u8,
            index: (bits >> BUDGET_WIDTH & low_bits(INDEX_WIDTH)) as u8,
            budget: (bits & low_bits(BUDGET_WIDTH)) as u16,
        }
    }
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ask {
    /// What the flow has not yet taken, or all ones for more.
    pub size: u32,
    pub flits: u16,
}

impl Ask {
    pub const SIZE_WIDTH: u32 = 19;
    const FLITS_WIDTH: u32 = MESSAGE_WIDTH - Self::SIZE_WIDTH;

    pub fn pack(self) -> u32 {
        self.size << Self::FLITS_WIDTH | u32::from(self.flits)
    }

    pub fn unpack(message: u32) -> Self {
        let flits = (u64::from(message) & low_bits(Self::FLITS_WIDTH)) as u16;
        Self { size: message >> Self::FLITS_WIDTH, flits }
    }
}

/// DCQCN's. A notification returns the epoch and the entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowTag {
    pub notification: bool,
    pub mark: bool,
    /// Of its flow.
    pub first: bool,
    pub last: bool,
    /// Tells the flows of one entry apart.
    pub epoch: u8,
    pub entry: u8,
}

impl FlowTag {
    pub const EPOCH_WIDTH: u32 = 4;
    const FLAGS: u32 = Self::EPOCH_WIDTH + ENTRY_WIDTH;
    pub const WIDTH: u32 = Self::FLAGS + 4;

    #[inline(always)]
    pub fn pack(self) -> u32 {
        let flags = [self.notification, self.mark, self.first, self.last];
        let flags = flags.into_iter().fold(0, |bits, flag| bits << 1 | u32::from(flag));
        flags << Self::FLAGS | u32::from(self.epoch) << ENTRY_WIDTH | u32::from(self.entry)
    }

    #[inline(always)]
    pub fn unpack(bits: u32) -> Self {
        let [last, first, mark, notification] =
            [0, 1, 2, 3].map(|at| bits >> (Self::FLAGS + at) & 1 != 0);
        let epoch = (bits >> ENTRY_WIDTH) as u8 % (1 << Self::EPOCH_WIDTH);
        Self { notification, mark, first, last, epoch, entry: bits as u8 % (1 << ENTRY_WIDTH) }
    }
}
