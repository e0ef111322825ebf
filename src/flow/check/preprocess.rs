//! Turns a design's files into one text with Verilator's preprocessor.
//!
//! That text is what is built, hashed and saved, so no include or macro can be missed. Its `line
//! directives keep the user's files and lines in every message.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::Captures;

use super::expression::pattern;
use super::file_list::{Gathered, Language, Listed, gather};
use crate::cosim::foreign::Foreign;
use crate::cosim::tools::{self, ToolError};
use crate::input::text::alternatives;

const MAX_MEBIBYTES: u64 = 32;
const DEFAULT_EXTENSIONS: [&str; 2] = [".v", ".sv"];
/// The line that names a file as it is entered.
const ENTERED: &str = r#"(?m)^`line 1 "(.*)" 1$"#;

pub struct Preprocessed {
    pub text: String,
    /// Of the macros and of every file that was read, but not of their paths.
    pub digest: String,
}

/// The paths of `listed` start from `folder`.
pub fn preprocess(listed: &Listed, foreign: &Foreign, folder: &Path) -> Result<Preprocessed> {
    let (Foreign { file, top, .. }, mut design) = (foreign, gather(listed, folder)?);
    let (verilator, mut library) = (tools::VERILATOR.find()?, library(&design, folder));
    if design.sources.is_empty() {
        design.sources.extend(library.remove(top));
    }
    ensure!(!design.sources.is_empty(), "{file}: filelist: it names no source");
    let too_large = || format!("{file}: the RTL is larger than the limit of {MAX_MEBIBYTES} MiB");

    let text = loop {
        let sizes = design.sources.iter().filter_map(|path| folder.join(path).metadata().ok());
        ensure!(sizes.map(|it| it.len()).sum::<u64>() <= MAX_MEBIBYTES << 20, too_large());
        let mut command = Command::new(&verilator.path);
        command.current_dir(Path::new(".").join(folder)).args(arguments(&design));
        let text = tools::run(&mut command)
            .map_err(|complaint| ToolError(format!("Verilator cannot read {top}:\n{complaint}")))?;
        ensure!(text.len() as u64 <= MAX_MEBIBYTES << 20, too_large());
        if !add_from_library(&text, top, &mut library, &mut design.sources) {
            break text;
        }
    };
    let modules = Vec::from_iter(declared(&text, "module|macromodule"));
    ensure!(
        modules.contains(&&**top),
        "{file}: top: the sources have no module {top}; {}",
        alternatives(top, &modules)
    );
    let digest = digest(&text, &design, folder)?;
    let is_mixed = listed.language == Language::ByExtension;
    Ok(Preprocessed { digest, text: if is_mixed { with_keywords(&text, &design) } else { text } })
}

/// Starts each source with the keywords of its extension. An included file keeps its includer's.
fn with_keywords(text: &str, design: &Gathered) -> String {
    let mark = |entered: &Captures<'_>| {
        let path = Path::new(".").join(&entered[1]);
        if design.sources.iter().all(|source| Path::new(".").join(source) != path) {
            return entered[0].into();
        }
        let is_verilog = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("v"));
        let standard = if is_verilog { "1364-2005" } else { "1800-2017" };
        format!("`begin_keywords \"{standard}\"\n{}", &entered[0])
    };
    pattern(ENTERED).replace_all(text, mark).into()
}

fn arguments(design: &Gathered) -> Vec<OsString> {
    let joined =
        |option: &str, path: &Path| OsString::from_iter([option.as_ref(), path.as_os_str()]);
    let folders = design.include_dirs.iter().chain(&design.libraries);
    let options = ["-E", "--relative-includes", "-Wno-fatal"].map(OsString::from).into_iter();
    options
        .chain(design.defines.iter().map(|define| format!("-D{define}").into()))
        .chain(folders.map(|folder| joined("-I", &Path::new(".").join(folder))))
        // The dot keeps a name that starts with a dash from being an option.
        .chain(design.sources.iter().map(|source| Path::new(".").join(source).into()))
        .collect()
}

/// The files of the library folders, by the module that each would hold. The first found stands.
fn library(design: &Gathered, folder: &Path) -> BTreeMap<String, PathBuf> {
    let extensions = Vec::from_iter(design.extensions.iter().map(String::as_str));
    let extensions = if extensions.is_empty() { &DEFAULT_EXTENSIONS[..] } else { &extensions };
    let mut files = BTreeMap::new();
    for (dir, extension) in design.libraries.iter().cartesian_product(extensions) {
        let entries = fs::read_dir(Path::new(".").join(folder).join(dir));
        for entry in entries.into_iter().flatten().flatten().filter(|it| it.path().is_file()) {
            if let Some(module) = entry.file_name().to_string_lossy().strip_suffix(extension) {
                files.entry(module.into()).or_insert_with(|| dir.join(entry.file_name()));
            }
        }
    }
    files
}

/// Adds the library's files for what `text` uses and does not declare. False if there are none.
fn add_from_library(
    text: &str,
    top: &str,
    library: &mut BTreeMap<String, PathBuf>,
    sources: &mut Vec<PathBuf>,
) -> bool {
    if library.is_empty() {
        return false;
    }
    for name in declared(text, "module|macromodule|interface|package") {
        library.remove(name);
    }
    let before = sources.len();
    sources.extend(library.remove(top));
    // Strings are matched only to be passed over.
    for used in pattern(r#""[^"\n]*"|([A-Za-z_][A-Za-z0-9_$]*)(\s*::)?"#).captures_iter(text) {
        if let Some(file) = used.get(1).and_then(|name| library.remove(name.as_str())) {
            let is_package = used.get(2).is_some();
            sources.insert(if is_package { 0 } else { sources.len() }, file);
        }
    }
    sources.len() > before
}

/// The names that follow one of `keywords`.
fn declared<'a>(text: &'a str, keywords: &str) -> BTreeSet<&'a str> {
    let gap = r"(?:\s|`line [^\n]*)+";
    let declaration = format!(r"\b(?:{keywords}){gap}(?:(?:automatic|static){gap})?([\w$]+)");
    pattern(&declaration).captures_iter(text).map(|found| found.extract::<1>().1[0]).collect()
}

fn digest(text: &str, design: &Gathered, folder: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{:?}", design.defines).as_bytes());
    let entered = pattern(ENTERED);
    for name in entered.captures_iter(text).map(|found| found.extract::<1>().1[0]).unique() {
        // A generated source may carry such directives of its own, for files that are long gone.
        let path = folder.join(name);
        if path.is_file() {
            let bytes =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            hasher.update(blake3::hash(&bytes).as_bytes());
        }
    }
    Ok(hasher.finalize().to_hex().to_string())
}
