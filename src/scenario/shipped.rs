//! The scenarios of `tb/scenarios`, embedded in the binary.

use std::path::Path;

use include_dir::{Dir, include_dir};

use super::Scenario;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/tb/scenarios");

/// Each shipped scenario's name and text.
pub(super) fn texts() -> impl Iterator<Item = (&'static str, &'static str)> {
    FOLDER.files().filter_map(|file| {
        Some((file.path().to_str()?.strip_suffix(".toml")?, file.contents_utf8()?))
    })
}

/// Each shipped scenario's name and description.
pub fn shipped() -> impl Iterator<Item = (&'static str, String)> {
    texts().map(|(name, text)| {
        let scenario = Scenario::parse(text, Path::new(name), &[]);
        (name, scenario.expect("the tests load every shipped scenario").description)
    })
}

pub fn is_shipped(name: &str) -> bool {
    texts().any(|(shipped, _)| shipped == name)
}
