//! The folder of a batch, and the rules for starting, resuming and merging in it.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::{Batch, Finished, Record, Shard, digest};
use crate::cosim::sources::Sources;
use crate::input::text::read_text;
use crate::report::outputs::Outputs;
use crate::report::result::Verdict;
use crate::report::{files, progress};

const FORMAT: u32 = 1;
const MANIFEST: &str = "flitlock-run.json";
const RECORD: &str = "record.json";
const RTL: &str = "rtl";
const JOBS: &str = "jobs";
const SHARD_REPORTS: &str = "shard-reports";
/// Marks a folder whose records are all copies, which another merge can make again.
const MERGED: &str = ".merged";
const LOCKS: &str = ".locks";
const MAX_MANIFEST_MEBIBYTES: u64 = 256;

/// What a command may write beside the manifest. A new run removes those of the last.
const REPORTS: [&str; 9] = [
    MERGED,
    "slurm",
    "result.json",
    "junit.xml",
    "report.html",
    "coverage.info",
    "toggle.info",
    "holes.txt",
    "survivors.diff",
];

/// What to do with results that are in the folder already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Resume a run that was interrupted, and replace one that finished.
    #[default]
    AsFound,
    Resume,
    Fresh,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// Of the batch, whose parts refer to each other by index and so must stay as they were written.
    #[serde(default)]
    digest: String,
    #[serde(flatten)]
    batch: Value,
}

pub struct Folder {
    pub dir: PathBuf,
    pub batch: Batch,
    _locks: Vec<File>,
}

