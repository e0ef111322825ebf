//! Stimulus for the allocator and for a whole switch.

use super::sender::{FarEnds, SAME_DESTINATION, legal_address};
use super::{Dice, Knob, Stimulus};
use crate::hw::set::bit;
use crate::hw::switch::allocator::{AllocatorBlock, AllocatorInputs};
use crate::hw::switch::switch::{Switch, SwitchInputs};

#[derive(Default)]
pub struct RequestMatrix;

impl Stimulus<AllocatorBlock> for RequestMatrix {
    fn shape(&self, dice: &mut Dice, twin: &AllocatorBlock, inputs: &mut AllocatorInputs) {
        const ACTIVE: Knob = Knob(0);
        const DENSITY: Knob = Knob(1);
        const SAME_OUTPUT: Knob = Knob(2);
        const REST: Knob = Knob(3);
        inputs.rest &= dice.chance(REST);
        inputs.req.fill_with(|| match (dice.chance(ACTIVE), twin.one_request) {
            (false, _) => 0,
            (true, false) => dice.set(DENSITY, twin.n),
            (true, true) => bit(dice.biased(SAME_OUTPUT, twin.n)),
        });
    }

    fn constrain(&mut self, twin: &AllocatorBlock, inputs: &mut AllocatorInputs) {
        if twin.one_request {
            inputs.req.iter_mut().for_each(|row| *row &= row.wrapping_neg());
        }
    }
}

#[derive(Default)]
pub struct Neighbours {
    /// The stage and the home, which the first cycle after a reset decides.
    straps: Option<(u64, u64)>,
    far_ends: FarEnds,
}

impl Stimulus<Switch> for Neighbours {
    fn shape(&self, dice: &mut Dice, twin: &Switch, inputs: &mut SwitchInputs) {
        let addressing = twin.protocol.addressing;
        let home = self.straps.map_or(0, |(_, home)| home as u32);
        FarEnds::shape(dice, &twin.protocol, &mut inputs.links, |dice| {
            // Nearly all random destinations would go up, so each keeps some upper digits of home.
            let node = dice.biased(SAME_DESTINATION, addressing.nodes() as usize);
            let own_digits = dice.biased(SAME_DESTINATION, addressing.stages as usize) as u32 + 1;
            let kept = u32::MAX << (own_digits * addressing.digit_width);
            home & kept | addressing.address(node as u32) & !kept
        });
    }

    fn constrain(&mut self, twin: &Switch, inputs: &mut SwitchInputs) {
        let (protocol, addressing) = (&twin.protocol, twin.protocol.addressing);
        (inputs.stage, inputs.home) = *self.straps.get_or_insert_with(|| {
            let home = legal_address(addressing, inputs.home as u32);
            (inputs.stage % u64::from(addressing.stages), home.into())
        });
        self.far_ends.constrain(
            protocol,
            &mut inputs.links,
            |input, lane| protocol.lane_flits - twin.flits(input, lane),
            |output, lane| twin.crossbar.credits(output, lane).is_owed(),
        );
    }
}
