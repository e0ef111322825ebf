//! The sending hosts: they queue new flows and post them to their NICs.
//!
//! A host has a queue for each destination, serves them in turn, and lets none hold more than a
//! few NIC entries, so that a blocked destination cannot fill the table. In `fifo` order it has one
//! queue and no such limit.

use std::collections::VecDeque;

use super::flows::{FlowId, Ledger, PairId};
use super::host_side::HostSide;
use super::node_set::NodeSet;
use crate::hw::nic::nic_sender::Post;
use crate::hw::pkg::SourceOrder;
use crate::scenario::Nic;

#[derive(Clone, Debug)]
pub struct Sources {
    /// For each node, the pairs that may post next; in `fifo` order, the flows.
    turns: Vec<VecDeque<u32>>,
    with_turns: NodeSet,
    /// By node, then by entry.
    entry_flows: Vec<FlowId>,
    entries: usize,
    /// Entries that one destination may hold; `None` in `fifo` order.
    limit: Option<u32>,
}

impl Sources {
    pub fn new(nodes: usize, nic: &Nic) -> Self {
        let limited = nic.source_order == SourceOrder::PerDestination;
        Self {
            turns: vec![VecDeque::new(); nodes],
            with_turns: NodeSet::new(nodes),
            entry_flows: vec![FlowId::MAX; nodes * nic.flow_entries],
            entries: nic.flow_entries,
            limit: limited.then_some(nic.entries_per_destination as u32),
        }
    }

    #[inline(always)]
    fn give_turn(&mut self, node: u32, turn: u32) {
        self.turns[node as usize].push_back(turn);
        self.with_turns.insert(node as usize);
    }

    #[inline(always)]
    pub fn enqueue(&mut self, ledger: &mut Ledger, flow: FlowId, pair_id: PairId) {
        let pair = &mut ledger.pairs[pair_id as usize];
        let Some(limit) = self.limit else { return self.give_turn(pair.source, flow) };
        pair.waiting.push(&mut ledger.flows, flow);
        if pair.waiting.len == 1 && pair.entries < limit {
            self.give_turn(pair.source, pair_id);
        }
    }

    #[inline(always)]
    pub fn flow_at(&self, node: u32, entry: u8) -> Option<FlowId> {
        self.entry_flows[node as usize * self.entries..][..self.entries]
            .get(usize::from(entry))
            .copied()
    }

    /// A flow of `pair_id` has left its NIC entry.
    #[inline(always)]
    pub fn release(&mut self, ledger: &mut Ledger, pair_id: PairId) {
        let Some(limit) = self.limit else { return };
        let pair = &mut ledger.pairs[pair_id as usize];
        pair.entries -= 1;
        if pair.waiting.len > 0 && pair.entries + 1 == limit {
            self.give_turn(pair.source, pair_id);
        }
    }

    /// Each host posts at most one flow. `addresses` has the address of each node.
    #[inline(always)]
    pub fn post(
        &mut self,
        ledger: &mut Ledger,
        network: &impl HostSide,
        addresses: &[u32],
        posts: &mut Vec<(u32, Post)>,
    ) {
        self.with_turns.retain(|node| {
            let turns = &mut self.turns[node];
            let Some(entry) = network.free_entry(node) else { return true };
            let Some(turn) = turns.pop_front() else { return false };
            let id = self.limit.map_or(turn, |limit| {
                let pair = &mut ledger.pairs[turn as usize];
                let flow = pair.waiting.pop(&ledger.flows);
                pair.entries += 1;
                if pair.waiting.len > 0 && pair.entries < limit {
                    turns.push_back(turn);
                }
                flow
            });
            let flow = &ledger.flows[id as usize];
            let destination = addresses[ledger.pairs[flow.pair as usize].destination as usize];
            self.entry_flows[node * self.entries + usize::from(entry).min(self.entries - 1)] = id;
            posts.push((node as u32, Post { entry, class: 0, destination, flits: flow.flits }));
            !turns.is_empty()
        });
    }
}
