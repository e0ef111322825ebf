//! The `flitlock` command as its users run it, with real Verilator builds.

mod blocks;
mod cache;
mod check;
mod demo;
mod docs;
mod export;
mod faults;
mod fuzz;
mod input;
mod install;
mod library;
mod mutate;
mod netlist;
mod networks;
mod prove;
mod regress;
mod rtl;
mod soak;
mod stored;
mod support;
mod sweep;
mod synth;
mod vectors;
