//! Twins of `rtl/nic`.

pub mod byte_counters;
pub mod dcqcn;
pub mod dcqcn_law;
pub mod flow_lanes;
pub mod flow_scheduler;
pub mod flow_stops;
pub mod flow_table;
pub mod hpcc_law;
pub mod hpcc_receiver;
pub mod hpcc_sender;
pub mod ib_cc;
#[expect(clippy::module_inception, reason = "each twin has its RTL module's name")]
pub mod nic;
pub mod nic_receiver;
pub mod nic_sender;
pub mod notification_point;
pub mod pacer;
pub mod post_guard;
pub mod queue_map;
pub mod rate_control;
pub mod reaction_point;
pub mod request_queue;
pub mod reservation_engine;
pub mod reservation_receiver;
pub mod reservation_sender;
pub mod reservations;
pub mod slot_timers;
pub mod smallest_first;
pub mod source_route;
pub mod speculation;
pub mod throttle;
pub mod transport;
