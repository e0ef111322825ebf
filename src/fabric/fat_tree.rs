//! Twin of `fl_fat_tree`: switches, links and NICs, and the loop that steps those with work.

mod view;

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::host_side::HostActions;
use super::links::Links;
use super::node_set::NodeSet;
use super::tally::Tally;
use super::topology::{End, Topology};
use crate::hw::Twin;
use crate::hw::addressing::Addressing;
use crate::hw::common::link::{MAX_LATENCY, link_registers};
use crate::hw::flit::{Flit, Lane};
use crate::hw::keys::Notice;
use crate::hw::nic::nic::{HostPins, Nic, host_outputs};
use crate::hw::nic::nic_sender::Fetch;
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{FlowControl, SALT_WIDTH, headroom};
use crate::hw::probe::{Probe, scope};
use crate::hw::switch::round::{Event, Wires};
use crate::hw::switch::switch::Switch;
use crate::hw::trail::Trail;
use crate::scenario::Scenario;

#[derive(Clone, Debug)]
pub struct FatTree {
    pub topology: Rc<Topology>,
    pub switches: Vec<Switch>,
    pub nics: Vec<Nic>,
    pub links: Links,
    pub tally: Tally,
    busy_switches: NodeSet,
    /// The NICs that have something to schedule, flits for their host, and credits to repay.
    backlogged: NodeSet,
    offering: NodeSet,
    owing: NodeSet,
    /// Under PFC, the NICs that may have a lane to pause or resume.
    pausing: NodeSet,
    fetches: Vec<(u32, Fetch)>,
    /// The NICs with a flit, and those with a credit, in their output register.
    sent: Vec<u32>,
    credited: Vec<u32>,
    flit_hops: u64,
    /// The steps since reset.
    cycle: u64,
}

struct SwitchWires<'a> {
    peers: &'a [End],
    links: &'a mut Links,
    stage: u32,
    tally: &'a mut Tally,
}

impl Wires for SwitchWires<'_> {
    #[inline(always)]
    fn flit(&mut self, output: usize, flit: Flit) {
        self.links.flits.send(self.peers[output], flit);
    }

    fn trail(&mut self, output: usize, trail: &Trail) {
        self.links.send_trail(self.peers[output], *trail);
    }

    #[inline(always)]
    fn credit(&mut self, input: usize, lane: Lane) {
        self.links.credits.send(self.peers[input], lane);
    }

    fn notice(&mut self, input: usize, notice: Notice) {
        self.links.notices.send(self.peers[input], notice);
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        self.tally.note(self.stage, event);
    }
}

impl FatTree {
    pub fn for_scenario(scenario: &Scenario) -> Result<Self> {
        let mut network = Self::new(&mut scenario.parameters())?;
        network.strap(scenario.salt());
        Ok(network)
    }

    /// Only in the state after reset.
    fn strap(&mut self, salt: u16) {
        for (index, switch) in self.switches.iter_mut().enumerate() {
            switch.strap(self.topology.straps(index, salt));
        }
        for (node, Nic { sender, .. }) in (0..).zip(&mut self.nics) {
            (sender.address, sender.salt) = (self.topology.addressing.address(node), salt);
        }
    }

    pub fn salt(&self) -> u16 {
        self.nics[0].sender.salt
    }

    /// Whether a step without host actions would change nothing.
    pub fn is_idle(&self) -> bool {
        self.links.is_empty()
            && self.fetches.is_empty()
            && [&self.busy_switches, &self.backlogged, &self.offering, &self.owing, &self.pausing]
                .iter()
                .all(|set| set.is_empty())
    }

    /// One clock edge. All that goes on a link is a register, so the order of the parts does not matter.
    pub fn step(&mut self, hosts: &HostActions) {
        self.step_senders(hosts);
        self.step_receivers(hosts);
        self.step_switches();
        self.deliver();
        self.links.advance();
        self.tally.close_cycle();
        self.cycle += 1;
    }

    /// Brings the time of the idle switches up to date, for their registers to be compared.
    pub fn set_clocks(&mut self) {
        self.switches.iter_mut().flat_map(Switch::telemetry).for_each(|it| it.cycle = self.cycle);
    }

