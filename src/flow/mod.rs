//! Jobs from start to result, with the files and outside tools that they involve.

pub mod audit;
pub mod check;
pub mod failure;
pub mod job;
pub mod process;
pub mod prove;
pub mod replay;
pub mod simulate;
pub mod vectors;
