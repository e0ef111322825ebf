//! The harness: builds and loads RTL, binds it to a twin, and runs the two in lockstep.

pub mod bench;
mod binding;
pub mod block;
pub mod builder;
pub mod catalogue;
mod comparer;
pub mod coverage;
pub mod declaration;
mod design;
mod device;
pub mod finding;
pub mod foreign;
pub mod frame;
pub mod harness;
mod instance;
pub mod monitor;
pub mod narrowing;
pub mod network;
pub mod player;
pub mod shrink;
pub mod snapshot;
pub mod sources;
pub mod stimulus;
pub mod stimulus_file;
pub mod tools;
pub mod waveform;
