//! Stimulus for the blocks on a NIC's host side: a host's stream, and a NIC that keeps its rules.

use super::{Dice, Knob, Stimulus, Sweep};
use crate::hw::host::axis_adapter::{AdapterInputs, AxisAdapter};
use crate::hw::host::host_queues::{HostQueues, NicSide, QueuesInputs, Shape};
use crate::hw::set::low_bits;

const SEND: Knob = Knob(0);
const SAME_DESTINATION: Knob = Knob(1);
const END: Knob = Knob(2);
const NULL_BYTES: Knob = Knob(3);
const POST: Knob = Knob(4);
const FETCH: Knob = Knob(5);
const RECEIVE: Knob = Knob(6);
const SINK: Knob = Knob(7);
const SAME_LENGTH: Knob = Knob(8);

#[derive(Default)]
pub struct StreamAndNic;

/// Chance keeps to one destination for no longer segment.
const SHORT_SEGMENT_FLITS: usize = 16;

/// Sends segments of the greatest length to one destination, and then has all fetched.
fn sweep(dice: &mut Dice, queues: &HostQueues) -> bool {
    let Shape { segment_flits, entries, queues: count, .. } = queues.shape;
    dice.watch(
        || queues.post().is_some_and(|(_, flits)| flits == segment_flits),
        || queues.post().is_none() && (0..entries).all(|entry| queues.unfetched(entry) == 0),
    );
    segment_flits > SHORT_SEGMENT_FLITS
        && dice.sweep(&Sweep {
            cycles: 4 * segment_flits + 16 * count,
            filling: &[SEND],
            draining: &[],
            always: &[SAME_DESTINATION, POST, FETCH],
            never: &[END, NULL_BYTES],
        })
}

fn shape_nic(dice: &mut Dice, nic: &mut NicSide) {
    (nic.post_ready, nic.fetch_head) = (dice.chance(POST), dice.chance(FETCH));
    nic.fetch_body = dice.biased(SAME_LENGTH, 16) as u64;
}

fn constrain_nic(queues: &HostQueues, nic: &mut NicSide) {
    let entries = queues.shape.entries;
    let from = |first: u64| (0..entries).map(move |step| (first as usize + step) % entries);
    let flow = from(nic.fetch_entry).find(|&entry| queues.unfetched(entry) > 0);
    nic.fetch_head &= flow.is_some() && !queues.is_in_mid_packet();
    nic.fetch_valid = nic.fetch_head || queues.is_in_mid_packet();
    let mut freed = None;
    if let Some(entry) = flow.filter(|_| nic.fetch_head) {
        let most = queues.unfetched(entry) as u64 - 1;
        (nic.fetch_entry, nic.fetch_body) = (entry as u64, nic.fetch_body.min(most));
        freed = (nic.fetch_body == most).then_some(entry);
    }
    let free = from(nic.post_entry).find(|&it| queues.unfetched(it) == 0 || freed == Some(it));
    nic.post_ready &= free.is_some();
    if let Some(entry) = free.filter(|_| nic.post_ready) {
        nic.post_entry = entry as u64;
    }
}

impl Stimulus<HostQueues> for StreamAndNic {
    fn shape(&self, dice: &mut Dice, twin: &HostQueues, inputs: &mut QueuesInputs) {
        sweep(dice, twin);
        (inputs.valid, inputs.word.end) = (dice.chance(SEND), dice.chance(END));
        inputs.word.destination =
            dice.biased(SAME_DESTINATION, 1 << twin.shape.address_width) as u64;
        shape_nic(dice, &mut inputs.nic);
    }

    fn constrain(&mut self, twin: &HostQueues, inputs: &mut QueuesInputs) {
        constrain_nic(twin, &mut inputs.nic);
    }
}

impl Stimulus<AxisAdapter> for StreamAndNic {
    fn shape(&self, dice: &mut Dice, twin: &AxisAdapter, inputs: &mut AdapterInputs) {
        let sweeps = sweep(dice, &twin.queues);
        (inputs.valid, inputs.transfer.last) = (dice.chance(SEND), dice.chance(END));
        (inputs.recv_valid, inputs.sink_ready) = (dice.chance(RECEIVE), dice.chance(SINK));
        // Seldom any address, so that the sticky error is also seen to stay low.
        if sweeps || dice.below(256) != 0 {
            let node = dice.biased(SAME_DESTINATION, twin.addressing.nodes() as usize);
            inputs.transfer.node = twin.addressing.address(node as u32).into();
        }
        if !dice.chance(NULL_BYTES) {
            inputs.transfer.keep = low_bits(twin.keep_width);
        }
        shape_nic(dice, &mut inputs.nic);
    }

    fn constrain(&mut self, twin: &AxisAdapter, inputs: &mut AdapterInputs) {
        constrain_nic(&twin.queues, &mut inputs.nic);
        if inputs.recv_valid {
            inputs.recv_head = !twin.is_in_mid_packet();
        }
    }
}
