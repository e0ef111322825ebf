//! Jobs from start to result, with the files and outside tools that they involve.

pub mod audit;
pub mod batch;
pub mod check;
mod control_bits;
pub mod coverage;
pub mod demo;
pub mod export;
pub mod failure;
pub mod follow;
mod grid;
pub mod job;
pub mod mutate;
pub mod plan;
pub mod pool;
pub mod process;
pub mod prove;
pub mod regress;
pub mod replay;
pub mod saturation;
pub mod simulate;
pub mod soak;
pub mod study;
pub mod subject;
pub mod sweep;
pub mod synth;
pub mod vectors;
mod yosys;