impl Folder {
    pub fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(MANIFEST);
        ensure!(path.exists(), "{} holds no run: it has no {MANIFEST}", dir.display());
        let (text, name) =
            (read_text(&path, MAX_MANIFEST_MEBIBYTES)?, || path.display().to_string());
        let Manifest { format, digest: expected, batch } =
            serde_json::from_str(&text).with_context(name)?;
        ensure!(format == FORMAT, "{} has format {format}; this flitlock reads {FORMAT}", name());
        ensure!(digest(&batch) == expected, "{} was edited or damaged", name());
        let batch = serde_json::from_value(batch).with_context(name)?;
        Ok(Self { dir: dir.into(), batch, _locks: Vec::new() })
    }

    /// Each of `dirs` is a run's folder, or has such folders in it.
    pub fn read_all(dirs: &[PathBuf]) -> Result<Vec<Self>> {
        let mut folders = Vec::new();
        for dir in dirs {
            let inner = WalkDir::new(dir).min_depth(1).max_depth(1).sort_by_file_name();
            let inner = inner.into_iter().flatten().map(|entry| entry.into_path());
            let inner = Vec::from_iter(inner.filter(|it| it.join(MANIFEST).exists()));
            // The folder above the shards may hold an earlier merge, which would hide a lost shard.
            let found = if inner.is_empty() { vec![dir.clone()] } else { inner };
            for dir in found {
                folders.push(Self::read(&dir)?);
            }
        }
        Ok(folders)
    }

    pub fn join(dir: &Path, shard: Shard) -> Result<Self> {
        let folder = Self::read(dir)?;
        let _opening = opening(dir)?;
        Ok(Self { _locks: running(dir, Some(shard))?, ..folder })
    }

    pub fn open(
        dir: &Path,
        batch: Batch,
        sources: &Sources,
        shard: Option<Shard>,
        start: Start,
    ) -> Result<Self> {
        let folder = Self::lay_out(dir, batch, sources, shard, start)?;
        let share = folder.share(shard);
        let is_finished = share.iter().all(|&task| folder.record(task).is_some());
        let starts_over = start == Start::Fresh || (start == Start::AsFound && is_finished);
        let (kept, to_run): (Vec<_>, Vec<_>) = share.iter().partition(|&&task| {
            let time_limit = folder.batch.tasks[task].time_limit;
            !starts_over && folder.record(task).is_some_and(|it| !it.deserves_retry(time_limit))
        });
        to_run.into_iter().try_for_each(|task| folder.clear(task))?;
        if !kept.is_empty() {
            let (kept, all) = (kept.len(), share.len());
            progress::note(&format!("resuming: {kept} of {all} jobs have finished"));
        }
        Ok(folder)
    }

    /// Keeps the records of the same batch, and no report that a new one would outdate.
    fn lay_out(
        dir: &Path,
        batch: Batch,
        sources: &Sources,
        shard: Option<Shard>,
        start: Start,
    ) -> Result<Self> {
        refuse_strangers(dir)?;
        let _opening = opening(dir)?;
        let old = dir.join(MANIFEST).exists().then(|| Self::read(dir)).transpose()?;
        let other = old.as_ref().and_then(|old| old.batch.identity.difference(&batch.identity));
        if let Some((old, other)) = old.zip(other) {
            let _alone = running(dir, None)?;
            old.give_way(&other, shard, start)?;
        }

        let folder = Self { dir: dir.into(), batch, _locks: running(dir, shard)? };
        let batch = serde_json::to_value(&folder.batch)?;
        let manifest = Manifest { format: FORMAT, digest: digest(&batch), batch };
        files::write_json(&dir.join(MANIFEST), &manifest)?;
        sources
            .files()
            .try_for_each(|(path, text)| files::write(&folder.rtl().join(path), text))?;

        Outputs::open(dir).clear()?;
        REPORTS.iter().try_for_each(|report| remove(&dir.join(report)))?;
        remove(&shard.map_or(dir.join(SHARD_REPORTS), |_| folder.report_dir(shard)))?;
        Ok(folder)
    }

    /// Whether the records are of a run of all jobs, or of `shard`, that ended; or are only copies.
    fn is_settled(&self, shard: Option<Shard>) -> bool {
        let all = self.share(None);
        let recorded = Vec::from_iter(all.iter().copied().filter(|&it| self.record(it).is_some()));
        [Vec::new(), self.share(shard), all].contains(&recorded) || self.dir.join(MERGED).exists()
    }

    /// Removes a run of something `other`, unless that would lose work that is under way.
    fn give_way(&self, other: &str, shard: Option<Shard>, start: Start) -> Result<()> {
        let may_go = match start {
            Start::AsFound => self.is_settled(shard),
            Start::Resume => false,
            Start::Fresh => true,
        };
        ensure!(
            may_go,
            "cannot resume: {} holds results of {other}; --fresh discards them, and another --out \
             keeps them",
            self.dir.display()
        );
        self.share(None).into_iter().try_for_each(|task| self.clear(task))?;
        remove(&self.dir.join(SHARD_REPORTS)).and_then(|()| remove(&self.rtl()))
    }

    /// Of two records of one task, a failure stands.
    pub fn merge(dir: &Path, batch: Batch, parts: &[Self]) -> Result<Self> {
        let is_part =
            parts.iter().any(|it| fs::canonicalize(dir).ok() == fs::canonicalize(&it.dir).ok());
        ensure!(
            is_part || !dir.join(MANIFEST).exists() || Self::read(dir)?.is_settled(None),
            "cannot merge: {} holds part of a run, which would be lost; name it among the shards, \
             or use another --out",
            dir.display()
        );
        let merged = Self::lay_out(dir, batch, &parts[0].sources()?, None, Start::Fresh)?;
        if !is_part {
            merged.share(None).into_iter().try_for_each(|task| merged.clear(task))?;
            files::write(&dir.join(MERGED), b"")?;
        }
        for (task, part) in merged.share(None).into_iter().cartesian_product(parts) {
            let passed = |folder: &Self| Some(folder.record(task)?.outcome.result == Verdict::Pass);
            if matches!(
                (passed(&merged), passed(part)),
                (None, Some(_)) | (Some(true), Some(false))
            ) {
                merged.clear(task)?;
                copy_tree(&part.task_dir(task), &merged.task_dir(task))?;
            }
        }
        Ok(merged)
    }

    pub fn finished(self) -> Finished {
        let records = self.share(None).into_iter().map(|task| (task, self.record(task)));
        Finished { records: records.collect(), folder: self }
    }

    pub fn share(&self, shard: Option<Shard>) -> Vec<usize> {
        (0..self.batch.tasks.len()).filter(|&task| shard.is_none_or(|it| it.has(task))).collect()
    }

    /// Shards may share a folder, and the reports of one must not pass for those of all.
    pub fn report_dir(&self, shard: Option<Shard>) -> PathBuf {
        shard.map_or(self.dir.clone(), |shard| self.dir.join(SHARD_REPORTS).join(shard.slug()))
    }

    pub fn rtl(&self) -> PathBuf {
        self.dir.join(RTL)
    }

    /// The folder's copy, under the name of its origin.
    pub fn sources(&self) -> Result<Sources> {
        let sources = Sources::read(&self.rtl())?;
        ensure!(sources.hash == self.batch.identity.rtl, "{} was changed", self.rtl().display());
        Ok(sources.copied_from(&self.batch.rtl_origin))
    }

    pub fn task_dir(&self, task: usize) -> PathBuf {
        let words =
            self.batch.tasks[task].name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let slug = String::from_iter(words.filter(|it| !it.is_empty()).join("-").chars().take(80));
        self.dir.join(JOBS).join(format!("{:03}-{slug}", task + 1))
    }

    /// A record that cannot be read, as after a power cut, is none.
    pub fn record(&self, task: usize) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.task_dir(task).join(RECORD)).ok()?).ok()
    }

    pub fn keep(&self, task: usize, record: &Record) -> Result<()> {
        files::write_json(&self.task_dir(task).join(RECORD), record)
    }

    /// The record goes first, so that half a removal does not look like a finished task.
    pub fn clear(&self, task: usize) -> Result<()> {
        remove(&self.task_dir(task).join(RECORD)).and_then(|()| remove(&self.task_dir(task)))
    }
}

