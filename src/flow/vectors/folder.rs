//! The folder of a set of vectors. Its manifest records what was written there, so that a later
//! run replaces only files that are still as flitlock left them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::{MANIFEST, Manifest, WRAPPER};
use crate::input::text::read_text;
use crate::report::files;

const WAY_OUT: &str = "move it away, or give another --out";

pub struct Folder<'a> {
    dir: &'a Path,
    /// The hashes in the manifest that is there now.
    recorded: BTreeMap<String, String>,
}

pub fn hash(contents: &[u8]) -> String {
    blake3::hash(contents).to_string()
}

impl<'a> Folder<'a> {
    pub fn open(dir: &'a Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Earlier {
            #[serde(rename = "flitlock")]
            _version: String,
            files: BTreeMap<String, String>,
        }

        let manifest = dir.join(MANIFEST);
        // An unusable folder shows before the vectors are made, not after.
        files::staged(&manifest)?;
        let mut recorded = BTreeMap::new();
        if hash_of_file(&manifest)?.is_some() {
            let earlier = serde_json::from_str::<Earlier>(&read_text(&manifest, 1)?).ok();
            let foreign =
                || format!("{} is not as flitlock wrote it; {WAY_OUT}", manifest.display());
            recorded = earlier.with_context(foreign)?.files;
        }
        Ok(Self { dir, recorded })
    }

    /// Writes all of `files` or, if one is in the way, none. Returns those left to the user.
    pub fn fill(
        &self,
        files: &[(&'static str, Vec<u8>)],
        manifest: &Manifest,
    ) -> Result<Vec<&'static str>> {
        let (mut staged, mut kept) = (Vec::new(), Vec::new());
        for &(name, ref contents) in files {
            if self.may_replace(name, &manifest.files[name])? {
                let path = self.dir.join(name);
                let mut file = files::staged(&path)?;
                file.write_all(contents).with_context(|| cannot_write(&path))?;
                staged.push((file, path));
            } else {
                kept.push(name);
            }
        }
        for (file, path) in staged {
            file.persist(&path).with_context(|| cannot_write(&path))?;
        }
        files::write_json(&self.dir.join(MANIFEST), manifest)?;
        Ok(kept)
    }

    /// False for an edited wrapper that still fits.
    fn may_replace(&self, name: &str, new: &String) -> Result<bool> {
        let (path, recorded) = (self.dir.join(name), self.recorded.get(name));
        let Some(found) = hash_of_file(&path)? else { return Ok(true) };
        if found == *new || Some(&found) == recorded {
            return Ok(true);
        }
        let path = path.display();
        match recorded {
            None => bail!("{path} is not flitlock's; {WAY_OUT}"),
            Some(_) if name != WRAPPER => bail!("{path} has been edited; {WAY_OUT}"),
            Some(recorded) if recorded == new => Ok(false),
            Some(_) => bail!("{path} was edited for another block, -G or --top; {WAY_OUT}"),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// `None` if nothing is there.
fn hash_of_file(path: &Path) -> Result<Option<String>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found.with_context(cannot_read)?,
    };
    let could_be_ours = metadata.is_file() && metadata.len() <= super::MAX_MEBIBYTES << 20;
    ensure!(could_be_ours, "{} is not flitlock's; {WAY_OUT}", path.display());
    let mut hasher = blake3::Hasher::new();
    File::open(path).and_then(|file| hasher.update_reader(file)).with_context(cannot_read)?;
    Ok(Some(hasher.finalize().to_string()))
}
