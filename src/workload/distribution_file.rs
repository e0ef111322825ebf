//! The reader of flow-size distribution files.

use std::path::Path;

use anyhow::{Context, Result};

use super::distribution::{Distribution, NativeUnit, Point, SizeTable};
use super::rows::{Row, rows};
use crate::input::text::read_text;
use crate::scenario::{DistributionFormat as Format, DrawnSizes, Interpolation};

const MAX_FILE_MEBIBYTES: u64 = 64;
/// A packet in these files is one full TCP segment.
pub const BYTES: NativeUnit = NativeUnit { counts_packets: false, packet_bytes: 1460 };
/// How far from 1 a sum of rounded shares may end.
const ROUNDING_TOLERANCE: f64 = 1e-6;
const STATED_MEAN_TOLERANCE: f64 = 0.01;

pub fn read(path: &Path, options: &DrawnSizes, warnings: &mut Vec<String>) -> Result<SizeTable> {
    let text = read_text(path, MAX_FILE_MEBIBYTES)?;
    let rows: Vec<Row> = rows(path, &text).collect();
    let (first, last) = rows
        .first()
        .zip(rows.last())
        .with_context(|| format!("{}: the file holds no sizes", path.display()))?;
    let format = options.format.map_or_else(|| detect(first, last), Ok)?;

    let homa = format == Format::Homa;
    let stated_mean = homa.then(|| first.real(first.text, "the mean size")).transpose()?;
    let mut points: Vec<Point> = Vec::new();
    for row in &rows[usize::from(homa)..] {
        let point = read_point(row, format, options.size_unit.is_some())?;
        match points.last() {
            Some(above) if point.size < above.size => {
                return Err(row.error("the size is smaller than the one above; sizes must ascend"));
            }
            Some(above) if point.cumulative < above.cumulative => {
                return Err(row.error("the share is below the one above; shares are cumulative"));
            }
            _ => points.push(point),
        }
    }
    normalise(&mut points, if format == Format::Percent { 100.0 } else { 1.0 }, last)?;

    let interpolation = if homa { Interpolation::Step } else { Interpolation::Linear };
    let mean = Distribution::new(points.iter().copied(), interpolation).mean();
    if mean == 0.0 {
        return Err(last.error("every flow has size 0"));
    }
    if let Some(stated) = stated_mean
        && (stated - mean).abs() > STATED_MEAN_TOLERANCE * mean
    {
        warnings.push(first.message(format!("the mean is {mean:.1}, not the {stated} stated")));
    }
    let unit = NativeUnit { counts_packets: format == Format::Pfabric, ..BYTES };
    Ok(SizeTable { points, format: Some(format), unit, interpolation })
}

fn detect(first: &Row, last: &Row) -> Result<Format> {
    let last_share = last.fields().last().and_then(|field| field.parse::<f64>().ok());
    match first.fields().count() {
        1 => Ok(Format::Homa),
        2 if last_share.is_some_and(|share| share > 1.0 + ROUNDING_TOLERANCE) => {
            Ok(Format::Percent)
        }
        2 => Ok(Format::Fraction),
        3 => Ok(Format::Pfabric),
        _ => Err(first.unexpected("a size and a cumulative share", first.text)),
    }
}

fn read_point(row: &Row, format: Format, unit_given: bool) -> Result<Point> {
    let [size, share] = match format {
        Format::Percent => row.columns("size percent")?,
        Format::Fraction | Format::Homa => row.columns("size fraction")?,
        Format::Pfabric => {
            let [size, middle, share] = row.columns("packets 1 fraction")?;
            // Files that number their rows in this column are known to count bytes.
            if row.real(middle, "1")? != 1.0 && !unit_given {
                return Err(row.error(format!(
                    "the middle column is {middle}, not pFabric's 1, so the unit is unknown; \
                     set size_unit to \"bytes\" or \"packets\""
                )));
            }
            [size, share]
        }
    };
    Ok(Point {
        size: row.real(size, "a size")?,
        cumulative: row.real(share, "a cumulative share")?,
    })
}

/// Scales shares that end at `whole` to end at exactly 1.
fn normalise(points: &mut [Point], whole: f64, last: &Row) -> Result<()> {
    let end = points.last().map_or(0.0, |point| point.cumulative);
    if (end / whole - 1.0).abs() > ROUNDING_TOLERANCE {
        let advice = if end < whole { "; is the file cut short?" } else { "" };
        return Err(last.error(format!("the shares end at {end}, not at {whole}{advice}")));
    }
    for point in points {
        point.cumulative /= end;
    }
    Ok(())
}
