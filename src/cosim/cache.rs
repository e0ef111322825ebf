//! Folders that are costly to make, kept under a hash of all that went into them.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Cache(PathBuf);

impl Cache {
    pub fn new() -> Result<Self> {
        let root = env::var_os("FLITLOCK_CACHE").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let root = root.or_else(|| Some(dirs::cache_dir()?.join("flitlock")));
        let root = root.context("there is no home folder for the cache; set FLITLOCK_CACHE")?;
        Ok(Self(std::path::absolute(root)?))
    }

    /// The folder `name`, which `fill` makes if no process has. It appears whole or not at all.
    pub fn folder(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let Self(root) = self;
        let dir = root.join(name);
        if dir.is_dir() {
            return Ok(dir);
        }
        let lock = fs::create_dir_all(root)
            .and_then(|()| File::create(root.join(format!("{name}.lock"))))
            .and_then(|lock| lock.lock().map(|()| lock))
            .with_context(|| {
                format!("cannot use the cache {}; set FLITLOCK_CACHE", root.display())
            })?;
        if !dir.is_dir() {
            let staging = tempfile::tempdir_in(root)?;
            fill(staging.path())?;
            fs::rename(&staging, &dir)?;
        }
        drop(lock);
        Ok(dir)
    }
}

pub fn digest(parts: &[&str]) -> String {
    blake3::hash(format!("{parts:?}").as_bytes()).to_hex()[..24].into()
}
