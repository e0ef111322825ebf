//! The far end of a link, as stimulus: whole packets in consecutive cycles, and only with room.

use arbitrary_int::u4;

use super::{Dice, Knob};
use crate::hw::addressing::Addressing;
use crate::hw::flit::{BODY_WIDTH, Flit, Header, Lane, LinkInputs};
use crate::hw::protocol::Protocol;
use crate::hw::set::{assign, contains, low_bits, members};

pub const SEND: Knob = Knob(0);
const CREDIT: Knob = Knob(1);
const SAME_LENGTH: Knob = Knob(2);
pub const SAME_LANE: Knob = Knob(3);
pub const SAME_DESTINATION: Knob = Knob(4);
/// The knobs from here up are free for the block's own use.
pub const FIRST_FREE_KNOB: usize = 5;

#[derive(Clone, Copy, Default)]
pub struct Sender {
    flits_left: u32,
    lane: Lane,
}

impl Sender {
    /// The legal flit nearest to `offer`, if the link is to carry one. `room` gives the free flits
    /// of a lane.
    pub fn constrain(
        &mut self,
        valid: bool,
        offer: Flit,
        lanes: usize,
        packet_flits: u32,
        room: impl FnOnce(usize) -> usize,
    ) -> Option<Flit> {
        if self.flits_left > 0 {
            self.flits_left -= 1;
            return Some(Flit { head: false, lane: self.lane, ..offer });
        }
        let lane = usize::from(offer.lane) % lanes;
        let flits = offer.header.flits().min(packet_flits).min(room(lane) as u32);
        (valid && flits > 0).then(|| {
            *self = Self { flits_left: flits - 1, lane: lane as Lane };
            Flit { head: true, lane: self.lane, header: with_flits(offer.header, flits), ..offer }
        })
    }
}

fn with_flits(header: Header, flits: u32) -> Header {
    Header(header.0 & !low_bits(BODY_WIDTH) | u64::from(u4::extract_u32(flits - 1, 0).value()))
}

/// `header` with a length of up to `packet_flits`; a third of them have one flit.
pub fn shape_length(dice: &mut Dice, header: u64, packet_flits: u32) -> u64 {
    let longest = packet_flits as usize;
    let flits = (dice.biased(SAME_LENGTH, longest * 3 / 2) + 1).saturating_sub(longest / 2).max(1);
    with_flits(Header(header), flits as u32).0
}

fn with_destination(addressing: Addressing, header: u64, destination: u32) -> u64 {
    header & !(low_bits(addressing.width()) << BODY_WIDTH) | u64::from(destination) << BODY_WIDTH
}

/// `address` with every digit brought into range.
pub fn legal_address(addressing: Addressing, address: u32) -> u32 {
    let digit = |stage| addressing.digit(address, stage) % addressing.radix_at(stage);
    (0..addressing.stages).map(|stage| digit(stage) << (stage * addressing.digit_width)).sum()
}

/// The first lane from `wanted` on that `fits`.
pub fn first_lane(wanted: u64, lanes: usize, fits: impl Fn(usize) -> bool) -> Option<Lane> {
    let mut from_wanted = (0..lanes).map(|step| (wanted as usize + step) % lanes);
    from_wanted.find(|&lane| fits(lane)).map(|lane| lane as Lane)
}

/// The senders and receivers on all links of a switch or a NIC.
#[derive(Default)]
pub struct FarEnds {
    senders: Vec<Sender>,
}

impl FarEnds {
    pub fn shape(
        dice: &mut Dice,
        protocol: &Protocol,
        links: &mut LinkInputs,
        mut destination: impl FnMut(&mut Dice) -> u32,
    ) {
        let count = links.data.len();
        (links.valid, links.credit_valid) = (dice.set(SEND, count), dice.set(CREDIT, count));
        for link in members(links.valid) {
            let header = shape_length(dice, links.header[link], protocol.packet_flits());
            links.header[link] = with_destination(protocol.addressing, header, destination(dice));
            links.lane[link] = dice.biased(SAME_LANE, protocol.lanes()) as u64;
        }
    }

    /// `room` and `is_owed` take a link and a lane.
    pub fn constrain(
        &mut self,
        protocol: &Protocol,
        links: &mut LinkInputs,
        room: impl Fn(usize, usize) -> usize,
        is_owed: impl Fn(usize, usize) -> bool,
    ) {
        let (lanes, addressing) = (protocol.lanes(), protocol.addressing);
        self.senders.resize(links.data.len(), Sender::default());
        for (link, sender) in self.senders.iter_mut().enumerate() {
            let (valid, offer) = (contains(links.valid, link), links.flit(link));
            let flit = sender
                .constrain(valid, offer, lanes, protocol.packet_flits(), |lane| room(link, lane));
            assign(&mut links.valid, link, false);
            if let Some(mut flit) = flit {
                let destination = legal_address(addressing, addressing.destination(flit.header));
                let source = legal_address(addressing, addressing.source(flit.header));
                let (user, body) = (addressing.user(flit.header), flit.header.body());
                flit.header = addressing.header(user, source, destination, body);
                links.put_flit(link, flit);
            }
        }
        for link in members(links.credit_valid) {
            match first_lane(links.credit_lane[link], lanes, |lane| is_owed(link, lane)) {
                Some(lane) => links.put_credit(link, lane),
                None => assign(&mut links.credit_valid, link, false),
            }
        }
    }
}
