//! Folders that are costly to make, kept under a hash of all that went into them.
//!
//! The cache may lie in a folder of the user's, so all that it touches has an entry's name:
//!
//! | Path | Is |
//! |---|---|
//! | `NAME/` | The entry. Its seal has a hash of each file, and is dated by the last use |
//! | `NAME.lock` | Held shared by all who use the entry, and exclusively by whoever removes it |
//! | `NAME.build` | Held by whoever builds it |
//! | `.tmp-NAME.XXXXXX/` | A build under way, or one that was killed |

mod seal;
#[cfg(test)]
mod tests;
mod tidy;

use std::collections::HashMap;
use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use self::seal::Seal;

const DEFAULT_MEBIBYTES: u64 = 4096;
const KEY_DIGITS: usize = 24;
const STAGING: &str = ".tmp-";

pub struct Cache {
    root: PathBuf,
    max_bytes: u64,
    /// A shared lock on each entry that was handed out.
    in_use: Mutex<HashMap<String, File>>,
}

impl Cache {
    pub fn new() -> Result<Self> {
        let setting = |name| env::var_os(name).filter(|value| !value.is_empty());
        let root = setting("FLITLOCK_CACHE").map(PathBuf::from);
        let root = root.or_else(|| Some(dirs::cache_dir()?.join("flitlock")));
        let root = root.context("there is no home folder for the cache; set FLITLOCK_CACHE")?;
        let mebibytes = setting("FLITLOCK_CACHE_MIB").map_or(Ok(DEFAULT_MEBIBYTES), |text| {
            let number = text.to_string_lossy().trim().parse().ok();
            number.with_context(|| format!("FLITLOCK_CACHE_MIB is {text:?}; give a number of MiB"))
        })?;
        Ok(Self::at(std::path::absolute(root)?, mebibytes.saturating_mul(1 << 20)))
    }

    fn at(root: PathBuf, max_bytes: u64) -> Self {
        Self { root, max_bytes, in_use: Mutex::default() }
    }

    /// The folder `name`, which `fill` makes unless it is there and intact. No process removes it
    /// while `self` lives. `name` ends with a hyphen and a [`digest`].
    pub fn folder(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        debug_assert!(is_entry_name(name), "{name}");
        let (dir, lock) = (self.root.join(name), self.share(name).context(self.unusable())?);
        let is_cached = Seal::confirm(&dir, name);
        let built = if is_cached { Ok(()) } else { self.build(name, fill) };
        let lock = built.map(|()| lock);
        tidy::clear_killed_builds(&self.root);
        if !is_cached {
            tidy::evict(&self.root, self.max_bytes);
        }
        self.in_use.lock().expect("no holder panics").insert(name.into(), lock?);
        Ok(dir)
    }

    fn share(&self, name: &str) -> io::Result<File> {
        let path = use_lock(&self.root, name);
        loop {
            // Opened only to read where it exists, so that a cache that is read-only serves.
            let lock = match File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    fs::create_dir_all(&self.root).and_then(|()| open_lock(&path))?
                }
                opened => opened?,
            };
            lock.lock_shared()?;
            if is_still_at(&lock, &path) {
                return Ok(lock);
            }
        }
    }

    fn build(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let lock = open_lock(&build_lock(&self.root, name));
        let _lock = lock.and_then(|it| it.lock().map(|()| it)).context(self.unusable())?;
        let dir = self.root.join(name);
        if Seal::confirm(&dir, name) {
            return Ok(());
        }
        let staging = tempfile::TempDir::with_prefix_in(format!("{STAGING}{name}."), &self.root)
            .context(self.unusable())?;
        fill(staging.path())?;
        Seal::publish(staging.path(), &dir, name).context(self.unusable())
    }

    fn unusable(&self) -> String {
        format!("cannot use the cache {}; set FLITLOCK_CACHE", self.root.display())
    }
}

fn use_lock(root: &Path, name: &str) -> PathBuf {
    root.join(format!("{name}.lock"))
}

fn build_lock(root: &Path, name: &str) -> PathBuf {
    root.join(format!("{name}.build"))
}

/// To read and to write, as NFS wants for a shared lock and for an exclusive one.
fn open_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

/// A lock goes with its entry, and one that was won after that guards nothing.
fn is_still_at(lock: &File, path: &Path) -> bool {
    lock.metadata().is_ok_and(|held| fs::metadata(path).is_ok_and(|it| it.ino() == held.ino()))
}

fn is_entry_name(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, key)| {
        key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

/// Never a key of a release without seals, which may share the cache and takes no lock to read.
pub fn digest(parts: &[&str]) -> String {
    blake3::hash(format!("sealed {parts:?}").as_bytes()).to_hex()[..KEY_DIGITS].into()
}
