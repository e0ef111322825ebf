//! Builds RTL into a shared library with Verilator and the system's compiler, behind a cache.
//!
//! Make is not used: Verilator's makefiles refuse paths with spaces, and may name a compiler other
//! than the system's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Result, ensure};
use include_dir::{Dir, include_dir};
use regex::Regex;
use serde_json::{Value, json};

use super::cache::{Cache, digest};
use super::design::Library;
use super::sources::Sources;
use super::tools::{self, Tool, ToolError};
use crate::hw::parameters::Parameter;
use crate::report::progress;

static SHIM: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/verilator");

/// Releases from 5.006 to 5.052 are known to simulate some designs wrongly without `-fno-dfg`.
const VERILATOR_FLAGS: &str = "--cc --prefix Vdesign --Mdir obj -O3 -fno-dfg --x-initial unique \
    --x-assign unique --no-timing -Wno-fatal -Wno-lint -Wno-style -Werror-USERFATAL \
    -Werror-USERERROR -Werror-MODDUP --output-split-cfuncs 2000";
const COMPILER_FLAGS: &str = "-std=gnu++17 -w -fPIC -fvisibility=hidden -pthread -DVM_COVERAGE=1";

/// Code that runs once is not worth the wait for an optimiser.
const SLOW: &str = "-O0";

/// How the code that runs on every cycle is optimised.
fn fast_level() -> Result<String> {
    let level = env::var_os("FLITLOCK_OPT").filter(|level| !level.is_empty());
    let level = level.as_ref().map_or("2".into(), |level| level.to_string_lossy());
    ensure!(["0", "1", "2", "3"].contains(&&*level), "FLITLOCK_OPT is {level:?}; use 0, 1, 2 or 3");
    Ok(format!("-O{level}"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Registers are public, and assertions are on.
    Lockstep,
    /// The same for a block alone, where speed matters less: cover points are counted, and a port
    /// is seen whatever its name.
    Block,
    /// Only ports are public, so Verilator is free to optimise all else.
    Speed,
}

/// What a whole command wants of its builds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    /// Lines, toggles and covers are counted.
    Coverage,
    /// For RTL that runs once and briefly: compiled without optimisation, and not kept.
    Throwaway,
}

/// A top-level module with its parameters.
#[derive(Clone, Debug)]
pub struct Top {
    pub module: &'static str,
    pub parameters: Vec<Parameter>,
}

impl Top {
    pub fn overrides(&self) -> impl Iterator<Item = String> {
        self.parameters.iter().map(|parameter| format!("-G{}={}", parameter.name, parameter.number))
    }

    /// The parameters as a result records them: numbers, and the names of choices.
    pub fn configuration(&self) -> Value {
        let value = |it: &Parameter| it.value.parse::<u64>().map_or(json!(it.value), Into::into);
        self.parameters.iter().map(|it| (it.name, value(it))).collect()
    }

    pub fn summary(&self) -> String {
        let pairs = self.parameters.iter().map(|it| format!("{}={}", it.name, it.value));
        if self.parameters.is_empty() {
            "no parameters".into()
        } else {
            Vec::from_iter(pairs).join(" ")
        }
    }
}

/// What sets one build of some sources apart from another.
#[derive(Debug)]
struct Recipe<'a> {
    module: &'a str,
    arguments: Vec<String>,
    /// Patterns for a module and for its variables that go in the scope table.
    public: Vec<(&'a str, &'a str)>,
    /// No pattern picks out ports of any name, so a first pass of Verilator lists them.
    finds_ports: bool,
}

impl Recipe<'_> {
    fn control_file(&self, ports: &[String]) -> String {
        let ports = ports.iter().map(|port| (self.module, port.as_str()));
        let rule = |(module, var)| format!("public_flat_rd -module \"{module}\" -var \"{var}\"\n");
        let rules = self.public.iter().copied().chain(ports).map(rule);
        format!("`verilator_config\n{}", String::from_iter(rules))
    }
}

/// The ports in a model's C++ header, with a wildcard for each character that C++ made it escape.
fn port_patterns(header: &str) -> Vec<String> {
    let pattern = |text| Regex::new(text).expect("the pattern is constant");
    let (port, escape) = (pattern(r"&(?:__SYM__)?(\w+)"), pattern("__0[[:xdigit:]]{2}"));
    let ports = header.split("// PORTS").nth(1).and_then(|rest| rest.split("// CELLS").next());
    let names = port.captures_iter(ports.unwrap_or_default());
    names.map(|name| escape.replace_all(&name[1], "*").into()).collect()
}

