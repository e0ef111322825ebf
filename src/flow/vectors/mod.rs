//! A block's golden vectors, with a Verilog bench that checks a design against them in any
//! simulator. The stimulus is that of `cosim` under the same seed.

mod table;
mod texts;

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use self::table::{Column, Table};
use crate::cosim::bench::Bench;
use crate::cosim::catalogue::{self, BLOCKS};
use crate::cosim::declaration::{Declaration, Signal};
use crate::cosim::frame::{Frame, read_bits};
use crate::cosim::player::{Inputs, Player};
use crate::cosim::snapshot::Snapshot;
use crate::cosim::stimulus::Resets;
use crate::hw::parameters::{Parameter, Parameters};
use crate::hw::probe::Bits;
use crate::input::text::{alternatives, quoted};
use crate::report::folder::{Folder, MAX_MEBIBYTES, Manifest};
use crate::report::progress::Progress;
use crate::report::tables::counted;

/// The bench holds all rows in the simulator's memory.
pub const MAX_CYCLES: u64 = 10_000_000;

const STIMULUS: &str = "stimulus.hex";
const EXPECTED: &str = "expected.hex";
const LIVE: &str = "live.hex";
pub const BENCH: &str = "flitlock_bench.v";
pub const WRAPPER: &str = "flitlock_wrapper.v";
const NOTE: &str = "README.txt";
const MANIFEST: &str = "vectors.json";

pub struct Request<'a> {
    pub block: &'a str,
    pub parameters: &'a [(String, String)],
    /// The module under test, if it is not the block's own.
    pub top: Option<&'a str>,
    pub run: Run,
}

/// Serialised, it is in [`MANIFEST`]: keys may be added to it, but none may change.
#[derive(Serialize)]
struct About {
    name: &'static str,
    configuration: serde_json::Value,
    top: String,
    seed: u64,
    cycles: u64,
    /// Resets after the first.
    resets: u64,
    compared_bits: u64,
    inputs: Vec<Column>,
    outputs: Vec<Column>,
    /// The block and its parameters in one line.
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
pub struct Written {
    #[serde(flatten)]
    manifest: Manifest<About>,
    saved: String,
    /// The files that the user has edited, and that stay as they are.
    kept: Vec<String>,
}

/// The stimulus of a set of vectors.
#[derive(Clone, Copy)]
pub struct Run {
    pub seed: u64,
    pub cycles: u64,
    pub resets: Resets,
}

type Files = Vec<(String, Vec<u8>)>;

struct Tables {
    stimulus: Table,
    expected: Table,
    live: Table,
    resets: u64,
    compared_bits: u64,
}

impl Request<'_> {
    /// `folder_for` is given the block's name as the catalogue spells it.
    pub fn write(&self, folder_for: impl FnOnce(&str) -> PathBuf) -> Result<Written> {
        let block = catalogue::find(self.block).with_context(|| {
            let known = Vec::from_iter(BLOCKS.iter().map(|block| block.name));
            format!("{} is no block; {}", self.block, alternatives(self.block, &known))
        })?;
        let given = Parameters::new(self.parameters.iter().cloned());
        let mut bench = (block.bench)(given).context(block.name)?;
        let top = self.top.map_or(Ok(bench.top().module), module_name)?.to_owned();
        Tables::new(&bench.declaration()).admit(self.run.cycles)?;
        let dir = folder_for(block.name);
        let folder = Folder::open(&dir, MANIFEST)?.with_editable(WRAPPER, "block, -G or --top");

        let parameters = bench.top().parameters.clone();
        let (files, about) = self.run.make(&mut *bench, top, &parameters)?;
        let manifest = folder.fill(&files, about)?;
        Ok(Written { kept: manifest.kept.clone(), manifest, saved: dir.display().to_string() })
    }
}

impl Run {
    /// The bench and its tables, for a module `top` whose parameters are fixed.
    pub fn bench_for(self, bench: &mut dyn Bench, top: &str) -> Result<Files> {
        let (mut files, _) = self.make(bench, top.into(), &[])?;
        files.retain(|(name, _)| name != NOTE);
        Ok(files)
    }

