//! The `flitlock` command as its users run it, with real Verilator builds.

mod blocks;
mod cache;
mod docs;
mod faults;
mod input;
mod networks;
mod rtl;
mod support;
