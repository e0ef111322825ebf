//! The shards of a batch as a Slurm job array. All nodes work in the one folder.

use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, path};

use anyhow::{Context, Result, ensure};

use super::Folder;
use crate::cosim::tools::ToolError;
use crate::report::tables::counted;
use crate::report::{files, progress};

#[derive(Clone, Debug)]
pub struct Slurm {
    pub shards: NonZeroUsize,
    /// For sbatch, after ours, so that they win.
    pub arguments: Vec<String>,
}

pub fn find() -> Result<PathBuf> {
    let advice = "cannot find sbatch, which --slurm needs; without Slurm, use --shard and --merge";
    Ok(which::which("sbatch").map_err(|_| ToolError(advice.into()))?)
}

impl Slurm {
    /// Returns when the whole array has ended, however its tasks did.
    pub fn run(&self, sbatch: &Path, folder: &Folder, jobs: Option<NonZeroUsize>) -> Result<()> {
        if folder.share(None).into_iter().all(|task| folder.record(task).is_some()) {
            return Ok(());
        }
        let shards = self.shards.get().min(folder.batch.tasks.len());
        let (dir, jobs) = (path::absolute(&folder.dir)?, jobs.map_or(1, NonZeroUsize::get));
        let (logs, script) = (dir.join("slurm"), dir.join("slurm/shard.sh"));
        let quoted = |path: &Path| {
            let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
            anyhow::Ok(shlex::try_quote(text)?.into_owned())
        };
        let text = format!(
            "#!/bin/sh\nexec {} work {} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" --jobs {jobs}\n",
            quoted(&env::current_exe()?)?,
            quoted(&dir)?
        );
        files::write(&script, text.as_bytes())?;

        let mut command = Command::new(sbatch);
        command.args(["--wait", "--parsable"]).args([
            format!("--job-name=flitlock-{}", folder.batch.command),
            format!("--array=1-{shards}"),
            format!("--cpus-per-task={jobs}"),
            format!("--output={}/shard-%a.log", logs.to_string_lossy().replace('%', "%%")),
        ]);
        command.args(&self.arguments).arg(script).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child =
            command.spawn().map_err(|it| ToolError(format!("cannot run sbatch: {it}")))?;
        let mut id = String::new();
        BufReader::new(child.stdout.as_mut().expect("it is piped")).read_line(&mut id)?;
        if !id.is_empty() {
            let (id, shards) = (id.trim(), counted(shards as u64, "shard"));
            progress::note(&format!("Slurm job {id} has {shards}; logs in {}", logs.display()));
        }
        let status = child.wait()?;
        ensure!(!id.is_empty(), ToolError(format!("sbatch did not take the job ({status})")));
        Ok(())
    }
}