    fn step_senders(&mut self, hosts: &HostActions) {
        let (nics, protocol) = (&mut self.nics[..], &self.switches[0].protocol);
        self.sent.drain(..).for_each(|node| nics[node as usize].sender.rest());
        for ((node, _), &payload) in self.fetches.drain(..).zip(&hosts.payloads) {
            let flit = nics[node as usize].sender.send(protocol, payload);
            self.links.flits.send(self.topology.nic_peer(node as usize), flit);
            self.sent.push(node);
        }
        hosts.posts.iter().for_each(|&(node, post)| nics[node as usize].sender.admit(post));
        self.backlogged.retain(|node| {
            let nic = &mut nics[node];
            if let Some(flit) = nic.sender.send_control(protocol) {
                self.links.flits.send(self.topology.nic_peer(node), flit);
                self.sent.push(node as u32);
                self.tally.control_sent += 1;
            }
            let pushes_back = nic.transport.reservations().is_some_and(|it| it.pushes_back());
            self.tally.reservations.full_cycles += u64::from(pushes_back);
            nic.schedule(protocol);
            if protocol.transport.reserves() && nic.receiver.owes() {
                self.owing.insert(node);
            }
            if let Some(fetch) = nic.sender.fetch() {
                self.fetches.push((node as u32, fetch));
            }
            nic.has_backlog()
        });
        if let Some(trails) = &mut self.links.trails {
            for node in self.sent.iter().map(|&node| node as usize) {
                nics[node]
                    .trail()
                    .into_iter()
                    .for_each(|it| trails.send(self.topology.nic_peer(node), it));
            }
        }
        for &(node, post) in &hosts.posts {
            nics[node as usize].post(protocol, post);
            self.backlogged.insert(node as usize);
        }
    }

    fn step_receivers(&mut self, hosts: &HostActions) {
        self.step_pauses();
        self.credited.drain(..).for_each(|node| self.nics[node as usize].receiver.rest());
        self.credited.extend_from_slice(&hosts.accepts);
        let protocol = &self.switches[0].protocol;
        let mut repay = |node, lane| match protocol.allotment.flow_control {
            FlowControl::Credit => self.links.credits.send(self.topology.nic_peer(node), lane),
            FlowControl::Pfc => self.pausing.insert(node),
        };
        for node in hosts.accepts.iter().map(|&node| node as usize) {
            let nic = &mut self.nics[node];
            repay(node, nic.deliver(protocol));
            self.offering.assign(node, nic.receiver.flits() > 0);
            if protocol.transport.keeps_entries() && nic.has_backlog() {
                self.backlogged.insert(node);
            }
        }
        self.owing.retain(|node| {
            let receiver = &mut self.nics[node].receiver;
            if let Some(lane) = receiver.repay(protocol) {
                repay(node, lane);
                self.credited.push(node as u32);
            }
            receiver.owes()
        });
    }

    fn step_pauses(&mut self) {
        self.pausing.retain(|node| {
            let nic = &mut self.nics[node];
            nic.speak(|lane, pauses| {
                self.links.credits.send(self.topology.nic_peer(node), lane);
                self.tally.note(0, if pauses { Event::Paused } else { Event::Resumed });
            });
            nic.pfc.as_ref().is_some_and(|pfc| !pfc.is_idle())
        });
    }

    fn step_switches(&mut self) {
        let before = self.links.flits.just_sent();
        self.busy_switches.retain(
            #[inline(always)]
            |index| {
                let (switch, peers) =
                    (&mut self.switches[index], self.topology.switch_peers(index));
                let (links, tally) = (&mut self.links, &mut self.tally);
                let stage = switch.router.route.straps.stage;
                switch.telemetry().into_iter().for_each(|it| it.cycle = self.cycle);
                switch.advance(&mut SwitchWires { peers, links, stage, tally });
                !switch.is_idle()
            },
        );
        self.flit_hops += (self.links.flits.just_sent() - before) as u64;
    }

    fn deliver(&mut self) {
        let Links { flits, credits, notices, trails, .. } = &self.links;
        if let Some(trails) = trails {
            for (switch, input, trail) in trails.at_switches() {
                self.switches[switch]
                    .telemetry()
                    .into_iter()
                    .for_each(|it| it.arriving[input] = trail);
            }
            for (node, trail) in trails.at_nics() {
                self.nics[node].transport.hpcc_mut().into_iter().for_each(|it| it.arriving = trail);
            }
        }
        for (switch, input, flit) in flits.at_switches() {
            self.switches[switch].receive(input, flit);
            self.busy_switches.insert(switch);
        }
        for (switch, output, lane) in credits.at_switches() {
            self.switches[switch].outputs.credit(output, lane);
            if !self.switches[switch].is_settled() {
                self.busy_switches.insert(switch);
            }
        }
        for (switch, output, notice) in notices.at_switches() {
            self.switches[switch].outputs.notice(output, notice);
        }
        let protocol = &self.switches[0].protocol;
        for (node, flit) in flits.at_nics() {
            if self.nics[node].receive(protocol, flit) {
                self.offering.insert(node);
            } else {
                self.owing.insert(node);
                self.tally.control_arrived += 1;
            }
            if protocol.allotment.flow_control == FlowControl::Pfc {
                self.pausing.insert(node);
            }
            if flit.head && flit.header.0 & (protocol.mark_bit() | protocol.control_bit()) != 0 {
                self.backlogged.insert(node);
            }
        }
        notices.at_nics().for_each(|(node, notice)| self.nics[node].notice(notice));
        for (node, lane) in credits.at_nics() {
            self.nics[node].sender.credit(lane);
        }
    }
}

