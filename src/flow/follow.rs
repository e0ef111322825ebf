//! A run of the model that is followed in detail, for a page and for CSV files.

use std::path::Path;

use anyhow::Result;

use super::simulate::Experiment;
use crate::fabric::flows::FlowRecord;
use crate::fabric::recorder::Recorder;
use crate::fabric::testbench::Event;
use crate::report::detail::{self, Detail};
use crate::report::files;
use crate::report::hpcc_fct::{self, FctFile};
use crate::report::outputs::Outputs;
use crate::report::page::{self, Page, Problem, Section, Table};
use crate::report::plot::{self, Labelled};
use crate::report::result::RunResult;
use crate::report::sheet::{Sheet, cell};
use crate::report::tables::counted;
use crate::report::traffic_tables::CLASS_HEADER;

const FLOWS: &str = "flows.csv";
const FLOW_HEADER: [&str; 8] = [
    "class",
    "source",
    "destination",
    "size (flits)",
    "created (cycle)",
    "finished (cycle)",
    "completion time (cycles)",
    "time alone (cycles)",
];

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub page: bool,
    pub csv: bool,
    pub dir: &'a Path,
}

pub fn run(experiment: &Experiment, Wanted { page, csv, dir }: Wanted) -> Result<RunResult> {
    if !page && !csv {
        return experiment.on_model();
    }
    // An unusable folder shows before the run, not after it.
    let mut outputs = Outputs::open(dir);
    let sheets =
        if csv { &[FLOWS, detail::LINKS, detail::SERIES, hpcc_fct::FILE][..] } else { &[] };
    for name in sheets.iter().chain(if page { &[page::FILE, detail::FILE][..] } else { &[] }) {
        files::staged(&outputs.admit(name)?)?;
    }
    let create = || {
        anyhow::Ok((
            Sheet::create(&dir.join(FLOWS), FLOW_HEADER)?,
            FctFile::create(dir, &experiment.scenario.link)?,
        ))
    };
    let mut flows = csv.then(create).transpose()?;
    let classes = experiment.workload.classes();
    let row = |flow: &FlowRecord, finished: Option<u64>, crossing: u64| {
        let numbers = [flow.source, flow.destination, flow.flits].map(|it| Some(it.into()));
        let times = [
            Some(flow.created),
            finished,
            finished.map(|cycle| cycle - flow.created),
            Some(crossing + u64::from(flow.flits)),
        ];
        [classes[flow.class].name.clone()]
            .into_iter()
            .chain(numbers.into_iter().chain(times).map(cell))
    };

    let (mut network, mut testbench) = experiment.set_up()?;
    let mut recorder = Recorder::new(&experiment.scenario, &network.topology);
    testbench.keep_events();
    let mut result =
        experiment.step_through(&mut network, &mut testbench, &mut |testbench, network| {
            recorder.note(testbench, network);
            let Some((flows, fct)) = &mut flows else { return Ok(()) };
            testbench.events().iter().try_for_each(|event| match event {
                Event::Finished(flow) => {
                    let (cycle, crossing) =
                        (testbench.cycle() - 1, testbench.crossing_cycles(flow));
                    fct.add(flow, cycle, crossing)?;
                    flows.add(row(flow, Some(cycle), crossing))
                }
                _ => Ok(()),
            })
        })?;
    let detail = recorder.finish(result.cycles, classes, &network);

    outputs.clear()?;
    let shown = |name: &str| dir.join(name).display().to_string();
    if let Some((mut flows, fct)) = flows {
        testbench
            .unfinished()
            .try_for_each(|flow| flows.add(row(&flow, None, testbench.crossing_cycles(&flow))))?;
        outputs.claim(FLOWS)?;
        flows.close()?;
        outputs.claim(hpcc_fct::FILE)?;
        fct.close()?;
        detail.write_sheets(&mut outputs)?;
        result.artifacts.csv = sheets.iter().map(|name| shown(name)).collect();
    }
    if page {
        files::write(&outputs.claim(detail::FILE)?, &serde_json::to_vec(&detail)?)?;
        page_of(experiment, &result, detail)?.write(&mut outputs)?;
        result.artifacts.page = Some(shown(page::FILE));
    }
    Ok(result)
}

fn page_of(experiment: &Experiment, result: &RunResult, detail: Detail) -> Result<Page> {
    let rows = result.traffic.iter().flat_map(|traffic| traffic.rows()).map(Vec::from);
    let warnings = result.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let failure =
        |cause: &String| Problem { title: "The run failed".into(), lines: vec![cause.clone()] };
    let section = Section {
        title: result.summary.clone(),
        notes: warnings.collect(),
        figures: plot::figures(&[Labelled { label: String::new(), runs: &[detail] }], "")?,
        table: Table {
            header: CLASS_HEADER.map(String::from).into(),
            first_number: 1,
            rows: rows.collect(),
        },
    };
    let (cycles, version) = (counted(result.cycles, "cycle"), &result.tools["flitlock"]);
    Ok(Page {
        result: result.result,
        title: result.name.clone(),
        description: experiment.scenario.description.clone(),
        origin: format!("Seed {}, {cycles}, on the model of flitlock {version}", result.seed),
        problems: result.cause.iter().map(failure).collect(),
        sections: vec![section],
    })
}
