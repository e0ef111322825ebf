//! A scenario's network: as the parameters and the strap of `fl_fat_tree`, and in a line of text.

use std::fmt::Display;

use super::switch::used_flits;
use super::{CctShape, Scenario, Topology};
use crate::hw::parameters::Parameters;
use crate::hw::pkg::{BufferKind, Queuing, Routing, Transport, index_width};
use crate::hw::protocol::widest_user;
use crate::hw::set::collect;
use crate::report::tables::counted;

/// With fewer, a source could have more packets in flight than the scoreboard can number.
pub(super) const MIN_USER_WIDTH: u32 = 8;

/// The bits of a header that are left for the hosts.
pub(super) fn spare_header_bits(
    topology: &Topology,
    queuing: Queuing,
    transport: Transport,
) -> u32 {
    let stages = topology.n as u32;
    let address = (stages - 1) * index_width(topology.radix()) + index_width(topology.top_radix());
    let extension = queuing.route_width(topology.ports(), stages) + transport.header_width();
    widest_user(address, extension)
}

impl Scenario {
    pub fn parameters(&self) -> Parameters {
        let Self { topology, link, switch, nic, .. } = self;
        let (storage, adaptive) = (&switch.storage, &switch.adaptive);
        let (isolation, marking, throttling) =
            (&switch.isolation, &switch.marking, &nic.throttling);
        // The scoreboard numbers the packets in flight, and each of those holds a buffer slot.
        let slots = topology.nodes() * 2 * topology.n * storage.buffer_flits;
        let spare = spare_header_bits(topology, switch.queuing, nic.transport);
        let flits = storage.all_flits(switch.queues, nic.transport.control_classes());
        let data_queues = switch.queues * nic.transport.data_classes();
        let used = |free| used_flits(storage.buffer_flits / data_queues, free);
        let given: &[(&str, &dyn Display)] = &[
            ("Radix", &topology.radix()),
            ("Stages", &topology.n),
            ("UpPorts", &(topology.ports() - topology.radix())),
            ("TopRadix", &topology.top_radix()),
            ("Latency", &link.latency),
            ("DataWidth", &link.payload_bits),
            ("UserWidth", &index_width(slots).min(spare)),
            ("Routing", &switch.routing),
            ("DivertFlits", &used(adaptive.adaptive_threshold)),
            ("ReturnFlits", &used(adaptive.adaptive_release)),
            ("AdaptiveStages", &collect(adaptive.adaptive_stages.iter().copied())),
            ("Stride", &adaptive.adaptive_stride),
            ("Queuing", &switch.queuing),
            ("Queues", &switch.queues),
            ("Buffer", &storage.buffer),
            ("BufferFlits", &flits),
            ("ReserveFlits", &storage.reserve_flits),
            ("Window", &switch.window),
            ("MaxOvertakes", &switch.max_overtakes),
            ("CamLines", &isolation.cam_lines),
            ("DetectPackets", &isolation.detect_packets),
            ("XoffPackets", &isolation.xoff_packets),
            ("XonPackets", &isolation.xon_packets),
            ("HoldCycles", &isolation.hold_cycles),
            ("MarkFlits", &marking.flits(storage.longest_queue(data_queues), nic.packet_flits)),
            ("MarkingRate", &marking.marking_rate),
            ("MinMarkedFlits", &marking.min_marked_flits),
            ("VictimMask", &marking.victim_mask),
            ("Transport", &nic.transport),
            ("CcRows", &throttling.cc_rows),
            ("CctiIncrease", &throttling.ccti_increase),
            ("CctiLimit", &throttling.ccti_limit),
            ("CctiTimer", &throttling.ccti_timer),
            ("CctSpan", &throttling.cct_span),
            ("CctPower", &(1 + usize::from(throttling.cct_shape == CctShape::Quadratic))),
            ("Allocator", &switch.allocator),
            ("Iterations", &switch.iterations),
            ("Arbiter", &switch.arbiter),
            ("PacketFlits", &nic.packet_flits),
            ("Entries", &nic.flow_entries),
            ("SourceOrder", &nic.source_order),
            ("Ageing", &nic.ageing),
        ];
        let reserving = &nic.reserving;
        let for_reservations: &[(&str, &dyn Display)] = &[
            ("ChunkFlits", &reserving.chunk_flits),
            ("MinReservedFlits", &reserving.min_reserved_flits),
            ("Requests", &reserving.requests),
            ("RequestEntries", &reserving.request_entries),
            ("GrantOrder", &reserving.grant_order),
            ("PoolFlits", &reserving.pool_flits),
            ("Slack", &reserving.slack()),
            ("TimeWidth", &reserving.time_bits),
            ("TimeToWait", &reserving.time_to_wait),
        ];
        // Their defaults follow the links, which must not make another build of a plain NIC.
        let for_reservations = for_reservations.iter().filter(|_| nic.transport.reserves());
        Parameters::new(given.iter().chain(for_reservations).copied())
    }

    pub fn crossing_cycles(&self) -> u64 {
        self.link.crossing_cycles(&self.topology) as u64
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
            queuing if queuing.isolates() => {
                format!("{queuing} with {}", counted(switch.isolation.cam_lines as u64, "line"))
            }
            queuing => format!("{queuing} with {} queues", switch.queues),
        };
        let routing = match switch.routing {
            Routing::DModK => String::new(),
            routing => format!("{routing} routing, "),
        };
        let transport = match nic.transport {
            Transport::Plain => String::new(),
            transport => format!("{transport}, "),
        };
        let shared = if switch.storage.buffer == BufferKind::Shared { " shared" } else { "" };
        format!(
            "{topology}, {queuing}, {routing}{transport}{}, {}-flit{shared} buffers, {}-flit packets",
            switch.allocator, switch.storage.buffer_flits, nic.packet_flits
        )
    }
}
