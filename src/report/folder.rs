//! A folder of generated files. Its manifest records what was written there, so that a later run
//! replaces or removes only files that are still as flitlock left them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::files::{self, cannot_write};
use super::result::SCHEMA;
use crate::input::text::read_text;

const WAY_OUT: &str = "move it away, or give another --out";
/// No file of flitlock's is larger.
pub const MAX_MEBIBYTES: u64 = 256;

pub struct Folder<'a> {
    dir: &'a Path,
    manifest: &'a str,
    /// The hashes in the manifest that is there now.
    recorded: BTreeMap<String, String>,
    /// A file that is the user's to edit, and what an edit holds for.
    editable: Option<(&'a str, &'a str)>,
}

#[derive(Serialize)]
pub struct Manifest<T> {
    schema: u32,
    flitlock: &'static str,
    #[serde(flatten)]
    pub about: T,
    /// The BLAKE3 hash of each file as it was written.
    pub files: BTreeMap<String, String>,
    /// The files that the user has edited, and that stay as they are.
    #[serde(skip)]
    pub kept: Vec<String>,
}

impl<'a> Folder<'a> {
    pub fn open(dir: &'a Path, manifest: &'a str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Earlier {
            #[serde(rename = "flitlock")]
            _version: String,
            files: BTreeMap<String, String>,
        }

        let path = dir.join(manifest);
        // An unusable folder shows before its files are made, not after.
        files::staged(&path)?;
        let mut recorded = BTreeMap::new();
        if hash_of_file(&path)?.is_some() {
            let is_inside = |name: &String| {
                Path::new(name).components().all(|it| matches!(it, Component::Normal(_)))
            };
            let earlier = serde_json::from_str::<Earlier>(&read_text(&path, 1)?).ok();
            let earlier = earlier.filter(|earlier| earlier.files.keys().all(is_inside));
            let foreign = || format!("{} is not as flitlock wrote it; {WAY_OUT}", path.display());
            recorded = earlier.with_context(foreign)?.files;
        }
        Ok(Self { dir, manifest, recorded, editable: None })
    }

    /// An edited `file` stays, as long as flitlock's own has not changed with `what` it is for.
    pub fn with_editable(self, file: &'a str, what: &'a str) -> Self {
        Self { editable: Some((file, what)), ..self }
    }

    /// Writes all of `files` or, if one is in the way, none.
    pub fn fill<T: Serialize>(&self, files: &[(String, Vec<u8>)], about: T) -> Result<Manifest<T>> {
        let hashes =
            files.iter().map(|(name, text)| (name.clone(), blake3::hash(text).to_string()));
        let (flitlock, kept) = (env!("CARGO_PKG_VERSION"), Vec::new());
        let mut manifest =
            Manifest { schema: SCHEMA, flitlock, about, files: hashes.collect(), kept };
        let mut staged = Vec::new();
        for (name, contents) in files {
            if self.may_replace(name, &manifest.files[name])? {
                let path = self.dir.join(name);
                let mut file = files::staged(&path)?;
                file.write_all(contents).with_context(|| cannot_write(&path))?;
                staged.push((file, path));
            } else {
                manifest.kept.push(name.clone());
            }
        }
        for (file, path) in staged {
            file.persist(&path).with_context(|| cannot_write(&path))?;
        }
        for (name, hash) in self.recorded.iter().filter(|(it, _)| !manifest.files.contains_key(*it))
        {
            let path = self.dir.join(name);
            if hash_of_file(&path).is_ok_and(|found| found.as_ref() == Some(hash)) {
                fs::remove_file(&path).with_context(|| cannot_write(&path))?;
            }
        }
        files::write_json(&self.dir.join(self.manifest), &manifest)?;
        Ok(manifest)
    }

    fn may_replace(&self, name: &str, new: &String) -> Result<bool> {
        let (path, recorded) = (self.dir.join(name), self.recorded.get(name));
        let Some(found) = hash_of_file(&path)? else { return Ok(true) };
        if found == *new || Some(&found) == recorded {
            return Ok(true);
        }
        let path = path.display();
        match (recorded, self.editable.filter(|(file, _)| *file == name)) {
            (None, _) => bail!("{path} is not flitlock's; {WAY_OUT}"),
            (_, None) => bail!("{path} has been edited; {WAY_OUT}"),
            (Some(recorded), _) if recorded == new => Ok(false),
            (_, Some((_, what))) => bail!("{path} was edited for another {what}; {WAY_OUT}"),
        }
    }
}

/// `None` if nothing is there.
fn hash_of_file(path: &Path) -> Result<Option<String>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found.with_context(cannot_read)?,
    };
    let could_be_ours = metadata.is_file() && metadata.len() <= MAX_MEBIBYTES << 20;
    ensure!(could_be_ours, "{} is not flitlock's; {WAY_OUT}", path.display());
    let mut hasher = blake3::Hasher::new();
    File::open(path).and_then(|file| hasher.update_reader(file)).with_context(cannot_read)?;
    Ok(Some(hasher.finalize().to_string()))
}
