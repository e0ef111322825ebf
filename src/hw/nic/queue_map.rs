//! Twin of `fl_queue_map`: DBBM's queue is the destination's node number modulo the queues.

use crate::hw::flit::Protocol;

#[inline(always)]
pub fn queue(protocol: &Protocol, destination: u32) -> usize {
    match protocol.queues {
        1 => 0,
        queues => (protocol.addressing.node(destination) % queues as u32) as usize,
    }
}
