//! The protocol's rules, checked from outside on engines that are wired to each other.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn engine(given: &[(&str, u32)]) -> Result<ReservationEngine> {
    ReservationEngine::new(&mut Parameters::new(given.iter().copied()))
}

/// Messages on their way to one node, each with the cycle of its arrival.
#[derive(Clone, Default)]
struct Wire<T>(VecDeque<(u64, T)>);

impl<T> Wire<T> {
    fn take(&mut self, now: u64, ready: bool) -> Option<T> {
        let arrived = ready && self.0.front().is_some_and(|&(arrival, _)| arrival <= now);
        arrived.then(|| self.0.pop_front().unwrap().1)
    }
}

#[derive(Clone, Copy, Default)]
struct Flow {
    destination: usize,
    flits: u32,
    sent: u32,
    granted: u32,
    /// The packets that its node had sent before the post.
    posted_in_round: u64,
}

#[derive(Clone)]
struct Node {
    engine: ReservationEngine,
    backlog: VecDeque<Flow>,
    table: Vec<Flow>,
    finished: Vec<Flow>,
    requests: Wire<Chunk>,
    grants: Wire<Chunk>,
    flits: Wire<()>,
    link_free_at: u64,
    rounds: u64,
    granted: u64,
    consumed: u64,
}

struct Network {
    nodes: Vec<Node>,
    now: u64,
    delay: u64,
    /// The chance that a channel is held up in a cycle.
    stalls: f64,
    random: Xoshiro256PlusPlus,
}

impl Network {
    fn new(nodes: usize, delay: u64, given: &[(&str, u32)]) -> Self {
        let engine = engine(given).unwrap();
        let node = Node {
            table: vec![Flow::default(); engine.shape.entries],
            engine,
            backlog: VecDeque::new(),
            finished: Vec::new(),
            requests: Wire::default(),
            grants: Wire::default(),
            flits: Wire::default(),
            link_free_at: 0,
            rounds: 0,
            granted: 0,
            consumed: 0,
        };
        let random = Xoshiro256PlusPlus::seed_from_u64(delay);
        Self { nodes: vec![node; nodes], now: 0, delay, stalls: 0.0, random }
    }

    fn add_flow(&mut self, source: usize, destination: usize, flits: u32) {
        self.nodes[source].backlog.push_back(Flow { destination, flits, ..Flow::default() });
    }

    fn ready(&mut self) -> bool {
        !self.random.random_bool(self.stalls)
    }

    fn cycle(&mut self) {
        for at in 0..self.nodes.len() {
            self.step_sender(at);
            self.step_receiver(at);
        }
        self.now += 1;
    }

    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            assert!(self.now < 200_000, "the network hangs");
            self.cycle();
        }
    }

    fn step_sender(&mut self, at: usize) {
        let (now, arrival) = (self.now, self.now + self.delay);
        let mut inputs = SenderInputs {
            request_ready: self.ready(),
            send_ready: self.ready() && self.nodes[at].link_free_at <= now,
            ..SenderInputs::default()
        };
        let node = &mut self.nodes[at];
        let request = node.engine.sender.request().filter(|_| inputs.request_ready);
        let packet = node.engine.sender.packet().filter(|_| inputs.send_ready);

        if let Some(entry) = node.engine.sender.free_entry()
            && let Some(flow) = node.backlog.pop_front()
        {
            node.table[entry] = Flow { posted_in_round: node.rounds, ..flow };
            inputs.post_valid = true;
            (inputs.post_destination, inputs.post_flits) =
                (flow.destination as u64, flow.flits.into());
        }
        if let Some(grant) = node.grants.take(now, true) {
            node.table[usize::from(grant.entry)].granted += u32::from(grant.flits);
            (inputs.grant_valid, inputs.grant_entry) = (true, grant.entry.into());
        }
        node.engine.sender.step(&inputs);

        if let Some(packet) = packet {
            let (flow, flits) =
                (&mut node.table[usize::from(packet.entry)], packet.body.value() + 1);
            flow.sent += u32::from(flits);
            assert!(flow.sent <= flow.granted, "a flit left without a grant");
            assert_eq!(packet.ends_flow, flow.sent == flow.flits);
            assert_eq!(packet.destination as usize, flow.destination);
            node.finished.extend(packet.ends_flow.then_some(*flow));
            node.link_free_at = now + u64::from(flits);
            node.rounds += 1;
            let wire = &mut self.nodes[packet.destination as usize].flits;
            wire.0.extend((0..flits).map(|flit| (arrival + u64::from(flit), ())));
        }
        if let Some(request) = request {
            let wire = &mut self.nodes[request.peer as usize].requests;
            wire.0.push_back((arrival, Chunk { peer: at as u32, ..request }));
        }
    }

    fn step_receiver(&mut self, at: usize) {
        let (grant_ready, host_ready) = (self.ready(), self.ready());
        let node = &mut self.nodes[at];
        let receiver = &mut node.engine.receiver;
        let grant = receiver.grant().filter(|_| grant_ready);
        let request = node.requests.take(self.now, receiver.has_room());
        let consume = node.flits.take(self.now, host_ready).is_some();
        let Chunk { peer, entry, flits } = request.unwrap_or_default();
        receiver.step(&ReceiverInputs {
            request_valid: request.is_some(),
            request_source: peer.into(),
            request_entry: entry.into(),
            request_flits: flits.into(),
            grant_ready,
            consume,
        });
        node.consumed += u64::from(consume);
        if let Some(grant) = grant {
            node.granted += u64::from(grant.flits);
            self.nodes[grant.peer as usize].grants.0.push_back((self.now + self.delay, grant));
        }
    }
}

