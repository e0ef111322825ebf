//! The wiring of a fat-tree, numbered as in `fl_fat_tree`. One stage is a crossbar.

use std::ops::Range;

use crate::hw::addressing::Addressing;
use crate::hw::switch::route::Straps;

/// One end of a link: a port of a switch, or a node's NIC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    /// The switch, or the node.
    pub unit: u32,
    pub port: u8,
    pub is_nic: bool,
}

impl End {
    /// Beyond an up port of the top stage, which no route uses.
    const OPEN: Self = Self { unit: u32::MAX, port: 0, is_nic: false };

    pub fn is_linked(self) -> bool {
        self != Self::OPEN
    }

    fn nic(node: usize) -> Self {
        Self { unit: node as u32, port: 0, is_nic: true }
    }

    fn switch(switch: usize, port: usize) -> Self {
        Self { unit: switch as u32, port: port as u8, is_nic: false }
    }
}

/// The switches of one group of a stage have the same nodes below them.
pub struct Place {
    pub stage: u32,
    pub group: usize,
    pub path: usize,
}

#[derive(Debug)]
pub struct Topology {
    pub addressing: Addressing,
    pub nodes: usize,
    pub switches: usize,
    pub ports: usize,
    /// The number of each stage's first switch, and last the number of switches.
    firsts: Box<[usize]>,
    /// The far end of each port of each switch, then of each NIC.
    peers: Box<[End]>,
}

impl Topology {
    pub fn new(addressing: Addressing) -> Self {
        let (k, up_ports) = (addressing.radix as usize, addressing.up_ports as usize);
        let (nodes, ports) = (addressing.nodes() as usize, addressing.ports());
        let (mut firsts, mut groups) = (vec![0], nodes);
        for stage in 0..addressing.stages {
            groups /= addressing.radix_at(stage) as usize;
            firsts.push(firsts[stage as usize] + groups * up_ports.pow(stage));
        }
        let switches = firsts[addressing.stages as usize];
        let (firsts, peers) = (firsts.into(), vec![End::OPEN; switches * ports + nodes].into());
        let mut topology = Self { addressing, nodes, switches, ports, firsts, peers };

        for node in 0..nodes {
            topology.connect(End::nic(node), End::switch(node / k, node % k));
        }
        for below in 0..topology.stage(addressing.stages - 1).start {
            let Place { stage, group, path } = topology.place(below);
            let (paths, radix) = (up_ports.pow(stage), addressing.radix_at(stage + 1) as usize);
            let first = topology.stage(stage + 1).start + group / radix * paths * up_ports;
            for up in 0..up_ports {
                let above = End::switch(first + path + up * paths, group % radix);
                topology.connect(End::switch(below, k + up), above);
            }
        }
        topology
    }

    /// The switches of a stage.
    pub fn stage(&self, stage: u32) -> Range<usize> {
        self.firsts[stage as usize]..self.firsts[stage as usize + 1]
    }

    pub fn place(&self, switch: usize) -> Place {
        let stage = self.firsts.partition_point(|&first| first <= switch) as u32 - 1;
        let (number, paths) =
            (switch - self.stage(stage).start, self.addressing.up_ports.pow(stage) as usize);
        Place { stage, group: number / paths, path: number % paths }
    }

    fn connect(&mut self, one: End, other: End) {
        self.peers[self.index(one)] = other;
        self.peers[self.index(other)] = one;
    }

    /// One more than the highest [`Self::index`].
    pub fn ends(&self) -> usize {
        self.peers.len()
    }

    pub fn index(&self, end: End) -> usize {
        let unit = end.unit as usize;
        if end.is_nic {
            self.switches * self.ports + unit
        } else {
            unit * self.ports + usize::from(end.port)
        }
    }

    #[inline(always)]
    pub fn switch_peers(&self, switch: usize) -> &[End] {
        &self.peers[switch * self.ports..][..self.ports]
    }

    #[inline(always)]
    pub fn nic_peer(&self, node: usize) -> End {
        self.peers[self.switches * self.ports + node]
    }

    /// Each direction of each link: the number of the sending end, that end, and the far one.
    pub fn links(&self) -> impl Iterator<Item = (usize, End, End)> {
        let linked = self.peers.iter().enumerate().filter(|(_, peer)| peer.is_linked());
        linked.map(|(index, &peer)| (index, self.peers[self.index(peer)], peer))
    }

    /// No two switches of a stage have one home, so none have the same random choices.
    pub fn straps(&self, switch: usize, salt: u16) -> Straps {
        let (Place { stage, group, path }, k) = (self.place(switch), self.addressing.radix);
        let home = self.addressing.address((group as u32 * k.pow(stage) + path as u32) * k);
        Straps { stage, home, salt }
    }
}
