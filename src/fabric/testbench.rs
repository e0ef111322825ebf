//! Everything around a network in a run: traffic, hosts, scoreboard, statistics and watchdog.
//!
//! The caller owns the loop, so that the same testbench drives the model, the RTL or both:
//! `while let Some(actions) = testbench.drive(&network) { network.step(actions) }`.

use super::flows::{Flow, FlowId, FlowRecord, Ledger};
use super::gauges::Gauges;
use super::host_side::{HostActions, HostSide, Network};
use super::scoreboard::{Arrival, Fault, Scoreboard};
use super::sinks::{Answer, Sinks};
use super::sources::Sources;
use super::watchdog::Watchdog;
use crate::hw::addressing::Addressing;
use crate::hw::nic::nic_sender::{Fetch, Payload};
use crate::hw::protocol::Protocol;
use crate::report::statistics::{ClassStatistics, Reservations, TrafficResult};
use crate::report::tables::counted;
use crate::scenario::Scenario;
use crate::workload::{NewFlow, Workload};

/// More unfinished flows than this mean a load that the network will never carry, and gigabytes.
const MAX_OPEN_FLOWS: usize = 1 << 26;

pub struct Testbench {
    cycle: u64,
    warmup: u64,
    /// Flows are created, and rates measured, before this cycle.
    end: u64,
    runs_until_done: bool,
    watchdog: Watchdog,
    workload: Workload,
    new_flows: Vec<NewFlow>,
    ledger: Ledger,
    sources: Sources,
    sinks: Sinks,
    scoreboard: Scoreboard,
    classes: Vec<ClassStatistics>,
    gauges: Gauges,
    addressing: Addressing,
    /// The cycles that a link and the unit behind it take.
    hop_cycles: u64,
    actions: HostActions,
    failure: Option<Failure>,
    /// Those of the last cycle, if they are wanted.
    events: Option<Vec<Event>>,
}

pub enum Event {
    Created {
        class: usize,
        flits: u32,
    },
    /// One flit.
    Arrived {
        class: usize,
    },
    Finished(FlowRecord),
}

enum Failure {
    Scoreboard(Fault),
    Stuck,
    Overloaded,
}

pub struct Outcome {
    pub cycles: u64,
    pub traffic: TrafficResult,
    /// Why the run failed.
    pub cause: Option<String>,
    pub warnings: Vec<String>,
}

impl Testbench {
    pub fn new(scenario: &Scenario, workload: &Workload, protocol: Protocol) -> Self {
        let nodes = scenario.topology.nodes();
        Self {
            cycle: 0,
            warmup: scenario.warmup,
            end: scenario.cycles.map_or(u64::MAX, |cycles| scenario.warmup + cycles),
            runs_until_done: scenario.cycles.is_none() || scenario.drain,
            watchdog: Watchdog::new(scenario),
            workload: workload.clone(),
            new_flows: Vec::new(),
            ledger: Ledger::default(),
            sources: Sources::new(scenario, protocol),
            sinks: Sinks::new(nodes, &scenario.receiver),
            scoreboard: Scoreboard::new(protocol, scenario.nic.reserving.chunk_flits as u32),
            classes: scenario
                .traffic
                .iter()
                .map(|it| ClassStatistics::new(&it.size_bands))
                .collect(),
            gauges: Gauges::default(),
            addressing: protocol.addressing,
            hop_cycles: scenario.link.hop_cycles() as u64,
            actions: HostActions::default(),
            failure: None,
            events: None,
        }
    }

