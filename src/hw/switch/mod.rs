//! Twins of `rtl/switch`.

pub mod allocator;
pub mod credit_turns;
pub mod crossbar;
pub mod exchange_buffer;
pub mod input_buffer;
pub mod islip_allocator;
pub mod lane_buffer;
pub mod lane_picker;
pub mod output_allocator;
pub mod recn_cam;
pub mod route;
pub mod separable_allocator;
pub mod slot_store;
#[expect(clippy::module_inception, reason = "each twin has its RTL module's name")]
pub mod switch;
pub mod wavefront_allocator;
