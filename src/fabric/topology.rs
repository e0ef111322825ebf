//! The wiring of a k-ary n-tree, numbered as in `fl_fat_tree`. One stage is a crossbar.

use crate::hw::flit::Addressing;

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

#[derive(Debug)]
pub struct Topology {
    pub addressing: Addressing,
    pub nodes: usize,
    pub switches: usize,
    pub ports: usize,
    /// The far end of each port of each switch, then of each NIC.
    peers: Box<[End]>,
}

impl Topology {
    pub fn up_ports(addressing: Addressing) -> usize {
        if addressing.stages > 1 { addressing.radix as usize } else { 0 }
    }

    pub fn new(addressing: Addressing) -> Self {
        let (k, stages) = (addressing.radix as usize, addressing.stages as usize);
        let (nodes, ports) = (addressing.nodes() as usize, k + Self::up_ports(addressing));
        let (per_stage, switches) = (nodes / k, stages * nodes / k);
        let peers = vec![End::OPEN; switches * ports + nodes].into();
        let mut topology = Self { addressing, nodes, switches, ports, peers };

        for node in 0..nodes {
            topology.connect(End::nic(node), End::switch(node / k, node % k));
        }
        for below in 0..switches - per_stage {
            let weight = k.pow((below / per_stage) as u32);
            let digit = below % per_stage / weight % k;
            for up in 0..k {
                let above = below + per_stage + up * weight - digit * weight;
                topology.connect(End::switch(below, k + up), End::switch(above, digit));
            }
        }
        topology
    }

    fn connect(&mut self, one: End, other: End) {
        self.peers[self.index(one)] = other;
        self.peers[self.index(other)] = one;
    }

    fn index(&self, end: End) -> usize {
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

    /// A switch's stage, and the address of the first node below it.
    pub fn straps(&self, switch: usize) -> (u32, u32) {
        let (k, per_stage) =
            (self.addressing.radix, self.switches / self.addressing.stages as usize);
        ((switch / per_stage) as u32, self.addressing.address((switch % per_stage) as u32 * k))
    }
}
