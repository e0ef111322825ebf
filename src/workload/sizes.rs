//! The sizes of a synthetic class's flows, in flits.

use anyhow::{Result, ensure};

use super::distribution::{Distribution, Point};
use super::random::Stream;
use super::reading::Reading;
use super::{builtin, distribution_file};
use crate::scenario::{Link, SizeSource, Sizes};

pub enum FlowSizes {
    Fixed(u32),
    Mixed(Vec<u32>),
    /// Over fractional flits; each draw rounds up.
    Drawn(Distribution),
}

impl FlowSizes {
    pub fn new(
        sizes: &Sizes,
        link: &Link,
        warnings: &mut Vec<String>,
    ) -> Result<(Self, Option<Reading>)> {
        let drawn = match sizes {
            Sizes::Fixed { flow_flits } => return Ok((Self::Fixed(*flow_flits), None)),
            Sizes::Mixed { flow_flits } => return Ok((Self::Mixed(flow_flits.clone()), None)),
            Sizes::Drawn(drawn) => drawn,
        };
        let (source, table) = match &drawn.sizes {
            SizeSource::Builtin(name) => (name.to_string(), builtin::table(*name)),
            SizeSource::File(path) => {
                (path.display().to_string(), distribution_file::read(path, drawn, warnings)?)
            }
        };
        let unit_bytes = super::unit_bytes(drawn.size_unit, table.unit, link);
        let interpolation = drawn.interpolation.unwrap_or(table.interpolation);
        let scaled = |divisor: f64| {
            let scale = |point: &Point| Point {
                size: point.size * f64::from(unit_bytes) / divisor,
                cumulative: point.cumulative,
            };
            Distribution::new(table.points.iter().map(scale), interpolation)
        };
        let flits = scaled(f64::from(link.flit_bytes) * f64::from(drawn.size_divisor));
        ensure!(
            flits.largest() <= u32::MAX.into(),
            "{source}: the largest flow has {:e} flits, and the limit is {}; raise size_divisor",
            flits.largest().ceil(),
            u32::MAX
        );
        let reading = Reading::Distribution {
            source,
            format: table.format,
            unit_bytes,
            interpolation,
            mean_bytes: scaled(1.0).mean(),
            size_divisor: drawn.size_divisor,
            mean_flits: flits.mean_rounded_up(),
        };
        Ok((Self::Drawn(flits), Some(reading)))
    }

    pub fn mean_flits(&self) -> f64 {
        match self {
            Self::Fixed(flits) => f64::from(*flits),
            Self::Mixed(all) => all.iter().copied().map(f64::from).sum::<f64>() / all.len() as f64,
            Self::Drawn(flits) => flits.mean_rounded_up(),
        }
    }

    #[inline]
    pub fn draw(&self, stream: &mut Stream) -> u32 {
        match self {
            Self::Fixed(flits) => *flits,
            Self::Mixed(all) => all[stream.below(all.len())],
            Self::Drawn(flits) => (flits.quantile(stream.fraction()).ceil() as u32).max(1),
        }
    }
}
