//! Congestion-management hardware for lossless fat-trees, in SystemVerilog and Rust.

mod hw;
mod scenario;
mod workload;
