//! Twin of `fl_route`: D-mod-K routing.

use crate::hw::flit::{Addressing, BODY_WIDTH, Header};
use crate::hw::set::low_bits;

/// The routing of one switch, with its straps folded into masks over the header.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// The destination's digits above this stage, and their value for the nodes below the switch.
    upper_mask: u32,
    upper_home: u32,
    digit_shift: u8,
    digit_mask: u8,
    radix: u8,
    up_ports: u8,
}

impl Route {
    pub fn new(addressing: Addressing, up_ports: usize, stage: u32, home: u32) -> Self {
        let digit_shift = stage * addressing.digit_width;
        let upper = low_bits(addressing.width()) & !low_bits(digit_shift + addressing.digit_width);
        let upper = if up_ports == 0 { 0 } else { upper as u32 };
        Self {
            upper_mask: upper << BODY_WIDTH,
            upper_home: (home & upper) << BODY_WIDTH,
            digit_shift: (digit_shift + BODY_WIDTH) as u8,
            digit_mask: low_bits(addressing.digit_width) as u8,
            radix: addressing.radix as u8,
            up_ports: up_ports.max(1) as u8,
        }
    }

    #[inline(always)]
    pub fn port(&self, header: Header) -> u8 {
        let digit = (header.0 >> self.digit_shift) as u8 & self.digit_mask;
        let up = if self.up_ports == self.radix { digit } else { digit % self.up_ports };
        let covered = header.0 as u32 & self.upper_mask == self.upper_home;
        std::hint::select_unpredictable(covered, digit, self.radix + up)
    }
}
