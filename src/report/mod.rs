//! Results: statistics, their JSON and table forms, and progress while they are made.

pub mod files;
pub mod progress;
pub mod result;
pub mod statistics;
pub mod tables;