    /// The cycles so far.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    pub fn keep_events(&mut self) {
        self.events = Some(Vec::new());
    }

    pub fn events(&self) -> &[Event] {
        self.events.as_deref().unwrap_or_default()
    }

    /// The oldest first.
    pub fn unfinished(&self) -> impl Iterator<Item = FlowRecord> {
        self.ledger.unfinished()
    }

    /// The length of the run, where that is known beforehand.
    pub fn length(&self) -> Option<u64> {
        (!self.runs_until_done).then_some(self.end)
    }

    pub fn is_stuck(&self) -> bool {
        matches!(self.failure, Some(Failure::Stuck))
    }

    pub fn is_waiting(&self) -> bool {
        self.ledger.flows.is_empty()
    }

    /// Jumps to the next new flow. Only while [`Self::is_waiting`] and the network is idle.
    pub fn skip_ahead(&mut self) {
        let next = self.workload.next_cycle().unwrap_or(u64::MAX).min(self.end);
        if next != u64::MAX {
            self.cycle = self.cycle.max(next);
        }
    }

    fn is_over(&self) -> bool {
        let created_all = self.cycle >= self.end
            || (self.end == u64::MAX && self.workload.next_cycle().is_none());
        self.failure.is_some() || (created_all && (self.is_waiting() || !self.runs_until_done))
    }

    /// What the hosts do in this cycle, or `None` once the run is over.
    #[inline(always)]
    pub fn drive(&mut self, network: &impl Network) -> Option<&HostActions> {
        self.begin(network).then(|| self.act(network.host_side()))
    }

    /// The first half of [`Self::drive`]. Says whether there is another cycle.
    #[inline(always)]
    pub fn begin(&mut self, network: &impl Network) -> bool {
        self.watchdog.look(self.cycle, || network.flit_hops());
        let goes_on = !self.is_over();
        if goes_on && self.is_measuring() {
            self.gauges.look(self.cycle - self.warmup, network);
        }
        goes_on
    }

    /// The second half, beside which the switches may step. So a cycle that fails is still played.
    pub fn act(&mut self, nics: &impl HostSide) -> &HostActions {
        if self.is_waiting() {
            self.watchdog.hosts_moved = self.cycle;
        }
        self.actions.clear();
        self.events.iter_mut().for_each(Vec::clear);
        self.create_flows();
        self.answer_fetches(nics);
        self.take_offers(nics);
        if self.watchdog.has_expired(self.cycle) {
            self.fail(Failure::Stuck);
        } else if self.ledger.flows.len() > MAX_OPEN_FLOWS {
            self.fail(Failure::Overloaded);
        }
        if self.failure.is_none() {
            let addresses = &self.scoreboard.addresses;
            self.sources.post(&mut self.ledger, nics, addresses, &mut self.actions.posts);
        }
        self.cycle += 1;
        &self.actions
    }

    #[cold]
    fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    fn is_measuring(&self) -> bool {
        (self.warmup..self.end).contains(&self.cycle)
    }

    #[inline(never)]
    fn create_flows(&mut self) {
        if self.cycle >= self.end {
            return;
        }
        let measured = u64::from(self.is_measuring());
        self.workload.create(self.cycle, &mut self.new_flows);
        for new in self.new_flows.drain(..) {
            let (class, flits) = (usize::from(new.class), new.flits);
            self.classes[class].offered_flits += measured * u64::from(flits);
            self.events.iter_mut().for_each(|events| events.push(Event::Created { class, flits }));
            let (flow, pair) = self.ledger.open(new, self.cycle);
            self.sources.enqueue(&mut self.ledger, flow, pair);
        }
    }

    #[inline(never)]
    fn answer_fetches(&mut self, nics: &impl HostSide) {
        for (node, fetch) in nics.fetches() {
            let payload = self.answer(node, fetch).unwrap_or_else(|fault| {
                self.fail(Failure::Scoreboard(fault));
                Payload { user: 0, data: 0 }
            });
            self.actions.payloads.push(payload);
        }
        if !self.actions.payloads.is_empty() {
            self.watchdog.hosts_moved = self.cycle;
        }
    }

    #[inline(always)]
    fn answer(&mut self, node: u32, fetch: Fetch) -> Result<Payload, Fault> {
        let Self { scoreboard, sources, ledger, .. } = self;
        let mut user = 0;
        if fetch.head {
            let flow = sources.flow_at(node, fetch.entry);
            let finished_pair;
            (user, finished_pair) = scoreboard.start_packet(ledger, node, fetch, flow)?;
            if let Some(pair) = finished_pair {
                sources.finish(ledger, node, fetch.entry, pair);
            }
        }
        scoreboard.send(node, user)
    }

    #[inline(never)]
    fn take_offers(&mut self, nics: &impl HostSide) {
        for (node, flit) in nics.offers() {
            let answer = self.sinks.offer(node as usize, self.cycle);
            if answer != Answer::Never {
                self.watchdog.hosts_moved = self.cycle;
            }
            if answer == Answer::Take {
                self.actions.accepts.push(node);
                match self.scoreboard.receive(&mut self.ledger, node, flit) {
                    Ok(arrival) => self.count(arrival),
                    Err(fault) => self.fail(Failure::Scoreboard(fault)),
                }
            }
        }
    }

    #[inline(always)]
    fn count(&mut self, arrival: Arrival) {
        let measured = self.is_measuring();
        let flow = &mut self.ledger.flows[arrival.flow as usize];
        let (class, age) = (&mut self.classes[usize::from(flow.class)], self.cycle - flow.created);
        class.accepted_flits += u64::from(measured);
        flow.undelivered -= 1;
        flow.measured += u32::from(measured);
        if let Some(events) = &mut self.events {
            events.push(Event::Arrived { class: flow.class.into() });
        }
        if arrival.ends_packet {
            let ends_flow = flow.undelivered == 0;
            if self.cycle >= self.warmup {
                class.record_packet(age);
            } else {
                class.arrived_in_warmup = true;
            }
            if ends_flow {
                self.close(arrival.flow, age);
            }
        }
    }

    #[inline(always)]
    fn close(&mut self, id: FlowId, age: u64) {
        let (record, flow) = (self.ledger.record(id), &self.ledger.flows[id as usize]);
        if self.cycle >= self.warmup {
            let alone = self.crossing_cycles(&record) + u64::from(record.flits);
            let (rate, class) = (self.rate(flow, self.cycle + 1), &mut self.classes[record.class]);
            class.record_flow(record.flits, age, alone);
            class.fairness.extend(rate);
        }
        if let Some(events) = &mut self.events {
            events.push(Event::Finished(record));
        }
        self.ledger.close(id);
    }

    /// Of a flow's path, in an empty network.
    #[inline(always)]
    pub fn crossing_cycles(&self, flow: &FlowRecord) -> u64 {
        let address = |node: u32| self.scoreboard.addresses[node as usize];
        let stages =
            self.addressing.stages_between(address(flow.source), address(flow.destination));
        2 * u64::from(stages) * self.hop_cycles
    }

    /// A flow's flits for each measured cycle in which it was open, before the cycle `until`.
    #[inline(always)]
    fn rate(&self, flow: &Flow, until: u64) -> Option<f64> {
        let cycles = until.min(self.end).saturating_sub(flow.created.max(self.warmup));
        (cycles > 0).then(|| f64::from(flow.measured) / cycles as f64)
    }

    /// The class of the flow in an entry of a NIC that has flits to take.
    pub fn class_at(&self, node: u32, entry: u8) -> Option<usize> {
        let flow = self.ledger.flows.get(self.sources.flow_at(node, entry)? as usize)?;
        Some(flow.class.into())
    }

    pub fn finish(&self, network: &impl Network) -> Outcome {
        let Scoreboard { sent_flits, delivered_flits, .. } = self.scoreboard;
        // The scoreboard does not count a flit that it finds fault with.
        let inside = network
            .flits_inside()
            .filter(|_| !matches!(self.failure, Some(Failure::Scoreboard(_))));
        let lost = inside.map_or(0, |inside| (sent_flits - delivered_flits).saturating_sub(inside));
        let cause = match &self.failure {
            Some(Failure::Scoreboard(Fault::Wrong(what) | Fault::Reordered(what))) => {
                Some(format!("scoreboard, cycle {}: {what}", self.cycle - 1))
            }
            Some(Failure::Stuck) => Some(self.describe_stuck(network)),
            Some(Failure::Overloaded) => Some(format!(
                "cycle {}: over {MAX_OPEN_FLOWS} flows are waiting; lower the load or the cycles",
                self.cycle - 1
            )),
            None if lost > 0 => Some(format!(
                "scoreboard: {} left a host and reached no buffer",
                counted(lost, "flit")
            )),
            None if delivered_flits == 0 => Some("no flit arrived, so nothing was checked".into()),
            None => None,
        };

        let measured_cycles = self.cycle.min(self.end).saturating_sub(self.warmup);
        let mut fairness = Vec::from_iter(self.classes.iter().map(|class| class.fairness));
        for (_, flow) in &self.ledger.flows {
            fairness[usize::from(flow.class)].extend(self.rate(flow, self.cycle));
        }
        let classes = itertools::izip!(self.workload.classes(), &self.classes, fairness);
        let traffic = TrafficResult {
            flit_hops: network.flit_hops(),
            lost,
            reordered: self.scoreboard.reordered,
            unfinished: self.ledger.flows.len() as u64,
            classes: classes
                .map(|(class, it, fairness)| {
                    (class.name.clone(), it.result(class, measured_cycles, fairness))
                })
                .collect(),
            queue: self.gauges.queue(measured_cycles, network),
            pfc: self.gauges.pauses(measured_cycles, network),
            rate_control: network.rate_control(),
            congestion: network.congestion(self.cycle),
            reservations: network.reservations().map(|it| Reservations {
                resent: self.scoreboard.resent,
                control_overhead: it.control_flits as f64 / delivered_flits.max(1) as f64,
                ..it
            }),
        };
        let unmeasured = traffic.classes.iter().zip(&self.classes);
        let warnings =
            unmeasured.filter(|((_, result), it)| it.arrived_in_warmup && result.packets == 0);
        let warnings = warnings.map(|((name, _), _)| {
            format!("class {name:?} has no figures: its packets all arrived during the warm-up")
        });
        Outcome { cycles: self.cycle, warnings: warnings.collect(), traffic, cause }
    }

    fn describe_stuck(&self, network: &impl Network) -> String {
        fn first_few(lines: impl Iterator<Item = String>, count: usize) -> String {
            const SHOWN: usize = 5;
            let more = (count > SHOWN).then(|| format!("and {} more", count - SHOWN));
            lines.take(SHOWN).chain(more).map(|line| format!("\n  {line}")).collect()
        }

        let flows = self.unfinished().map(|flow| {
            format!(
                "flow {} -> {} of class {:?}, created in cycle {}, lacks {} of {} flits",
                flow.source,
                flow.destination,
                self.workload.classes()[flow.class].name,
                flow.created,
                flow.undelivered,
                flow.flits
            )
        });
        let (open, backlog) = (self.ledger.flows.len(), network.backlog());
        format!(
            "watchdog: no host has sent or taken a flit since cycle {}, with {} stuck{}{}",
            self.watchdog.hosts_moved,
            counted(open as u64, "flow"),
            first_few(flows, open),
            first_few(backlog.iter().cloned(), backlog.len())
        )
    }
}
