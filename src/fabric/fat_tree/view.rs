//! What the hosts and the reports see of a [`FatTree`].

use super::FatTree;
use crate::fabric::host_side::HostSide;
use crate::fabric::tally::Tally;
use crate::fabric::topology::End;
use crate::hw::flit::Flit;
use crate::hw::nic::nic_sender::Fetch;
use crate::hw::pkg::Transport;
use crate::report::statistics::{Congestion, Pauses, RateControl, Reservations};

impl FatTree {
    /// The flits in the input buffer of one end.
    pub fn held(&self, End { unit, port, is_nic }: End) -> usize {
        match is_nic {
            true => self.nics[unit as usize].receiver.flits(),
            false => self.switches[unit as usize].held(port.into()),
        }
    }

    /// The flits stored at each input of each switch.
    fn stored(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.switches.iter().enumerate().flat_map(|(index, switch)| {
            (0..switch.ports).map(move |input| (index, input, switch.held(input)))
        })
    }
}

impl HostSide for FatTree {
    #[inline(always)]
    fn free_entry(&self, node: usize) -> Option<u8> {
        self.nics[node].sender.free_entry()
    }

    fn live_entries(&self, node: usize) -> u64 {
        self.nics[node].sender.table.live()
    }

    fn fetches(&self) -> &[(u32, Fetch)] {
        &self.fetches
    }

    #[inline(always)]
    fn offers(&self, mut visit: impl FnMut(usize, Flit)) {
        self.offering.for_each(|node| {
            if let Some(flit) = self.nics[node].receiver.offer() {
                visit(node, flit);
            }
        });
    }

    fn flit_hops(&self) -> u64 {
        self.flit_hops
    }

    fn flits_inside(&self) -> Option<u64> {
        let in_switches: usize = self.stored().map(|(_, _, flits)| flits).sum();
        let in_nics: usize = self.nics.iter().map(|nic| nic.receiver.flits()).sum();
        let all = (in_switches + in_nics + self.links.flits.in_flight()) as u64;
        let dropped = self.tally.reservations.dropped_flits;
        Some((all + dropped).saturating_sub(self.tally.control_in_flight()))
    }

    fn congestion(&self, cycles: u64) -> Option<Congestion> {
        let protocol = self.nics[0].protocol;
        let (isolates, throttles) =
            (protocol.keys.is_some(), protocol.transport == Transport::IbCc);
        (isolates || throttles).then(|| Congestion {
            isolates,
            throttles,
            ..self.tally.congestion(cycles)
        })
    }

    fn reservations(&self) -> Option<Reservations> {
        let Tally { control_sent: control_flits, reservations, .. } = self.tally;
        let reserves = self.nics[0].protocol.transport.reserves();
        reserves.then_some(Reservations { control_flits, ..reservations })
    }

    fn rate_control(&self) -> Option<RateControl> {
        let Tally { control_sent: control_flits, .. } = self.tally;
        let (paces, marks) = (self.nics[0].protocol.transport.paces(), self.tally.marks());
        paces.then_some(RateControl { marks, control_flits })
    }

    fn pauses(&self) -> Option<Pauses> {
        self.nics[0].pfc.as_ref().map(|_| self.tally.pauses)
    }

    fn longest_queue(&self) -> Option<u32> {
        self.switches[0].outputs.feedback.as_ref()?;
        let mut longest = 0;
        self.busy_switches.for_each(|switch| {
            let backlog =
                self.switches[switch].outputs.feedback.iter().map(|it| it.backlog.longest());
            longest = backlog.fold(longest, u32::max);
        });
        Some(longest)
    }

    fn is_paused(&self) -> bool {
        self.tally.paused > 0
    }

    fn backlog(&self) -> Vec<String> {
        let at_nics = self.nics.iter().map(|nic| nic.receiver.flits()).enumerate();
        let at_nics = at_nics.filter(|&(_, flits)| flits > 0);
        let at_nics =
            at_nics.map(|(node, flits)| format!("node {node} has not taken {flits} flits"));
        let at_switches =
            self.stored().filter(|&(_, _, flits)| flits > 0).map(|(switch, input, flits)| {
                let stage = self.topology.place(switch).stage;
                format!("switch {switch} (stage {stage}) holds {flits} flits at input {input}")
            });
        at_nics.chain(at_switches).collect()
    }
}
