//! A regression's report as one HTML page that needs no other file.

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;

use super::report::Report;
pub use crate::report::page::FILE;
use crate::report::page::environment;

pub fn render(report: &Report) -> Result<String> {
    let seconds = Vec::from_iter(report.jobs.iter().map(|job| format!("{:.1}", job.seconds)));
    let faults = report.jobs.iter().map(|job| job.outcome.fault.map(|fault| fault.to_string()));
    let faults = Vec::from_iter(faults);
    let values =
        context! { report => Serde(report), seconds => Serde(seconds), faults => Serde(faults) };
    Ok(environment()?.render_named_str("page.html", include_str!("page.html"), values)?)
}
