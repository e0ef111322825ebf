//! Jobs from start to result, with the files and outside tools that they involve.

pub mod audit;
pub mod failure;
pub mod job;
pub mod replay;
pub mod simulate;
