//! The files that a report writes in a folder, listed there so that the next report replaces those
//! and no others.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::files;

const LIST: &str = ".flitlock-outputs";

pub struct Outputs {
    dir: PathBuf,
    names: Vec<String>,
}

impl Outputs {
    pub fn open(dir: &Path) -> Self {
        let list = fs::read_to_string(dir.join(LIST)).unwrap_or_default();
        let is_inside =
            |name: &&str| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        Self { dir: dir.into(), names: list.lines().filter(is_inside).map(String::from).collect() }
    }

    /// The path of a file that may be written.
    pub fn admit(&self, name: &str) -> Result<PathBuf> {
        let path = self.dir.join(name);
        ensure!(
            !path.exists() || self.names.iter().any(|own| own == name),
            "{} has its own {name}, which would be lost; use another --out",
            self.dir.display()
        );
        Ok(path)
    }

    /// The same, for a file that is about to be written.
    pub fn claim(&mut self, name: &str) -> Result<PathBuf> {
        let path = self.admit(name)?;
        self.names.push(name.into());
        files::write(&self.dir.join(LIST), self.names.join("\n").as_bytes())?;
        Ok(path)
    }

    pub fn clear(&mut self) -> Result<()> {
        let paths = self.names.drain(..).chain([LIST.into()]).map(|name| self.dir.join(name));
        paths.filter(|path| path.is_file()).try_for_each(|path| {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
        })
    }
}
