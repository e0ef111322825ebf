//! Writing results so that a reader sees a whole file or none.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// An empty file beside `path`, to be renamed to it when complete.
pub fn staged(path: &Path) -> Result<NamedTempFile> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(dir)
        .and_then(|()| {
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(dir)
        })
        .with_context(|| cannot_write(path))
}

pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let mut file = staged(path)?;
    file.write_all(contents)
        .and_then(|()| Ok(file.persist(path)?))
        .with_context(|| cannot_write(path))?;
    Ok(())
}
