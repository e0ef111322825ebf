//! The bench, the wrapper and the note, from their templates.

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::table::{CHECKSUM_FACTOR, Column, Table};
use super::{BENCH, Manifest, NOTE, Tables, WRAPPER};
use crate::hw::parameters::Parameter;

const TEMPLATES: [(&str, &str); 3] = [
    (BENCH, include_str!("templates/bench.v.jinja")),
    (WRAPPER, include_str!("templates/wrapper.v.jinja")),
    (NOTE, include_str!("templates/note.txt.jinja")),
];

pub const COMMANDS: [&str; 2] = [
    "iverilog -g2012 -s flitlock_bench -o bench.vvp flitlock_bench.v flitlock_wrapper.v DESIGN \
     && vvp -n bench.vvp",
    "verilator --binary --timing -fno-dfg -Wno-fatal --top-module flitlock_bench flitlock_bench.v \
     flitlock_wrapper.v DESIGN && obj_dir/Vflitlock_bench",
];

/// Each file's name and contents.
pub fn render(
    manifest: &Manifest,
    parameters: &[Parameter],
    tables: &Tables,
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let parameters = parameters.iter().map(|it| context! { name => it.name, number => it.number });
    let values = context! {
        title => manifest.title(),
        version => manifest.flitlock,
        block => manifest.name,
        top => &manifest.top,
        seed => manifest.seed,
        cycles => manifest.cycles,
        parameters => Vec::from_iter(parameters),
        stimulus => table(&tables.stimulus),
        expected => table(&tables.expected),
        live => table(&tables.live),
        factor => format!("{CHECKSUM_FACTOR:08x}"),
        commands => COMMANDS.to_vec(),
    };

    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    let mut environment = Environment::new();
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let render = |&(name, template)| Ok((name, environment.render_str(template, &values)?.into()));
    TEMPLATES.iter().map(render).collect()
}

fn table(table: &Table) -> Value {
    let port = |column: &Column| {
        let &Column { ref name, bits, low } = column;
        let range = if bits == 1 { String::new() } else { format!("[{}:0] ", bits - 1) };
        context! { name, range, low, high => low + bits - 1, digits => column.digits() }
    };
    context! {
        ports => Vec::from_iter(table.columns.iter().map(port)),
        row_bits => table.row_bits(),
        checksum => format!("{:08x}", table.checksum),
    }
}
