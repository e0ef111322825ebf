use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const FLITLOCK: &str = env!("CARGO_BIN_EXE_flitlock");

/// An empty working folder. Its path has a space, and so has the cache's.
pub struct Workspace(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { status: output.status.code().expect("no signal ends it"), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "no `{text}` in:\n{said}");
        self
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("flitlock test ").unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(FLITLOCK);
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build cache");
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0)
            .env("FLITLOCK_CACHE", cache);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).exits(status).stdout)
            .unwrap()
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Copies the files under the checkout's `folder` that have one of `extensions`.
    pub fn copy(&self, folder: &str, extensions: &[&str], to: &str) {
        let folder = Path::new(CHECKOUT).join(folder);
        for file in extensions.iter().flat_map(|it| files_under(&folder, it)) {
            let target = Path::new(to).join(file.strip_prefix(&folder).unwrap());
            self.write(target.to_str().unwrap(), &fs::read_to_string(&file).unwrap());
        }
    }

    /// Copies the checkout's RTL to `edited/`, and there replaces `old`, which `file` has once.
    #[track_caller]
    pub fn edit_rtl(&self, file: &str, old: &str, new: &str) {
        if !self.path("edited").exists() {
            self.copy("rtl", &["sv"], "edited");
        }
        let (file, text) = (format!("edited/{file}"), self.read(&format!("edited/{file}")));
        assert_eq!(text.matches(old).count(), 1, "`{old}` in {file}");
        self.write(&file, &text.replace(old, new));
    }
}

pub fn files_under(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension() == Some(OsStr::new(extension))).collect()
}

/// The package comes first.
pub fn rtl_files() -> Vec<PathBuf> {
    let mut files = files_under(&Path::new(CHECKOUT).join("rtl"), "sv");
    files.sort_by_key(|file| !file.ends_with("fl_pkg.sv"));
    files
}

/// The path of the outside tool that flitlock would use.
pub fn tool(name: &str) -> String {
    Run::of(Command::new(format!("{CHECKOUT}/scripts/tool")).arg(name))
        .exits(0)
        .stdout
        .trim_end()
        .into()
}

pub fn block_names() -> Vec<String> {
    let listing = Workspace::new().json("list", 0);
    let blocks = listing["blocks"].as_array().unwrap();
    blocks.iter().map(|block| block["name"].as_str().unwrap().into()).collect()
}

/// The first `count` of `cases`, each of which takes a build; under `make signoff`, all.
pub fn first_or_all<T>(
    count: usize,
    cases: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = T> {
    let is_signoff = std::env::var_os("FLITLOCK_SIGNOFF").is_some();
    cases.into_iter().take(if is_signoff { usize::MAX } else { count })
}
