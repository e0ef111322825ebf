//! Area and clock rate on an FPGA, from Yosys and nextpnr.

mod area;
mod device;
pub mod mechanisms;
mod netlist;
mod path;
mod place;
mod report;
mod simulation;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use self::area::Area;
pub use self::device::Device;
pub use self::netlist::Synthesizer;
use self::path::Tracer;
pub use self::place::{Placer, Resource};
pub use self::report::{Measurement, Measurements};
use self::report::{Placement, Timing};
use super::subject::Subject;
use super::yosys::NETLIST;
use crate::cosim::sources::Sources;
use crate::report::files;
use crate::report::result::{RtlOrigin, SCHEMA, Verdict};

pub struct Request<'a> {
    pub sources: &'a Sources,
    pub synthesizer: &'a Synthesizer,
    pub placer: &'a Placer<'a>,
    /// Empty to stop before placement.
    pub seeds: Range<u64>,
    pub least_mhz: Option<f64>,
    pub out: &'a Path,
}

impl Request<'_> {
    pub fn measure(&self, subject: &Subject) -> Result<Measurement> {
        let &Self { sources, synthesizer, placer, .. } = self;
        let netlist = synthesizer.map(sources, &subject.top)?;
        let mapped = netlist.mapped()?;
        let packed = placer.between_registers(&netlist, None)?;
        let resources = packed.resources();
        let fits = resources.iter().all(|it| it.used <= it.available);

        let place = |seed| -> Result<_> {
            let report = placer.between_registers(&netlist, Some(seed))?;
            Ok((Placement { seed, mhz: report.mhz()? }, report))
        };
        let seeds = Vec::from_iter(self.seeds.clone().filter(|_| fits));
        let mut placed: Vec<_> = seeds.into_par_iter().map(place).collect::<Result<_>>()?;
        let seeds = Vec::from_iter(placed.iter().map(|(placement, _)| *placement));
        placed.sort_by(|(a, _), (b, _)| a.mhz.total_cmp(&b.mhz));
        let median = placed.get(placed.len().saturating_sub(1) / 2);
        let timing = median.map(|(placement, report)| Timing {
            mhz: placement.mhz,
            seeds,
            critical_path: Tracer::new(sources, &netlist.elaborated, &mapped)
                .trace(report.critical_path()),
        });

        let saved = self.out.join(format!("{}-{}", subject.name, synthesizer.device));
        let last = median.map_or(&packed, |(_, report)| report);
        for (dir, file) in
            [(&netlist.dir, NETLIST), (&netlist.dir, netlist::LOG), (&last.dir, place::LOG)]
        {
            files::write(&saved.join(file), &fs::read(dir.join(file))?)?;
        }

        let mut measurement = Measurement {
            schema: SCHEMA,
            result: Verdict::Pass,
            name: subject.name.clone(),
            summary: subject.summary.clone(),
            module: subject.top.module,
            device: synthesizer.device,
            area: Area::of(&netlist.elaborated, &mapped),
            fits,
            resources,
            timing,
            cause: None,
            configuration: subject.top.configuration(),
            rtl: RtlOrigin { origin: sources.origin.clone(), hash: sources.hash.clone() },
            tools: BTreeMap::from([
                ("yosys", synthesizer.yosys.version.clone()),
                ("nextpnr", placer.nextpnr.version.clone()),
            ]),
            saved: saved.display().to_string(),
        };
        measurement.judge(self.least_mhz);
        Ok(measurement)
    }
}
