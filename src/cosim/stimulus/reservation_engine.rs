//! Stimulus for a reservation engine: its host, and all the engines that it talks to.

use super::{Dice, Knob, Stimulus};
use crate::hw::nic::reservation_engine::{ReservationEngine, ReservationInputs};
use crate::hw::set::{contains, low_bits};

const POST: Knob = Knob(0);
const SHORT_FLOW: Knob = Knob(1);
const SAME_SIZE: Knob = Knob(2);
const TAKE_REQUEST: Knob = Knob(3);
const GRANT: Knob = Knob(4);
const SEND: Knob = Knob(5);
const REQUEST: Knob = Knob(6);
const SHORT_REQUEST: Knob = Knob(7);
const TAKE_GRANT: Knob = Knob(8);
const CONSUME: Knob = Knob(9);
const SLOW_PEER: Knob = Knob(10);

#[derive(Default)]
pub struct Peers;

/// A size for the next flow, mostly near the end of a packet or a chunk.
fn flow_flits(dice: &mut Dice, twin: &ReservationEngine, random_size: u64) -> u64 {
    let shape = &twin.shape;
    // A huge flow holds its entry until the next reset.
    if dice.reset_will_come && dice.below(32) == 0 {
        return random_size >> dice.below(shape.size_width as usize);
    }
    let (packet, chunk) = (shape.packet_flits as usize, shape.chunk_flits as usize);
    // Only a short flow's key falls before the coming wrap of the round counter.
    let before_wrap = twin.sender.order.wraps_within(16) && dice.below(4) > 0;
    let flits = if before_wrap || dice.chance(SHORT_FLOW) {
        1 + dice.biased(SAME_SIZE, 3 * packet)
    } else if dice.chance(SAME_SIZE) {
        chunk * (1 + dice.below(2)) + dice.below(3) - 1
    } else {
        1 + dice.below(3 * chunk)
    };
    (flits as u64).min(low_bits(shape.size_width))
}

impl Stimulus<ReservationEngine> for Peers {
    fn shape(&self, dice: &mut Dice, twin: &ReservationEngine, inputs: &mut ReservationInputs) {
        let ReservationInputs { sender, receiver } = inputs;
        sender.request_ready = dice.chance(TAKE_REQUEST);
        sender.send_ready = dice.chance(SEND);
        // A wide round counter wraps once after each reset: save a post for that very cycle.
        let order = &twin.sender.order;
        sender.post_valid = if twin.sender.packet().is_some() && order.wraps_within(4) {
            sender.send_ready && order.wraps_within(1)
        } else {
            dice.chance(POST)
        };
        if sender.post_valid {
            sender.post_flits = flow_flits(dice, twin, sender.post_flits);
        }
        // One flow that waits while the others pass is what makes a key grow old.
        let held = u64::from(dice.chance(SLOW_PEER));
        let answered =
            dice.member(twin.sender.awaiting_grant() & !held).filter(|_| dice.chance(GRANT));
        sender.grant_valid = answered.is_some();
        sender.grant_entry = answered.map_or(sender.grant_entry, |entry| entry as u64);

        receiver.grant_ready = dice.chance(TAKE_GRANT);
        receiver.consume = dice.chance(CONSUME);
        // Requests come much faster than their flits can, so thin them or the queue never drains.
        let chunk = twin.shape.chunk_flits as usize;
        let short = dice.chance(SHORT_REQUEST);
        receiver.request_valid = dice.chance(REQUEST) && (short || dice.below(chunk) == 0);
        if receiver.request_valid {
            let longest = if short { chunk.min(2) } else { chunk };
            receiver.request_flits = 1 + dice.below(longest) as u64;
        }
    }

    fn constrain(&mut self, twin: &ReservationEngine, inputs: &mut ReservationInputs) {
        let ReservationInputs { sender, receiver } = inputs;
        if sender.post_valid {
            sender.post_flits = sender.post_flits.max(1);
        }
        sender.grant_valid &= contains(twin.sender.awaiting_grant(), sender.grant_entry as usize);
        if receiver.request_valid {
            receiver.request_flits = receiver.request_flits.clamp(1, twin.shape.chunk_flits.into());
        }
        receiver.consume &= twin.receiver.pool() < twin.shape.pool_flits;
    }
}
