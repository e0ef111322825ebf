//! Stimulus for a NIC under DCQCN or HPCC: notifications, and ACKs with their INT stacks.

use std::collections::VecDeque;

use super::sender::FIRST_FREE_KNOB;
use super::{Knob, Prng};
use crate::hw::flit::LinkInputs;
use crate::hw::header::Header;
use crate::hw::int_stack::{IntStack, Record};
use crate::hw::nic::nic::Nic;
use crate::hw::protocol::{Peer, Protocol};
use crate::hw::set::low_bits;
use crate::hw::transport::TransportUnit;
use crate::hw::transport::dcqcn::Tag;

const PLAUSIBLE: Knob = Knob(FIRST_FREE_KNOB + 4);
const CONGESTED: Knob = Knob(FIRST_FREE_KNOB + 5);

#[derive(Clone, Default)]
pub struct Peers {
    /// The INT stack of the last ACK.
    last: IntStack,
    /// The packets that are owed an ACK, each with its body.
    flying: VecDeque<(Peer, u8)>,
}

fn has_window(nic: &Nic) -> bool {
    match &nic.transport {
        TransportUnit::Dcqcn(dcqcn) => dcqcn.has_window(),
        other => matches!(other, TransportUnit::Hpcc(_)),
    }
}

fn from(protocol: &Protocol, header: Header, peer: Peer) -> u128 {
    header.with(protocol.header.source, peer.address).with(protocol.header.path, peer.path).0
}

/// Makes many of the link's packets ones that a network could bring.
pub fn shape_feedback(
    prng: &mut Prng,
    twin: &Nic,
    Peers { last, .. }: &Peers,
    link: &mut LinkInputs,
) {
    let (protocol, header) = (&twin.protocol, Header(link.header[0]));
    if link.lane[0] as usize >= protocol.data_lanes() {
        link.lane[0] = protocol.reply_lane().into();
    }
    if !prng.chance(PLAUSIBLE) {
        return;
    }
    if let Some(format) = protocol.format.int_stack {
        let (met, is_congested) = (1 + prng.below(format.hops), prng.chance(CONGESTED));
        let is_idle = !is_congested && prng.below(4) == 0;
        let int_stack = std::array::from_fn(|hop| {
            let Record { queued, sent, stamp } = format.unpack(last[hop]);
            let span = prng.below(64) as u32;
            let (moved, queued) = if is_congested {
                (span, queued % 512 + prng.below(64) as u32)
            } else if is_idle {
                (0, 0)
            } else {
                (prng.below(1 + span as usize) as u32, queued / 2)
            };
            if hop < met {
                format.pack(Record { queued, sent: sent + moved, stamp: stamp + span })
            } else {
                last[hop]
            }
        });
        link.put_int_stack(0, &int_stack);
    } else {
        // Marks and notifications then come from the few peers that flows go to.
        let entry = prng.member(twin.sender.table.live()).unwrap_or(0);
        // Flows pile up under congestion, which a count that went up as often as down would hide.
        let tag = Tag::of(protocol, header);
        let tag = tag.with_last(tag.last() && !prng.chance(CONGESTED));
        let header = header.with(protocol.header.tag, tag.raw_value());
        link.header[0] = from(protocol, header, twin.sender.table.flow(entry).peer);
        link.data[0] &= low_bits(prng.below(13) as u32);
    }
}

impl Peers {
    /// Whether a reply could come. Under HPCC, that needs a packet in flight.
    pub fn can_answer(&self, twin: &Nic) -> bool {
        !self.flying.is_empty() || twin.protocol.format.int_stack.is_none()
    }

    pub fn note_fetch(&mut self, twin: &Nic) {
        let head = twin.fetch().filter(|fetch| fetch.head && has_window(twin));
        self.flying.extend(head.map(|fetch| (twin.sender.fetch_peer(), fetch.body)));
    }

    /// Makes an ACK that of a packet in flight. With none, DCQCN's becomes a CNP.
    pub fn legalise(&mut self, twin: &Nic, link: &mut LinkInputs) {
        let (protocol, header) = (&twin.protocol, Header(link.header[0]));
        if let Some(format) = protocol.format.int_stack {
            self.last = link.int_stack(0, format);
        } else {
            let tag = Tag::of(protocol, header);
            if !tag.is_ack() || self.flying.is_empty() {
                link.header[0] =
                    header.with(protocol.header.tag, tag.with_is_ack(false).raw_value()).0;
                return;
            }
        }
        let named =
            (protocol.sender_of(header), protocol.addressing.body(Header(link.data[0].into())));
        let oldest = self.flying.iter().position(|&it| it == named).unwrap_or(0);
        let Some((peer, body)) = self.flying.remove(oldest) else { return };
        link.header[0] = from(protocol, header, peer);
        link.data[0] = link.data[0] & !low_bits(protocol.body_width()) | u64::from(body);
    }
}
