//! Stimulus for a NIC: its host, and the switch at the other end of its link.

use super::sender::{FIRST_FREE_KNOB, FarEnds, SAME_DESTINATION, legal_address};
use super::{Dice, Knob, Stimulus};
use crate::hw::flit::BODY_WIDTH;
use crate::hw::nic::nic::{Nic, NicInputs};
use crate::hw::set::low_bits;

const POST: Knob = Knob(FIRST_FREE_KNOB);
const RECEIVE: Knob = Knob(FIRST_FREE_KNOB + 1);
const SAME_SIZE: Knob = Knob(FIRST_FREE_KNOB + 2);
const ANY_SIZE: Knob = Knob(FIRST_FREE_KNOB + 3);

#[derive(Default)]
pub struct HostAndLink {
    /// The address and the salt.
    straps: Option<(u64, u64)>,
    far_end: FarEnds,
}

impl Stimulus<Nic> for HostAndLink {
    fn shape(&self, dice: &mut Dice, twin: &Nic, inputs: &mut NicInputs) {
        let (protocol, host) = (&twin.protocol, &mut inputs.host);
        let any_node = |dice: &mut Dice| {
            let node = dice.biased(SAME_DESTINATION, protocol.addressing.nodes() as usize);
            protocol.addressing.address(node as u32)
        };
        FarEnds::shape(dice, protocol, &mut inputs.link, any_node);
        if protocol.becn() != 0 {
            // BECNs must come from the nodes that flows go to.
            let source = BODY_WIDTH + protocol.addressing.width();
            inputs.link.header[0] &= !(low_bits(protocol.addressing.width()) << source);
            inputs.link.header[0] |= u64::from(any_node(dice)) << source;
        }
        host.recv_ready[0] = dice.chance(RECEIVE).into();
        host.post_valid[0] = dice.chance(POST).into();
        if host.post_valid[0] != 0 {
            host.post_destination[0] = any_node(dice).into();
            // A huge flow holds its entry until the next reset.
            if dice.reset_will_come && dice.chance(ANY_SIZE) && dice.below(8) == 0 {
                host.post_flits[0] >>= dice.below(twin.size_width as usize);
            } else {
                let flits = 1 + dice.biased(SAME_SIZE, 3 * protocol.packet_flits() as usize);
                host.post_flits[0] = flits as u64 & low_bits(twin.size_width);
            }
        }
    }

    fn constrain(&mut self, twin: &Nic, inputs: &mut NicInputs) {
        let (protocol, host) = (&twin.protocol, &mut inputs.host);
        let legal = |address: u64| u64::from(legal_address(protocol.addressing, address as u32));
        (inputs.address, inputs.salt) =
            *self.straps.get_or_insert_with(|| (legal(inputs.address), inputs.salt));
        if host.post_valid[0] != 0 {
            host.post_destination[0] = legal(host.post_destination[0]);
            host.post_class[0] %= protocol.host_classes() as u64;
            host.post_flits[0] = host.post_flits[0].max(1);
        }
        self.far_end.constrain(
            protocol,
            &mut inputs.link,
            |_, _| twin.receiver.room(),
            |_, lane| twin.sender.credits.used(lane)[0] > 0,
        );
    }
}
