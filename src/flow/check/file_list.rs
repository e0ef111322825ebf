//! Gathers the files, folders and macros of a design from its check file and its `.f` files.
//!
//! Simulators differ on where a list's paths start, so both places are tried: first the list's own
//! folder and then the check file's, or the other way round in a list that `-f` names.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::expression::{is_identifier, pattern};
use crate::input::text::{quoted, read_text};

const MAX_MEBIBYTES: u64 = 4;
const MAX_DEPTH: usize = 32;
const MAX_FILES: usize = 10_000;

/// A comment, a word with its quoted parts, or a quote that is not closed.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?R)(?<comment>(?s:/\*.*?\*/)|//.*|#.*)|(?:\\"|"[^"\n]*"|[^\s"])+|""#)
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))"));
/// Options that only choose a language, a time unit or warnings.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(--?sv|-sverilog|\+v2k|-full64|-W.+|\+lint=.*|--?timescale=.*|\\)$")
});

/// Text from a user, with the start of a message about it.
pub struct Written {
    pub place: String,
    pub text: String,
}

/// What a check file says of its RTL.
pub struct Listed {
    pub sources: Vec<Written>,
    pub file_lists: Vec<Written>,
    pub include_dirs: Vec<Written>,
    pub defines: Vec<String>,
    pub language: Language,
}

/// Whose keywords hold in each source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Language {
    #[default]
    Systemverilog,
    /// Verilog's in a `.v` file, and SystemVerilog's in any other.
    ByExtension,
}

/// `NAME` or `NAME=TEXT`, checked.
pub fn define(text: &str) -> Result<String> {
    let (name, value) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1)));
    ensure!(is_identifier(name.trim()), "{} is no macro's name", quoted(name));
    ensure!(!text.contains(['\n', '\r', '\0']), "a macro's text is one line");
    Ok(value.map_or(name.trim().into(), |value| format!("{}={}", name.trim(), value.trim())))
}

/// A path that is not absolute starts from the check file's folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Gathered {
    pub sources: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
    /// Folders in which a module has a file of its own name, and those files' endings.
    pub libraries: Vec<PathBuf>,
    pub extensions: Vec<String>,
    pub defines: Vec<String>,
}

/// The lists come first, so that the check file's own sources and macros can build on them.
pub fn gather(listed: &Listed, folder: &Path) -> Result<Gathered> {
    let (found, seen, open) = Default::default();
    let mut gatherer = Gatherer { folder, found, seen, open };
    let top = [PathBuf::new()];
    for Written { place, text } in &listed.file_lists {
        let list = expand(text).and_then(|text| gatherer.file(&text, &top));
        gatherer.list(&list.with_context(|| place.clone())?, true)?;
    }
    for Written { place, text } in &listed.sources {
        expand(text)
            .and_then(|text| gatherer.source(&text, &top))
            .with_context(|| place.clone())?;
    }
    for Written { place, text } in &listed.include_dirs {
        let dir = gatherer.locate(&expand(text).with_context(|| place.clone())?, &top);
        let shown = folder.join(&dir);
        ensure!(shown.is_dir(), "{place}: {} is not a folder", shown.display());
        gatherer.found.include_dirs.push(dir);
    }
    gatherer.found.defines.extend(listed.defines.iter().cloned());
    Ok(gatherer.found)
}

fn expand(text: &str) -> Result<String> {
    let (mut expanded, mut end) = (String::new(), 0);
    for found in VARIABLE.captures_iter(text) {
        let (whole, [name]) = (found.get_match(), found.extract().1);
        let value = env::var(name).ok();
        expanded += &text[end..whole.start()];
        expanded +=
            &value.with_context(|| format!("the environment variable {name} is not set"))?;
        end = whole.end();
    }
    Ok(expanded + &text[end..])
}

/// The words of a list, each with its line.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut line, mut counted) = (1, 0);
    WORD.captures_iter(text).filter(|it| it.name("comment").is_none()).map(move |found| {
        let word = found.get_match();
        line += text[counted..word.start()].matches('\n').count();
        counted = word.start();
        (line, word.as_str())
    })
}

/// Quotes only group, unless they follow a backslash.
fn unquote(word: &str) -> Result<String> {
    ensure!(word != "\"" && !word.starts_with("/*"), "a quote or a comment is not closed");
    expand(&Vec::from_iter(word.split("\\\"").map(|part| part.replace('"', ""))).join("\""))
}

struct Gatherer<'a> {
    folder: &'a Path,
    found: Gathered,
    /// Lists and sources are read once, however often they are named.
    seen: HashSet<PathBuf>,
    /// The lists that are being read, the outermost first.
    open: Vec<PathBuf>,
}

