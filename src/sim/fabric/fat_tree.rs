//! Twin of `fl_fat_tree`: switches, links and NICs, stepped by regions.

mod hops;
mod management;
mod nics;
mod rest;
mod setup;
mod switches;
mod view;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::host_side::HostActions;
use super::layered_links::{self, LayeredLinks};
use super::links::{Batch, Links};
use super::tally::Tally;
use super::topology::Topology;
use crate::hw::Twin;
use crate::hw::addressing::Addressing;
use crate::hw::common::link::link_registers;
use crate::hw::config::link::{LATENCY, LATENCY_1, LATENCY_2, LATENCY_3};
use crate::hw::csr::axil_port::Request;
use crate::hw::csr::csr::BusPins;
use crate::hw::nic::host_ports::{HostPins, host_outputs};
use crate::hw::nic::nic::Nic;
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{SALT_WIDTH, headroom};
use crate::hw::probe::{Probe, scope};
use crate::hw::switch::switch::{SetupPins, Switch};
use crate::hw::tree_shape::TreeShape;
use crate::sim::scenario::{Reach, Scenario};
use nics::Nics;
use setup::Setup;
use switches::Switches;

/// A cycle in which switches put fewer flits in the mail is over before a second thread could help.
pub const SHARED_WORK: u64 = 300;

#[derive(Clone, Debug)]
pub struct FatTree {
    pub topology: Arc<Topology>,
    pub switches: Switches,
    pub nics: Nics,
    pub links: Links,
    /// Those with the link layer, which `fl_fat_tree` does not have.
    pub layered: Option<Box<LayeredLinks>>,
    pub tally: Tally,
    setup: Arc<Setup>,
    /// The steps since reset.
    pub cycle: u64,
}

/// Those of the rayon pool that this thread is in.
pub fn pool_threads() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// What every region may read in a step.
#[derive(Clone, Copy)]
struct Cycle<'a> {
    number: u64,
    topology: &'a Topology,
    arriving: &'a Batch,
    is_shared: bool,
}

/// As `chunks_mut`, which in a `zip` would cost every cycle a division. It goes on with empty
/// slices, so the other side of the `zip` must end.
#[inline(always)]
fn shares<T>(mut units: &mut [T], size: usize) -> impl Iterator<Item = &mut [T]> {
    std::iter::from_fn(move || units.split_off_mut(..size.min(units.len())))
}

#[inline(always)]
fn each<T: Send>(cycle: Cycle<'_>, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if cycle.is_shared { tasks.par_bridge().for_each(&work) } else { tasks.for_each(work) }
}

impl FatTree {
    /// Ready for its first flow. Each packet travels as its head alone, unless counters or a link
    /// layer must see every flit.
    pub fn for_scenario(scenario: &Scenario) -> Result<Self> {
        let mut network = Self::with_bodies(scenario)?;
        if !network.has_registers() && network.layered.is_none() {
            network.switches.iter_mut().for_each(|switch| switch.has_bodies = false);
            for Nic { sender, receiver, .. } in network.nics.iter_mut() {
                (sender.has_bodies, receiver.has_bodies) = (false, false);
            }
        }
        Ok(network)
    }

    /// Ready for its first flow, and carrying every flit as it does in lockstep.
    pub fn with_bodies(scenario: &Scenario) -> Result<Self> {
        let mut network = Self::after_reset(scenario)?;
        (0..network.starting_cycles()).for_each(|_| network.step(&HostActions::default()));
        Ok(network)
    }

    /// Those after a reset in which the NICs take no flow, tables or registers are written, or links
    /// come up. A run's cycles count from their end.
    pub fn starting_cycles(&self) -> u64 {
        let bring_up = self.layered.as_ref().map_or(0, |it| it.starting_cycles);
        self.setup.cycles().max(self.nics[0].sweep.rows.into()).max(bring_up)
    }

    pub fn has_routes(&self) -> bool {
        self.cycle >= self.setup.cycles()
    }

    /// `pace_i` and `table_i` of some switches, so many cycles after a reset.
    pub fn drive_setup(&self, switches: Range<usize>, cycle: u64, pins: &mut SetupPins) {
        self.setup.drive(&self.topology, switches, cycle, pins);
    }

    /// What is on the bus of every switch, and of every NIC, so many cycles after a reset.
    pub fn bus_requests(&self, cycle: u64) -> [Request; 2] {
        self.setup.requests(cycle)
    }

    fn writes_tables(&self) -> bool {
        self.cycle < self.setup.table_cycles()
    }

    /// Does to each switch what its setup pins say in this cycle.
    fn apply_setup(&mut self, apply: fn(&SetupPins, &mut Switch, usize)) {
        let mut pins = SetupPins::default();
        self.drive_setup(0..self.switches.len(), self.cycle, &mut pins);
        self.switches
            .iter_mut()
            .enumerate()
            .for_each(|(index, switch)| apply(&pins, switch, index));
    }