pub struct Builder {
    pub verilator: Tool,
    pub compiler: Tool,
    pub style: Style,
    fast_level: String,
    cache: Cache,
}

impl Builder {
    pub fn new() -> Result<Self> {
        let (verilator, compiler) = (tools::VERILATOR.find()?, tools::COMPILER.find()?);
        let (fast_level, cache) = (fast_level()?, Cache::new()?);
        Ok(Self { verilator, compiler, style: Style::Plain, fast_level, cache })
    }

    pub fn build(&self, sources: &Sources, top: &Top, purpose: Purpose) -> Result<Library> {
        let mut arguments = Vec::from_iter(top.overrides());
        let mut public = vec![(top.module, "*_i"), (top.module, "*_o")];
        if purpose == Purpose::Speed {
            arguments.push("--no-assert".into());
        } else {
            arguments.push("--assert".into());
            public.push(("*", "*_q"));
        }
        if self.style == Style::Coverage {
            arguments.extend(["--coverage-line", "--coverage-toggle"].map(String::from));
        }
        if self.style == Style::Coverage || purpose == Purpose::Block {
            arguments.push("--coverage-user".into());
        }
        // Older releases write C++ that does not compile if a genvar is public.
        if purpose == Purpose::Block && tools::verilator_is_at_least(&self.verilator.version, 5.052)
        {
            public.push((top.module, "*"));
        }
        self.make(sources, &Recipe { module: top.module, arguments, public, finds_ports: false })
    }

    /// Builds a design with names of its own. Its ports are public, and so is each of `variables`
    /// in whatever module. `parameters` have Verilog literals for values.
    pub fn build_foreign(
        &self,
        sources: &Sources,
        module: &str,
        parameters: &[(String, String)],
        variables: &[&str],
    ) -> Result<Library> {
        let overrides = parameters.iter().map(|(name, value)| format!("-G{name}={value}"));
        let arguments = overrides.chain(["--assert".into()]).collect();
        let public = variables.iter().map(|&variable| ("*", variable)).collect();
        self.make(sources, &Recipe { module, arguments, public, finds_ports: true })
    }

    fn make(&self, sources: &Sources, recipe: &Recipe<'_>) -> Result<Library> {
        let module = recipe.module;
        let mut arguments: Vec<String> = VERILATOR_FLAGS.split(' ').map(String::from).collect();
        arguments.extend(["--top-module", module, "public.vlt"].map(String::from));
        arguments.extend(recipe.arguments.iter().cloned().chain(sources.arguments("rtl")));

        let (flags, wishes) = (arguments.join("\n"), format!("{recipe:?}"));
        let key = digest(&[&self.runtime_key(), &sources.hash, &flags, &wishes]);
        let fill = |dir: &Path| {
            let runtime = self.runtime()?;
            let _spinner = progress::spinner(format!("building {module}"));
            let work = tempfile::tempdir_in(dir)?;
            let obj = work.path().join("obj");
            sources.write(&work.path().join("rtl"))?;
            let verilate = |ports: &[String]| -> Result<()> {
                fs::write(work.path().join("public.vlt"), recipe.control_file(ports))?;
                let mut verilate = Command::new(&self.verilator.path);
                tools::run(verilate.args(&arguments).current_dir(&work)).map_err(|complaint| {
                    let complaint = sources.with_user_paths(&complaint);
                    ToolError(format!("Verilator cannot build {module}:\n{complaint}"))
                })?;
                Ok(())
            };
            verilate(&[])?;
            if recipe.finds_ports {
                let ports = port_patterns(&fs::read_to_string(obj.join("Vdesign.h"))?);
                fs::remove_dir_all(&obj)?;
                verilate(&ports)?;
            }
            if !sources.is_preprocessed() {
                self.refuse_outside_files(&obj)?;
            }
            self.compile_design(&obj, &runtime, &dir.join("design.so"))
        };
        if self.style == Style::Throwaway {
            let dir = tempfile::tempdir()?;
            return fill(dir.path()).and_then(|()| Library::load(&dir.path().join("design.so")));
        }
        let built = self.cache.folder(&format!("{module}-{key}"), fill)?;
        Library::load(&built.join("design.so")).map_err(|error| {
            ToolError(format!("{error:#}; delete {} to build it again", built.display())).into()
        })
    }

