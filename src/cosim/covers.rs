//! How often each named cover point of the RTL was reached.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::design::Design;

/// Counts by `module.label`, summed over instances.
pub fn covers(design: &mut Design) -> Result<BTreeMap<String, u64>> {
    let dir = tempfile::tempdir()?;
    let path = dir.path().join("coverage.dat");
    design.write_coverage(&path)?;
    let text = std::fs::read_to_string(&path).context("Verilator wrote no coverage")?;

    let mut covers = BTreeMap::new();
    for (name, count) in text.lines().filter_map(point) {
        *covers.entry(name).or_default() += count;
    }
    Ok(covers)
}

/// A line is `C 'FIELDS' COUNT`, and each field is `\x01KEY\x02VALUE`.
fn point(line: &str) -> Option<(String, u64)> {
    let (fields, count) = line.strip_prefix("C '")?.rsplit_once("' ")?;
    let field =
        |key: &str| fields.split('\x01').find_map(|it| it.strip_prefix(key)?.strip_prefix('\x02'));
    let module = std::path::Path::new(field("f")?).file_stem()?.to_str()?;
    Some((format!("{module}.{}", field("o")?), count.parse().ok()?))
}
