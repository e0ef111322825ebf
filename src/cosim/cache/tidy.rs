//! Keeps the cache within its size. What cannot be removed stays: that is no reason to fail a run.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::seal::{SEAL, Seal, files_below};
use super::{STAGING, build_lock, is_entry_name, is_still_at, use_lock};

/// An entry without a seal is damaged, or of release 0.1.0. Only such files in it are flitlock's.
const BUILT_EXTENSIONS: [&str; 9] = ["so", "o", "h", "cpp", "gch", "json", "log", "lpf", "config"];

struct Entry {
    name: String,
    last_use: SystemTime,
    files: Vec<PathBuf>,
    bytes: u64,
}

impl Entry {
    fn read(root: &Path, name: &str) -> Self {
        let dir = root.join(name);
        let seal = Seal::read(&dir);
        let mut files = files_below(&dir).unwrap_or_default();
        files.retain(|file| match &seal {
            Some(seal) => file == Path::new(SEAL) || seal.files.contains_key(file),
            None => BUILT_EXTENSIONS.iter().any(|it| file.extension() == Some(it.as_ref())),
        });
        let bytes = files.iter().flat_map(|file| dir.join(file).metadata()).map(|it| it.len());
        let last_use = modified(&dir.join(SEAL)).or_else(|| modified(&dir));
        let last_use = last_use.unwrap_or(SystemTime::UNIX_EPOCH);
        Self { name: name.into(), last_use, bytes: bytes.sum(), files }
    }

    /// `None` if it is in use.
    fn remove(root: &Path, name: &str) -> Option<()> {
        let (dir, path) = (root.join(name), use_lock(root, name));
        let lock = File::options().write(true).open(&path).ok()?;
        lock.try_lock().ok().filter(|()| is_still_at(&lock, &path))?;
        for file in Self::read(root, name).files {
            fs::remove_file(dir.join(&file)).ok()?;
            file.ancestors().skip(1).for_each(|folder| _ = fs::remove_dir(dir.join(folder)));
        }
        _ = fs::remove_file(build_lock(root, name));
        fs::remove_file(path).ok()
    }
}

/// Removes the entries that were used longest ago until the rest fit, and the locks of builds that
/// failed.
pub fn evict(root: &Path, max_bytes: u64) {
    let is_empty = |file: &Path| file.symlink_metadata().is_ok_and(|it| it.len() == 0);
    let entries = names_in(root).filter_map(|file| {
        let name = file.strip_suffix(".lock").filter(|name| is_entry_name(name))?;
        is_empty(&root.join(&file)).then(|| Entry::read(root, name))
    });
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| entry.last_use);
    let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
    for Entry { name, bytes, .. } in entries {
        if (total > max_bytes || bytes == 0) && Entry::remove(root, &name).is_some() {
            total -= bytes;
        }
    }
}

pub fn clear_killed_builds(root: &Path) {
    for folder in names_in(root).filter(|name| is_staging_name(name) || name.starts_with(STAGING)) {
        let dir = root.join(&folder);
        let entry = folder.strip_prefix(STAGING).and_then(|rest| Some(rest.rsplit_once('.')?.0));
        let is_killed = match entry {
            Some(name) => is_entry_name(name) && !is_held(&build_lock(root, name)),
            None => is_killed_build_of_0_1(&dir),
        };
        if is_killed {
            _ = fs::remove_dir_all(dir);
        }
    }
}

fn is_held(lock: &Path) -> bool {
    match File::open(lock) {
        Ok(lock) => lock.try_lock_shared().is_err(),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

/// Release 0.1.0 built in folders that are named as any program's, and locked none. So one is told
/// by what it holds, and by being older than any build takes.
fn is_killed_build_of_0_1(dir: &Path) -> bool {
    const LONGEST_BUILD: Duration = Duration::from_secs(24 * 3600);
    let has = |file: &str| dir.join(file).exists();
    let is_old = modified(dir).is_some_and(|it| it.elapsed().is_ok_and(|age| age > LONGEST_BUILD));
    is_old
        && (names_in(dir).any(|work| is_staging_name(&work) && has(&format!("{work}/public.vlt")))
            || has("shim.cpp") && has("prefix.h")
            || has("arguments.f") && has("rtl/fl_pkg.sv")
            || has("netlist.json") && has("nextpnr.log"))
}

fn is_staging_name(name: &str) -> bool {
    name.strip_prefix(".tmp").is_some_and(|random| random.len() == 6)
}

fn names_in(dir: &Path) -> impl Iterator<Item = String> + use<> {
    let found = fs::read_dir(dir).into_iter().flatten().flatten();
    found.filter_map(|it| it.file_name().into_string().ok())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|it| it.modified()).ok()
}
