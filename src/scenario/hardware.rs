//! A scenario's network: as the parameters and the strap of `fl_fat_tree`, and in a line of text.

use std::fmt::Display;

use super::Scenario;
use super::switch::used_flits;
use crate::hw::parameters::Parameters;
use crate::hw::pkg::{BufferKind, Queuing, Routing, index_width};
use crate::hw::set::collect;

impl Scenario {
    pub fn parameters(&self) -> Parameters {
        let Self { topology, link, switch, nic, .. } = self;
        let (storage, adaptive) = (&switch.storage, &switch.adaptive);
        // The scoreboard numbers the packets in flight, and each of those holds a buffer slot.
        let slots = topology.nodes() * 2 * topology.n * storage.buffer_flits;
        let used = |free| used_flits(storage.buffer_flits / switch.queues, free);
        let given: &[(&str, &dyn Display)] = &[
            ("Radix", &topology.radix()),
            ("Stages", &topology.n),
            ("UpPorts", &(topology.ports() - topology.radix())),
            ("TopRadix", &topology.top_radix()),
            ("Latency", &link.latency),
            ("DataWidth", &link.payload_bits),
            ("UserWidth", &index_width(slots)),
            ("Routing", &switch.routing),
            ("DivertFlits", &used(adaptive.adaptive_threshold)),
            ("ReturnFlits", &used(adaptive.adaptive_release)),
            ("AdaptiveStages", &collect(adaptive.adaptive_stages.iter().copied())),
            ("Stride", &adaptive.adaptive_stride),
            ("Queuing", &switch.queuing),
            ("Queues", &switch.queues),
            ("Buffer", &storage.buffer),
            ("BufferFlits", &storage.buffer_flits),
            ("ReserveFlits", &storage.reserve_flits),
            ("Window", &switch.window),
            ("MaxOvertakes", &switch.max_overtakes),
            ("Allocator", &switch.allocator),
            ("Iterations", &switch.iterations),
            ("Arbiter", &switch.arbiter),
            ("PacketFlits", &nic.packet_flits),
            ("Entries", &nic.flow_entries),
            ("SourceOrder", &nic.source_order),
        ];
        Parameters::new(given.iter().copied())
    }

    /// No flit takes longer to cross the network while it is empty.
    pub fn crossing_cycles(&self) -> u64 {
        (2 * self.topology.n * (self.link.latency + 2)) as u64
    }

    /// So that the seed also varies hashed and random routes.
    pub fn salt(&self) -> u16 {
        (self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
    }

    pub fn summary(&self) -> String {
        let Self { topology, switch, nic, .. } = self;
        let queuing = match switch.queuing {
            Queuing::OneQueue => "1q".into(),
            Queuing::Exchange => format!("exchange with window {}", switch.window),
            queuing => format!("{queuing} with {} queues", switch.queues),
        };
        let routing = match switch.routing {
            Routing::DModK => String::new(),
            routing => format!("{routing} routing, "),
        };
        let shared = if switch.storage.buffer == BufferKind::Shared { " shared" } else { "" };
        format!(
            "{topology}, {queuing}, {routing}{}, {}-flit{shared} buffers, {}-flit packets",
            switch.allocator, switch.storage.buffer_flits, nic.packet_flits
        )
    }
}
