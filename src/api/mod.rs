//! The public library. Every type here wraps or copies what it needs from the rest of the crate,
//! and none shows a type of another crate, so that both can change under a frozen interface.

pub mod error;
pub mod lockstep;
pub mod model;
pub mod signals;
pub mod twin;
