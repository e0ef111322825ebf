//! Completion times as the HPCC authors' simulator writes them, for its analysis scripts.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use tempfile::NamedTempFile;

use super::files;
use crate::fabric::flows::FlowRecord;
use crate::scenario::Link;

pub const FILE: &str = "fct.txt";
const FIRST_ADDRESS: u32 = 0x0b00_0001;
const FIRST_SOURCE_PORT: u64 = 10_000;
/// The scripts take port 100 for background traffic, and 200 for incast.
const PORTS_PER_CLASS: usize = 100;

pub struct FctFile {
    path: PathBuf,
    writer: BufWriter<NamedTempFile>,
    link: Link,
    /// The flows so far, by source and destination.
    counts: FxHashMap<(u32, u32), u64>,
}

impl FctFile {
    pub fn create(dir: &Path, link: &Link) -> Result<Self> {
        let path = dir.join(FILE);
        let writer = BufWriter::new(files::staged(&path)?);
        Ok(Self { path, writer, link: link.clone(), counts: FxHashMap::default() })
    }

    /// There a flow ends as its sender gets the last ACK, so both times gain an empty `crossing`.
    pub fn add(&mut self, flow: &FlowRecord, finished: u64, crossing: u64) -> Result<()> {
        let FlowRecord { class, source, destination, flits, created, .. } = *flow;
        let count = self.counts.entry((source, destination)).or_default();
        let ports = (FIRST_SOURCE_PORT + *count, PORTS_PER_CLASS * (class + 1));
        *count += 1;
        let [from, to] = [source, destination].map(|node| FIRST_ADDRESS + (node << 8));
        let bytes = u64::from(flits) * u64::from(self.link.flit_bytes);
        let [start, time, alone] =
            [created, finished - created + crossing, 2 * crossing + u64::from(flits)].map(
                |cycles| {
                    (cycles as f64 * self.link.cycle_seconds() * 1e9)
                        .round()
                        .max(cycles.min(1) as f64)
                },
            );
        writeln!(
            self.writer,
            "{from:08x} {to:08x} {} {} {bytes} {start} {time} {alone}",
            ports.0, ports.1
        )
        .with_context(|| files::cannot_write(&self.path))
    }

    pub fn close(self) -> Result<()> {
        let persist = || anyhow::Ok(self.writer.into_inner()?.persist(&self.path)?);
        persist().map(drop).with_context(|| files::cannot_write(&self.path))
    }
}
