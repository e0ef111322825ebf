//! Congestion-management hardware for lossless fat-trees, written twice: as synthesizable
//! SystemVerilog and as cycle-exact Rust models, with a harness that compares every register of the
//! two on every cycle.
//!
//! The product's interface is the `flitlock` command; the library offers just its entry point.

mod cli;
mod cosim;
mod fabric;
mod flow;
mod hw;
mod input;
mod report;
mod scenario;
mod workload;

pub use cli::main;