    /// An include from outside the RTL's folder would be in neither the key nor a saved failure.
    fn refuse_outside_files(&self, obj: &Path) -> Result<()> {
        let (root, list) = (self.verilator_root()?, fs::read(obj.join("Vdesign__verFiles.dat"))?);
        for line in String::from_utf8_lossy(&list).lines().filter(|line| line.starts_with("S ")) {
            let file = Path::new(line.rsplit('"').nth(1).unwrap_or_default());
            // Older releases cut a listed path at its first space.
            let is_cut_root = root.to_string_lossy().split(' ').next() == file.to_str();
            let is_verilators =
                file.starts_with(&root) || is_cut_root || file.ends_with("verilator_bin");
            let is_outside = file.is_absolute() && !is_verilators;
            ensure!(
                !is_outside,
                "the RTL includes {}; copy or link it into --rtl-dir",
                file.display()
            );
        }
        Ok(())
    }

    fn verilator_root(&self) -> Result<PathBuf> {
        let mut query = Command::new(&self.verilator.path);
        Ok(tools::run(query.args(["--getenv", "VERILATOR_ROOT"]))
            .map_err(ToolError)?
            .trim_end()
            .into())
    }

    fn compile_design(&self, obj: &Path, runtime: &Path, library: &Path) -> Result<()> {
        let mut names = Vec::new();
        for entry in fs::read_dir(obj)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| name.ends_with(".cpp"));
        names.sort();
        let (slow, mut fast): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| name.contains("__Slow") || name.contains("__Syms"));
        fast.push("shim.cpp".into());

        let units = if self.style == Style::Throwaway || self.fast_level == SLOW {
            vec![("all", SLOW, [fast, slow].concat())]
        } else {
            vec![("fast", &*self.fast_level, fast), ("slow", SLOW, slow)]
        };
        in_parallel(&units, |(unit, level, files)| {
            let includes = files.iter().map(|file| format!("#include \"{file}\"\n"));
            fs::write(obj.join(format!("{unit}.cc")), String::from_iter(includes))?;
            let mut compile = self.compiler(obj, runtime, level)?;
            compile.arg("-include").arg(runtime.join(format!("prefix{level}.h")));
            compiled(compile.args(["-c", &format!("{unit}.cc")]))
        })?;

        let mut link = Command::new(&self.compiler.path);
        link.current_dir(obj).args(["-shared", "-pthread"]);
        link.args(units.iter().map(|(unit, ..)| format!("{unit}.o")));
        compiled(link.arg(runtime.join("runtime.o")).arg("-o").arg(library))
    }

    fn runtime_key(&self) -> String {
        let Self { verilator, compiler, .. } = self;
        let tools = format!("{verilator:?} {compiler:?} {:?}", env::var_os("VERILATOR_ROOT"));
        let mut parts = vec![&*tools, env::consts::ARCH, COMPILER_FLAGS, &self.fast_level, SLOW];
        parts.extend(SHIM.files().filter_map(|file| file.contents_utf8()));
        digest(&parts)
    }

    /// The folder with Verilator's runtime compiled, and its headers precompiled.
    fn runtime(&self) -> Result<PathBuf> {
        self.cache.folder(&format!("runtime-{}", self.runtime_key()), |dir| {
            let _spinner = progress::spinner("compiling Verilator's runtime, once".into());
            SHIM.extract(dir)?;
            let mut parts = vec![None, Some(&*self.fast_level), Some(SLOW)];
            parts.dedup();
            in_parallel(&parts, |header_level| {
                let Some(level) = header_level else {
                    return compiled(self.compiler(dir, dir, "-O1")?.args(["-c", "runtime.cpp"]));
                };
                let header = format!("prefix{level}.h");
                fs::write(dir.join(&header), "#include \"prefix.h\"\n")?;
                let arguments = ["-x", "c++-header", &header, "-o", &format!("{header}.gch")];
                compiled(self.compiler(dir, dir, level)?.args(arguments))
            })
        })
    }

    fn compiler(&self, dir: &Path, runtime: &Path, level: &str) -> Result<Command> {
        let include = self.verilator_root()?.join("include");
        let mut command = Command::new(&self.compiler.path);
        command.current_dir(dir).args(COMPILER_FLAGS.split(' ')).arg(level);
        for folder in [&include, &include.join("vltstd"), runtime, dir] {
            command.arg("-I").arg(folder);
        }
        Ok(command)
    }
}

fn compiled(command: &mut Command) -> Result<()> {
    tools::run(command).map_err(|text| ToolError(format!("the C++ compiler failed:\n{text}")))?;
    Ok(())
}

fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let workers: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a build step panicked"))
    })
}