    fn make(
        self,
        bench: &mut dyn Bench,
        top: String,
        parameters: &[Parameter],
    ) -> Result<(Files, About)> {
        let declaration = bench.declaration();
        let mut tables = Tables::new(&declaration);
        self.play(bench, &declaration, &mut tables);
        ensure!(tables.compared_bits > 0, "no output is live in these cycles; ask for more");
        let name = bench.top().module.trim_start_matches("fl_");
        let pairs = bench.top().parameters.iter().map(|it| format!(" {}={}", it.name, it.value));
        let about = About {
            name,
            configuration: bench.top().configuration(),
            top,
            seed: self.seed,
            cycles: self.cycles,
            resets: tables.resets,
            compared_bits: tables.compared_bits,
            inputs: tables.stimulus.columns.clone(),
            outputs: tables.expected.columns.clone(),
            title: format!("{name}{}", String::from_iter(pairs)),
        };

        let mut files = texts::render(&about, parameters, &tables)?;
        let Tables { stimulus, expected, live, .. } = tables;
        let tables = [(STIMULUS, stimulus), (EXPECTED, expected), (LIVE, live)];
        files.extend(tables.map(|(name, table)| (name.into(), table.text)));
        Ok((files, about))
    }

    fn play(self, bench: &mut dyn Bench, declaration: &Declaration, tables: &mut Tables) {
        let Self { seed, cycles, resets } = self;
        let zero = Frame::zero(&declaration.inputs);
        let mut player = Player::new(Inputs::Random { cycles, resets }, seed, zero);
        let starts = Vec::from_iter(Frame::ranges(&declaration.inputs).map(|bytes| bytes.start));
        let mut outputs = Snapshot::of(&declaration.outputs);
        let progress = Progress::new(bench.top().module, Some(cycles));

        for cycle in 0..cycles {
            progress.reach(cycle);
            let frame = player.next(cycle, bench);
            tables.stimulus.push_row(|column, limb| match column.checked_sub(1) {
                None => frame.reset.into(),
                Some(input) => read_bits(&frame.bytes, starts[input] * 8 + limb * 64, u64::MAX),
            });
            bench.tick_into(&mut outputs);
            if frame.reset {
                bench.reset();
                tables.resets += 1;
                // So that a design with an asynchronous reset passes too.
                outputs = Snapshot::of(&declaration.outputs);
            }
            let shown = &outputs.signals;
            tables.expected.push_row(|column, limb| (&shown[column].value).limb(limb));
            tables.live.push_row(|column, limb| (&shown[column].live).limb(limb));
            tables.compared_bits += shown.iter().map(|it| it.live.count_ones() as u64).sum::<u64>();
        }
    }
}

impl Tables {
    fn new(declaration: &Declaration) -> Self {
        let reset = Signal { name: "rst_i".into(), width: 1, count: 1 };
        Self {
            stimulus: Table::new(std::iter::once(&reset).chain(&declaration.inputs)),
            expected: Table::new(&declaration.outputs),
            live: Table::new(&declaration.outputs),
            resets: 0,
            compared_bits: 0,
        }
    }

    fn admit(&self, cycles: u64) -> Result<()> {
        let a_cycle: u64 =
            [&self.stimulus, &self.expected, &self.live].map(Table::row_bytes).iter().sum();
        let most = (MAX_MEBIBYTES << 20) / a_cycle;
        ensure!(
            cycles <= most,
            "the vectors would take more than {MAX_MEBIBYTES} MiB; with these parameters, \
             --cycles can be up to {most}"
        );
        Ok(())
    }
}

/// The name goes into Verilog source, so it must be nothing but a name.
fn module_name(name: &str) -> Result<&str> {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
    ensure!(starts_well && is_plain, "--top takes a module's name, not {}", quoted(name));
    let is_taken = [BENCH, WRAPPER].contains(&&*format!("{name}.v"));
    ensure!(!is_taken, "--top cannot be {name}: the bench has a module of that name");
    Ok(name)
}

impl Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { manifest: Manifest { about: manifest, .. }, saved, kept } = self;
        let (cycles, bits) =
            (counted(manifest.cycles, "cycle"), counted(manifest.compared_bits, "bit"));
        let resets = counted(manifest.resets, "mid-run reset");
        writeln!(f, "{}", manifest.title)?;
        writeln!(
            f,
            "  vectors    {cycles} of seed {}, {resets}, {bits} to compare",
            manifest.seed
        )?;
        writeln!(f, "  saved      {saved}")?;
        kept.iter().try_for_each(|file| writeln!(f, "  kept       {file}, as you edited it"))?;
        writeln!(f, "\nIn that folder, with the files of {} as DESIGN:", manifest.top)?;
        texts::COMMANDS.iter().try_for_each(|command| writeln!(f, "  {command}"))?;
        writeln!(f, "If its ports or parameters differ, edit {WRAPPER}. {NOTE} says more.")
    }
}
