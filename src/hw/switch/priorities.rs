//! Twin of `fl_priorities`: control goes before normal data, and that before speculative data.
//!
//! A cycle is `open`, a `claim` for each packet at the head of a queue, and then `allows`.

use crate::hw::flit::Lane;
use crate::hw::protocol::Protocol;
use crate::hw::set::{bit, members};

/// The ports that packets of the two upper levels could start to.
#[derive(Clone, Copy, Debug, Default)]
struct Claims {
    control: u64,
    normal: u64,
}

#[derive(Clone, Debug)]
pub struct Priorities {
    normal_lanes: Lane,
    data_lanes: Lane,
    by_input: Box<[Claims]>,
    /// Of all inputs. A normal packet counts here even if it cannot start.
    all: Claims,
}

impl Priorities {
    pub fn new(protocol: &Protocol) -> Self {
        Self {
            normal_lanes: protocol.host_lanes() as Lane,
            data_lanes: protocol.data_lanes() as Lane,
            by_input: vec![Claims::default(); protocol.addressing.ports()].into(),
            all: Claims::default(),
        }
    }

    #[inline(always)]
    pub fn open(&mut self, inputs: u64) {
        self.all = Claims::default();
        members(inputs).for_each(|input| self.by_input[input] = Claims::default());
    }

    #[inline(always)]
    pub fn claim(&mut self, input: usize, port: usize, onward: Lane, could_start: bool) {
        let way = u64::from(could_start) << port;
        if onward < self.normal_lanes {
            self.by_input[input].normal |= way;
            self.all.normal |= bit(port);
        } else if onward >= self.data_lanes {
            self.by_input[input].control |= way;
            self.all.control |= way;
        }
    }

    /// The ports that are left for a packet.
    #[inline(always)]
    pub fn allows(&self, input: usize, onward: Lane) -> u64 {
        let own = self.by_input[input];
        let for_normal = if own.control == 0 { !self.all.control } else { 0 };
        match onward {
            _ if onward >= self.data_lanes => u64::MAX,
            _ if onward < self.normal_lanes => for_normal,
            _ if own.normal == 0 => for_normal & !self.all.normal,
            _ => 0,
        }
    }
}
