//! A study's runs as a batch, and their results as estimates, tables, plots and a page.

mod figures;
mod report;
mod tables;

use serde_json::json;

pub use report::Report;

use super::batch::{Batch, Identity, digest};
use super::study::Study;
use crate::cosim::sources::Sources;

pub const COMMAND: &str = "sweep";

/// The quick form has a folder of its own, so that it never replaces a full run.
pub fn batch(study: &Study, sources: &Sources) -> Batch {
    let fingerprints = Vec::from_iter(study.runs.iter().map(|run| &run.fingerprint));
    Batch {
        command: COMMAND.into(),
        name: format!("{}{}", study.name, if study.outline.is_quick { "-quick" } else { "" }),
        identity: Identity::of_model(digest(&fingerprints), sources),
        rtl_origin: sources.origin.clone(),
        tasks: study.runs.iter().map(|run| run.task.clone()).collect(),
        is_selection: study.is_selection,
        brief: json!(study.outline),
    }
}
