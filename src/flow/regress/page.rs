//! A regression's report as one HTML page that needs no other file.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use thousands::Separable;

use super::report::Report;

pub fn render(report: &Report) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("commas", |number: u64| number.separate_with_commas());
    let seconds = Vec::from_iter(report.jobs.iter().map(|job| format!("{:.1}", job.seconds)));
    let faults = report.jobs.iter().map(|job| job.outcome.fault.map(|fault| fault.to_string()));
    let faults = Vec::from_iter(faults);
    let values =
        context! { report => Serde(report), seconds => Serde(seconds), faults => Serde(faults) };
    // The name's extension turns escaping on.
    Ok(environment.render_named_str("page.html", include_str!("page.html"), values)?)
}
