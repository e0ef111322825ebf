//! Reading what users write: text, TOML that remembers its lines, and the files that are shipped.

pub mod document;
pub mod globs;
pub mod keys;
pub mod section;
pub mod shelf;
pub mod text;
pub mod usage;