pub fn holds_batch(dir: &Path) -> bool {
    dir.join(MANIFEST).exists()
}

fn own_names() -> impl Iterator<Item = &'static str> {
    [RTL, JOBS, SHARD_REPORTS].into_iter().chain(REPORTS)
}

/// A run replaces its copy of the RTL and its saved failures, with any edits made there.
pub fn refuse_own_copy(dir: &Path, sources: &Sources) -> Result<()> {
    let Some((dir, rtl)) = dir.canonicalize().ok().zip(fs::canonicalize(&sources.origin).ok())
    else {
        return Ok(());
    };
    ensure!(
        !dir.join(MANIFEST).exists() || !own_names().any(|name| rtl.starts_with(dir.join(name))),
        "{} is part of the run's folder, and would be replaced; move it, or use another --out",
        sources.origin
    );
    Ok(())
}

fn refuse_strangers(dir: &Path) -> Result<()> {
    let taken = own_names().find(|name| dir.join(name).exists());
    match taken.filter(|_| !dir.join(MANIFEST).exists()) {
        Some(name) => {
            bail!("{} has its own {name}, which would be lost; use another --out", dir.display())
        }
        None => Ok(()),
    }
}

fn lock_file(dir: &Path, name: &str) -> Result<File> {
    let file = fs::create_dir_all(dir.join(LOCKS)).and_then(|()| {
        File::options().read(true).append(true).create(true).open(dir.join(LOCKS).join(name))
    });
    file.with_context(|| format!("cannot write in {}", dir.display()))
}

/// Shards that start together lay the folder out one at a time.
fn opening(dir: &Path) -> Result<File> {
    let file = lock_file(dir, "opening")?;
    file.lock().with_context(|| format!("cannot lock {}", dir.display()))?;
    Ok(file)
}

/// Different shards may share a folder; nothing else may.
fn running(dir: &Path, shard: Option<Shard>) -> Result<Vec<File>> {
    let whole = lock_file(dir, "whole")?;
    let own = shard.map(|shard| lock_file(dir, &shard.slug())).transpose()?;
    let taken = match &own {
        Some(own) => whole.try_lock_shared().and_then(|()| own.try_lock()),
        None => whole.try_lock(),
    };
    match taken {
        Err(TryLockError::WouldBlock) => bail!("another run is under way in {}", dir.display()),
        taken => taken.with_context(|| format!("cannot lock {}", dir.display()))?,
    }
    Ok(own.into_iter().chain([whole]).collect())
}

fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// The record comes last, for it says that the rest is there.
fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).sort_by_key(|entry| entry.file_name() == RECORD) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let contents = fs::read(entry.path())
                .with_context(|| format!("cannot read {}", entry.path().display()))?;
            files::write(&to.join(entry.path().strip_prefix(from)?), &contents)?;
        }
    }
    Ok(())
}