    fn fill_tables(&mut self, reach: impl FnOnce() -> Reach) {
        let protocol = self.nics.protocol;
        if protocol.has_table {
            Arc::make_mut(&mut self.setup).fill_tables(&self.topology, &reach(), protocol.routing);
        }
    }

    pub fn after_reset(scenario: &Scenario) -> Result<Self> {
        let mut network = Self::without_tables(&mut scenario.parameters())?;
        network.strap(scenario.salt());
        network.fill_tables(|| scenario.reach());
        if scenario.link.slowest_pace > 0 {
            Arc::make_mut(&mut network.setup).pace(&network.topology, scenario);
            network.apply_setup(SetupPins::strap);
        }
        let (Self { topology, links, .. }, format) = (&network, network.nics.protocol.format);
        network.layered = LayeredLinks::new(scenario, topology, links, format)?.map(Box::new);
        let blocks = [&network.switches[0].csr, &network.nics[0].csr];
        if let [Some(switch), Some(nic)] = blocks {
            Arc::make_mut(&mut network.setup).plan_writes([switch, nic], &scenario.registers);
        }
        Ok(network)
    }

    fn without_tables(parameters: &mut Parameters) -> Result<Self> {
        let addressing = Self::read_shape(parameters)?;
        ensure!(addressing.up_ports > 0 || addressing.stages() == 1, "a tree needs UpPorts");
        let mut latencies = [parameters.get(&LATENCY)?; 4];
        for (stage, key) in (1..).zip([&LATENCY_1, &LATENCY_2, &LATENCY_3]) {
            latencies[stage] = parameters.get_or(key, latencies[stage - 1])?;
        }
        let latency = latencies.into_iter().max().unwrap_or(1);
        let (switch, nic) = (Switch::in_tree(parameters, *addressing)?, Nic::new(parameters)?);

        let protocol = nic.protocol;
        let needed = headroom(latency, protocol.packet_flits() as usize, switch.is_pipelined())
            + protocol.transport.output_lag(switch.is_pipelined())
            + nic.sender.output.latency();
        ensure!(
            nic.pfc
                .as_ref()
                .is_none_or(|pfc| pfc.urgent_flits as usize + needed
                    <= protocol.credit_config.reserve as usize),
            "PauseFlits leaves a lane too little headroom for this Latency, which needs {needed}"
        );

        let topology = Arc::new(Topology::new(protocol.addressing, latency));
        let mut network = Self {
            switches: Switches::new(switch, &topology),
            nics: Nics::new(nic, &topology),
            links: Links::new(latencies, topology.regions.count),
            layered: None,
            tally: Tally::new(addressing.stages()),
            setup: Arc::default(),
            topology,
            cycle: 0,
        };
        network.strap(0);
        Ok(network)
    }

    pub fn read_shape(parameters: &mut Parameters) -> Result<Addressing> {
        Addressing::new(TreeShape::read(parameters, 2)?)
    }

    /// Only in the state after reset.
    pub fn strap(&mut self, salt: u16) {
        for (index, switch) in self.switches.iter_mut().enumerate() {
            switch.strap(self.topology.straps(index, salt));
        }
        for (node, Nic { sender, .. }) in (0..).zip(self.nics.iter_mut()) {
            (sender.address, sender.salt) = (self.topology.addressing.address(node), salt);
        }
    }

    /// Those of the link layer.
    pub fn endpoints(&self) -> &[layered_links::Endpoint] {
        self.layered.as_ref().map_or(&[], |it| it.endpoints())
    }

    pub fn salt(&self) -> u16 {
        self.nics[0].sender.salt
    }

    /// Whether a step without host actions would change nothing. A link layer never rests.
    pub fn is_idle(&self) -> bool {
        self.layered.is_none()
            && self.links.is_empty()
            && self.nics.are_idle(self.cycle)
            && self.switches.are_idle(self.cycle)
            && self.all_registers().all(|csr| csr.is_idle())
    }

    /// Takes so many clock edges, while it is idle.
    pub fn skip(&mut self, cycles: u64) {
        self.cycle += cycles;
        self.skip_registers(cycles);
    }

    /// One clock edge.
    pub fn step(&mut self, hosts: &HostActions) {
        self.step_with(1, |_| hosts);
    }

