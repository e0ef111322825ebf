//! Twins of `rtl/switch`.

pub mod allocator;
pub mod backlog;
pub mod buffer_block;
pub mod credit_turns;
pub mod crossbar;
pub mod detours;
pub mod ecn;
pub mod exchange_buffer;
pub mod feedback;
pub mod input_buffer;
pub mod islip_allocator;
pub mod isolation_buffer;
pub mod lane_buffer;
pub mod lane_picker;
pub mod lane_reader;
pub mod marking;
pub mod output_allocator;
pub mod output_stops;
pub mod packet_lists;
pub mod priorities;
pub mod recn_cam;
pub mod round;
pub mod route;
pub mod router;
pub mod separable_allocator;
pub mod set_aside;
pub mod shared_buffer;
pub mod slot_store;
#[expect(clippy::module_inception, reason = "each twin has its RTL module's name")]
pub mod switch;
pub mod telemetry;
pub mod time_to_wait;
pub mod trail_store;
pub mod verdicts;
pub mod wavefront_allocator;
