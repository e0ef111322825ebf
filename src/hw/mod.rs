//! The twins.

pub mod pkg;