#[test]
fn pools_are_conserved_and_all_flows_finish() {
    const NODES: usize = 6;
    const FLOWS: usize = 120;
    for (entries, requests, queue_depth, pool) in [
        (1, 1, 1, 16),
        (2, 2, 1, 32),
        (3, 8, 2, 21),
        (5, 2, 3, 32),
        (16, 2, 12, 32),
        (64, 64, 5, 50),
    ] {
        let given = [
            ("Entries", entries),
            ("Requests", requests),
            ("QueueDepth", queue_depth),
            ("PoolFlits", pool),
            ("ChunkFlits", 16),
            ("SizeWidth", 6),
        ];
        let mut network = Network::new(NODES, entries.min(9).into(), &given);
        network.stalls = 0.3;
        let mut due = [0; NODES];
        for flow in 0..NODES * FLOWS {
            // Node 0 is a hot spot.
            let destination = network.random.random_range(0..2 * NODES).saturating_sub(NODES);
            let flits = network.random.random_range(1..64);
            network.add_flow(flow % NODES, destination, flits);
            due[destination] += u64::from(flits);
        }
        network.run_until(|network| {
            for node in &network.nodes {
                let unconsumed = node.granted - node.consumed;
                assert_eq!(u64::from(node.engine.receiver.pool()) + unconsumed, u64::from(pool));
            }
            network.nodes.iter().map(|node| node.consumed).eq(due)
        });
        for node in &network.nodes {
            assert_eq!((node.finished.len(), node.engine.receiver.pool()), (FLOWS, pool));
        }
    }
}

/// The one-packet flows that finish before a large flow, which is posted while they stream.
fn overtakers(large: u32, ageing: u32) -> Option<Vec<Flow>> {
    const BEFORE: usize = 20;
    // One request at a time and one chunk a flow, so that only the order decides who goes first.
    let given = [("Ageing", ageing), ("Requests", 1), ("ChunkFlits", 240), ("SizeWidth", 8)];
    let mut network = Network::new(2, 1, &given);
    for flow in 0..2000 {
        network.add_flow(0, 1, if flow == BEFORE { large } else { 4 });
    }
    network.run_until(|network| network.nodes[0].backlog.is_empty());
    let finished = &network.nodes[0].finished;
    let place = finished.iter().position(|flow| flow.flits == large)?;
    Some(finished[..=place].to_vec())
}

#[test]
fn a_large_flow_is_overtaken_up_to_the_bound_and_no_further() {
    for (large, ageing) in [(240, 1), (100, 1), (240, 3), (37, 8)] {
        let mut finished = overtakers(large, ageing).expect("the large flow starves");
        let posted = finished.pop().unwrap().posted_in_round;
        let latest = finished.iter().map(|flow| flow.posted_in_round).max().unwrap();
        // The last round r with 4 + ageing * r < large.
        let bound = (large - 4 - 1) / ageing;
        assert_eq!(latest - posted, u64::from(bound), "{large} flits, ageing {ageing}");
    }
}

#[test]
fn without_ageing_a_large_flow_starves() {
    assert!(overtakers(100, 0).is_none());
}

#[test]
fn utilisation_follows_the_round_trip() {
    const WINDOW: u64 = 20_000;
    for (chunk, delay) in [(16, 2), (16, 7), (16, 8), (16, 40), (64, 10), (64, 50), (4, 25)] {
        let mut network = Network::new(9, delay, &[("ChunkFlits", chunk)]);
        (1..9).for_each(|source| network.add_flow(source, 0, 1 << 20));
        network.run_until(|network| network.now == 1000);
        let before = network.nodes[0].consumed;
        network.run_until(|network| network.now == 1000 + WINDOW);
        let measured = (network.nodes[0].consumed - before) as f64 / WINDOW as f64;

        // From a grant to its first flit: both wires, and two cycles in the sender.
        let (n, round_trip) = (f64::from(chunk), (2 * delay + 2) as f64);
        let expected = (2.0 * n / (n + round_trip)).min(1.0);
        assert!(
            (measured - expected).abs() < 0.005,
            "{chunk}, {delay}: {measured}, not {expected}"
        );
    }
}

#[test]
fn a_lone_flow_takes_the_documented_cycles() {
    for (chunks, delay) in [(1, 1), (1, 10), (3, 10)] {
        let mut network = Network::new(2, delay, &[("PacketFlits", 1), ("ChunkFlits", 8)]);
        network.add_flow(0, 1, 8 * chunks as u32);
        network.run_until(|network| !network.nodes[0].finished.is_empty());
        // To the request, its grant and the first packet, then seven more packets.
        let chunk_cycles = 2 + (delay + 1 + delay) + 2 + 7;
        assert_eq!(network.now - 1, chunks * chunk_cycles);
    }
}

#[test]
fn illegal_parameters_are_refused_with_the_reason() {
    let cases: [(&[(&str, u32)], &str); 5] = [
        (&[("Entries", 65)], "Entries must be 1 to 64"),
        (&[("ChunkFlits", 30)], "multiple of PacketFlits"),
        (&[("PoolFlits", 63)], "PoolFlits must be 64 to"),
        (&[("SizeWidth", 6)], "must hold a size above ChunkFlits"),
        (&[("SizeWidth", 8), ("Ageing", 256)], "must fit SizeWidth"),
    ];
    for (given, reason) in cases {
        let error = engine(given).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
