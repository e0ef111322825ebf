//! A table of settings in which each list is an axis, as all its combinations.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::input::document::{Entry, Table, Value};
use crate::input::section::Section;
use crate::input::text::quoted;

pub const MAX_JOBS: usize = 100_000;

/// Names and values, as a command line takes them.
pub type Settings = Vec<(String, String)>;

/// The key holds one table, or a list of tables whose combinations follow each other.
pub fn read(section: &Section, key: &str) -> Result<Vec<Settings>> {
    let Some(entry) = section.get(key) else { return Ok(vec![Settings::new()]) };
    section.require(!entry.items().is_empty(), key, "the list is empty")?;
    let mut combinations = Vec::new();
    for grid in entry.items() {
        let Value::Table(table) = &grid.value else {
            let expected = "expected a table such as { N = [3, 5] }";
            return Err(section.error(key, format!("{expected}, found {}", grid.value)));
        };
        let mut axes = Vec::new();
        add_axes("", table, &mut axes)?;
        let size = axes.iter().fold(1, |size: usize, axis| size.saturating_mul(axis.len()));
        let fits = size <= MAX_JOBS - combinations.len();
        section.require(fits, key, format!("a plan has at most {MAX_JOBS} jobs"))?;
        combinations.extend(axes.into_iter().multi_cartesian_product());
    }
    Ok(combinations)
}

/// TOML reads a dotted key as tables within tables.
fn add_axes(prefix: &str, table: &Table, axes: &mut Vec<Settings>) -> Result<()> {
    for (key, entry) in table {
        let name = format!("{prefix}{key}");
        if let Value::Table(inner) = &entry.value {
            add_axes(&format!("{name}."), inner, axes)?;
            continue;
        }
        let origin = &entry.origin;
        ensure!(!entry.items().is_empty(), "{origin}: {} has no values", quoted(&name));
        let is_new = axes.iter().all(|axis| !axis[0].0.eq_ignore_ascii_case(&name));
        ensure!(is_new, "{origin}: {} is given twice", quoted(&name));
        let values = entry.items().iter().map(|item| Ok((name.clone(), text(item)?)));
        axes.push(values.collect::<Result<_>>()?);
    }
    Ok(())
}

fn text(entry: &Entry) -> Result<String> {
    Ok(match &entry.value {
        Value::Text(text) => text.clone(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(text).collect::<Result<Vec<_>>>()?.join(","))
        }
        Value::Table(_) => bail!("{}: expected a value, found a table", entry.origin),
        other => other.to_string(),
    })
}