    /// One clock edge, with hosts that `act` on what they see of the NICs. All that goes on a link
    /// is a register, so the regions may step in any order, on the `threads` of the present rayon
    /// pool.
    pub fn step_with<'a>(
        &mut self,
        threads: usize,
        act: impl FnOnce(&Nics) -> &'a HostActions + Send,
    ) {
        if self.has_registers() {
            self.step_registers();
        }
        let (arriving, outboxes) = self.links.ends();
        let (from_nics, from_switches) = outboxes.split_at_mut(self.topology.regions.of_nics);
        let is_shared = threads > 1 && self.switches.work() >= SHARED_WORK;
        let cycle = Cycle { number: self.cycle, topology: &self.topology, arriving, is_shared };
        let step_nics = || {
            let hosts = act(&self.nics);
            self.nics.step(hosts, cycle, from_nics);
        };
        let mut step_switches = || self.switches.step(cycle, from_switches);
        if is_shared {
            rayon::join(step_nics, step_switches);
        } else {
            step_nics();
            step_switches();
        }
        match &mut self.layered {
            Some(layered) => layered.advance(&mut self.links, &self.topology, threads),
            None => self.links.advance(),
        }
        self.nics.take_events(|event| self.tally.note(0, event));
        self.switches.take_events(|stage, event| self.tally.note(stage, event));
        self.tally.close_cycle();
        if self.writes_tables() {
            self.apply_setup(SetupPins::write);
        }
        if self.has_registers() {
            self.apply_registers();
        }
        self.cycle += 1;
    }

    /// Brings the time of the sleeping switches and NICs up to date, for their registers to be read.
    pub fn set_clocks(&mut self) {
        self.switches.iter_mut().for_each(|switch| switch.set_clock(self.cycle));
        self.nics.iter_mut().for_each(|nic| nic.set_clock(self.cycle));
    }

    /// After a step: none sleeps in the next.
    #[cfg(test)]
    pub fn wake_all(&mut self) {
        (0..self.switches.len()).for_each(|index| self.switches.wake(index, self.cycle - 1));
        (0..self.nics.len()).for_each(|node| self.nics.wake(node, self.cycle - 1));
    }

    /// Those of `fl_fat_tree`.
    pub fn outputs(&self, probe: &mut impl Probe) {
        host_outputs(&self.nics, probe);
        if self.has_registers() {
            BusPins::show(probe, self.switches.len() + self.nics.len(), self.all_registers());
        }
    }
}

#[derive(Default)]
pub struct TreeInputs {
    pub salt: u64,
    pub hosts: HostPins,
    /// The model keeps its own setup, which these must follow.
    pub setup: SetupPins,
    pub buses: BusPins,
}

impl Twin for FatTree {
    const MODULE: &'static str = "fl_fat_tree";
    type Inputs = TreeInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let mut network = Self::without_tables(parameters)?;
        let shape = *network.topology.addressing;
        network.fill_tables(|| Reach::new(shape, std::iter::empty()));
        Ok(network)
    }

    fn pins(&self, inputs: &mut TreeInputs, pins: &mut impl Pins) {
        pins.word("salt_i", SALT_WIDTH, &mut inputs.salt);
        inputs.hosts.pins(pins, &self.nics[0], self.nics.len());
        inputs.setup.pins(pins, &self.switches[0], self.switches.len());
        if self.has_registers() {
            inputs.buses.pins(pins, self.switches.len() + self.nics.len());
        }
    }

    fn registers(&self, probe: &mut impl Probe) {
        for (w, switch) in self.switches.iter().enumerate() {
            scope!(probe, "g_switch[{w}].u_switch", switch.registers(probe));
        }
        for (n, nic) in self.nics.iter().enumerate() {
            scope!(probe, "g_node[{n}].u_nic", nic.registers(probe));
        }
        let format = self.nics[0].protocol.format;
        for (e, near, far) in self.topology.links() {
            let stages = self.links.latency_of(far) - 1;
            let flits = self.links.stages(far, stages, |mail| &mail.flits);
            let credits = self.links.stages(near, stages, |mail| &mail.credits);
            let credits = credits.map(|(stage, credit)| (stage, credit.lane));
            let xon_xoff_messages = self.links.stages(near, stages, |mail| &mail.xon_xoff_messages);
            scope!(
                probe,
                "g_end[{e}].g_linked.u_link",
                link_registers(probe, format, stages, flits, credits, xon_xoff_messages)
            );
            if let Some(format) = format.int_stack.filter(|_| stages > 0) {
                let int_stacks = self.links.stages(far, stages, |mail| &mail.int_stacks);
                scope!(
                    probe,
                    "g_end[{e}].g_linked.u_link.g_int",
                    format.show(probe, "int_stack_q", stages, int_stacks)
                );
            }
        }
    }

    fn tick(
        &mut self,
        TreeInputs { salt, hosts: inputs, .. }: &TreeInputs,
        outputs: &mut impl Probe,
    ) {
        if *salt != u64::from(self.salt()) {
            self.strap(*salt as u16);
        }
        self.outputs(outputs);
        let mut hosts = HostActions::default();
        for (node, nic) in self.nics.iter_mut().enumerate() {
            hosts.posts.extend(inputs.post(node, nic).map(|post| (node as u32, post)));
            nic.sender.output.answer(&nic.protocol, inputs.payload(node));
            hosts.payloads.extend(nic.sender.fetch().map(|_| inputs.payload(node)));
            let accepts = inputs.recv_ready[node] != 0 && nic.offer().is_some();
            hosts.accepts.extend(accepts.then_some((node as u32, 1)));
        }
        self.step(&hosts);
        self.set_clocks();
    }
}