impl Gatherer<'_> {
    /// From the first of `bases` where it exists, or else from the first.
    fn locate(&self, text: &str, bases: &[PathBuf]) -> PathBuf {
        let paths = bases.iter().map(|base| base.join(text.trim().replace('\\', "/")));
        let paths = Vec::from_iter(paths);
        paths.iter().find(|path| self.folder.join(path).exists()).unwrap_or(&paths[0]).clone()
    }

    fn file(&self, text: &str, bases: &[PathBuf]) -> Result<PathBuf> {
        let path = self.locate(text, bases);
        let shown = self.folder.join(&path);
        ensure!(shown.exists(), "there is no file {}", quoted(&shown.to_string_lossy()));
        ensure!(shown.is_file(), "{} is not a regular file", shown.display());
        Ok(path)
    }

    fn is_new(&mut self, path: &Path) -> Result<bool> {
        ensure!(self.seen.len() < MAX_FILES, "a design has at most {MAX_FILES} files");
        Ok(self.seen.insert(self.folder.join(path).canonicalize()?))
    }

    fn source(&mut self, text: &str, bases: &[PathBuf]) -> Result<()> {
        let path = self.file(text, bases)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_other_language = ["vhd", "vhdl", "c", "cc", "cpp"].contains(&&*extension);
        ensure!(!is_other_language, "{} is not Verilog or SystemVerilog", path.display());
        // Verilator's control files hold waivers, and no warning stops a build here.
        if extension != "vlt" && self.is_new(&path)? {
            self.found.sources.push(path);
        }
        Ok(())
    }

    fn list(&mut self, path: &Path, own_folder_first: bool) -> Result<()> {
        let shown = self.folder.join(path);
        let identity = shown.canonicalize()?;
        ensure!(!self.open.contains(&identity), "{} includes itself", shown.display());
        ensure!(self.open.len() < MAX_DEPTH, "lists are nested more than {MAX_DEPTH} deep");
        if !self.is_new(path)? {
            return Ok(());
        }
        let mut bases = [PathBuf::new(), path.with_file_name("")];
        bases.rotate_left(own_folder_first.into());

        let text = read_text(&shown, MAX_MEBIBYTES)?;
        let mut words = words(&text);
        self.open.push(identity);
        while let Some((line, word)) = words.next() {
            let mut argument = || unquote(words.next().context("the option lacks its argument")?.1);
            let taken = unquote(word).and_then(|word| self.take(&word, &mut argument, &bases));
            taken.with_context(|| format!("{}:{line}", shown.display()))?;
        }
        self.open.pop();
        Ok(())
    }

    fn take(
        &mut self,
        word: &str,
        argument: &mut dyn FnMut() -> Result<String>,
        bases: &[PathBuf],
    ) -> Result<()> {
        let (option, values) = split_option(word);
        let values = match (&*option, values) {
            ("", _) if !HARMLESS.is_match(word) => return self.source(word, bases),
            ("-f" | "-F" | "-v" | "-y" | "-I" | "-D" | "-incdir" | "-define", none)
                if none.is_empty() =>
            {
                vec![argument()?]
            }
            ("-timescale" | "--timescale" | "-top" | "--top" | "--top-module", _) => {
                return argument().map(drop);
            }
            ("+incdir" | "+define" | "+libext" | "-I" | "-D", values) => values,
            _ if HARMLESS.is_match(word) => return Ok(()),
            _ => bail!(
                "unknown option {}; a list takes files, -f, -F, -v, -y, -I, -D, +incdir+, \
                 +define+ and +libext+",
                quoted(word)
            ),
        };
        for value in values {
            match &*option {
                "-f" | "-F" => self.list(&self.file(&value, bases)?, option == "-F")?,
                "-v" => self.source(&value, bases)?,
                "-y" => self.found.libraries.push(self.locate(&value, bases)),
                "+libext" => self.found.extensions.push(value),
                "+define" | "-define" | "-D" => self.found.defines.push(define(&value)?),
                _ => self.found.include_dirs.push(self.locate(&value, bases)),
            }
        }
        Ok(())
    }
}

/// An option's name, and the values that are joined to it. A file has no name.
fn split_option(word: &str) -> (String, Vec<String>) {
    if let Some(plus_option) = word.strip_prefix('+') {
        let mut parts = plus_option.split('+').filter(|part| !part.is_empty());
        let name = format!("+{}", parts.next().unwrap_or_default().to_lowercase());
        return (name, parts.map(String::from).collect());
    }
    match word.split_at_checked(2) {
        Some((name @ ("-I" | "-D"), value)) if !value.is_empty() => {
            (name.into(), vec![value.into()])
        }
        _ if word.starts_with('-') => (word.into(), Vec::new()),
        _ => (String::new(), Vec::new()),
    }
}