#[derive(Default)]
pub struct TreeInputs {
    pub salt: u64,
    pub hosts: HostPins,
}

impl Twin for FatTree {
    const MODULE: &'static str = "fl_fat_tree";
    type Inputs = TreeInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let addressing = Addressing::read(parameters, 2)?;
        ensure!(addressing.up_ports > 0 || addressing.stages == 1, "a tree needs UpPorts");
        let latency = parameters.number("Latency", 1, 1..=MAX_LATENCY, "Cycles of a link")?;
        let (switch, nic) = (Switch::in_tree(parameters, addressing)?, Nic::new(parameters)?);

        let (protocol, has_trails) = (nic.protocol, nic.protocol.format.trail.is_some());
        let needed = headroom(latency, protocol.packet_flits() as usize);
        ensure!(
            nic.pfc.as_ref().is_none_or(
                |pfc| pfc.pause_flits as usize + needed <= protocol.allotment.reserve as usize
            ),
            "PauseFlits leaves a lane too little headroom for this Latency, which needs {needed}"
        );

        let topology = Rc::new(Topology::new(addressing));
        let (switches, nics) = (vec![switch; topology.switches], vec![nic; topology.nodes]);
        let mut network = Self {
            busy_switches: NodeSet::new(topology.switches),
            backlogged: NodeSet::new(topology.nodes),
            offering: NodeSet::new(topology.nodes),
            owing: NodeSet::new(topology.nodes),
            pausing: NodeSet::new(topology.nodes),
            tally: Tally::new(addressing.stages),
            topology,
            switches,
            nics,
            links: Links::new(latency, has_trails),
            fetches: Vec::new(),
            sent: Vec::new(),
            credited: Vec::new(),
            flit_hops: 0,
            cycle: 0,
        };
        network.strap(0);
        Ok(network)
    }

    fn pins(&self, inputs: &mut TreeInputs, pins: &mut impl Pins) {
        pins.word("salt_i", SALT_WIDTH, &mut inputs.salt);
        inputs.hosts.pins(pins, &self.nics[0], self.nics.len());
    }

    fn registers(&self, probe: &mut impl Probe) {
        for (w, switch) in self.switches.iter().enumerate() {
            scope!(probe, "g_switch[{w}].u_switch", switch.registers(probe));
        }
        for (n, nic) in self.nics.iter().enumerate() {
            scope!(probe, "g_node[{n}].u_nic", nic.registers(probe));
        }
        let (format, stages) = (self.nics[0].protocol.format, self.links.latency - 1);
        for (e, near, far) in self.topology.links() {
            let (flits, credits) =
                (self.links.flits.stages(far, stages), self.links.credits.stages(near, stages));
            let notices = self.links.notices.stages(near, stages);
            scope!(
                probe,
                "g_end[{e}].g_linked.u_link",
                link_registers(probe, format, stages, flits, credits, notices)
            );
            if let Some((format, trails)) =
                format.trail.zip(self.links.trails.as_ref()).filter(|_| stages > 0)
            {
                let trails = trails.stages(far, stages);
                scope!(
                    probe,
                    "g_end[{e}].g_linked.g_trails",
                    format.show(probe, "trail_q", stages, trails)
                );
            }
        }
    }

    fn tick(&mut self, TreeInputs { salt, hosts: inputs }: &TreeInputs, outputs: &mut impl Probe) {
        if *salt != u64::from(self.salt()) {
            self.strap(*salt as u16);
        }
        host_outputs(&self.nics, outputs);
        let mut hosts = HostActions::default();
        for (node, nic) in self.nics.iter_mut().enumerate() {
            hosts.posts.extend(inputs.post(node, nic).map(|post| (node as u32, post)));
            hosts.payloads.extend(nic.sender.fetch().map(|_| inputs.payload(node)));
            let accepts = inputs.recv_ready[node] != 0 && nic.receiver.offers();
            hosts.accepts.extend(accepts.then_some(node as u32));
        }
        self.step(&hosts);
        self.set_clocks();
    }
}
