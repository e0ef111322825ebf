//! The readers of flow lists: htsim connection matrices and the column formats of ns-3 models.

use std::iter::Peekable;
use std::path::Path;

use anyhow::{Context, Result};
use rust_decimal::Decimal;

use super::rows::{Row, rows};
use crate::input::text::{alternatives, quoted};
use crate::scenario::ListFormat;

const MAX_FLOWS: u64 = 10_000_000;

/// A flow in the file's own units.
pub struct ListedFlow {
    pub source: u32,
    pub destination: u32,
    pub port: Option<u16>,
    pub size: u64,
    pub start: Decimal,
    pub line: usize,
}

/// At least one flow, in the file's order.
pub fn read(
    path: &Path,
    text: &str,
    format: Option<ListFormat>,
    network_nodes: usize,
    warnings: &mut Vec<String>,
) -> Result<(ListFormat, Vec<ListedFlow>)> {
    let mut rows = rows(path, text).peekable();
    let first =
        *rows.peek().with_context(|| format!("{}: the file holds no flows", path.display()))?;
    let format = format.map_or_else(|| detect(&first, rows.clone().nth(1)), Ok)?;
    let (count_row, count) = match format {
        ListFormat::Htsim => read_htsim_header(&first, &mut rows, network_nodes, warnings)?,
        _ => (first, first.whole(first.text, "the number of flows")?),
    };
    if !(1..=MAX_FLOWS).contains(&count) {
        return Err(count_row.error(format!("a list holds 1 to {MAX_FLOWS} flows, not {count}")));
    }

    let mut rows = rows.skip(usize::from(format != ListFormat::Htsim));
    let flows: Vec<ListedFlow> = rows
        .by_ref()
        .take(count as usize)
        .map(|row| read_flow(&row, format, network_nodes))
        .collect::<Result<_>>()?;
    if flows.len() < count as usize {
        let cause = format!("the count is {count}, but the file ends after {}", flows.len());
        return Err(count_row.error(cause));
    }
    if let Some(surplus) = rows.next() {
        let mut lines = 0;
        for row in std::iter::once(surplus).chain(rows) {
            // htsim lists triggers and failures after the connections.
            if format == ListFormat::Htsim {
                refuse_unsupported(&row)?;
            }
            lines += 1;
        }
        let text = format!("ignored {lines} line(s) from here on, past the count of {count} flows");
        warnings.push(surplus.message(text));
    }
    if format == ListFormat::Ns3Rdma {
        warnings.push(first.message("stop times are ignored: every flow runs to its end"));
    }
    Ok((format, flows))
}

fn detect(first: &Row, second: Option<Row>) -> Result<ListFormat> {
    let word = first.fields().next().unwrap_or_default().to_lowercase();
    if HTSIM_HEADERS.contains(&word.as_str()) || first.text.contains("->") {
        return Ok(ListFormat::Htsim);
    }
    if first.whole(first.text, "").is_err() {
        return Err(first.unexpected("the number of flows, or htsim's `Nodes N`", first.text));
    }
    let Some(row) = second else { return Ok(ListFormat::Hpcc) };
    match row.fields().take(7).collect::<Vec<_>>()[..] {
        [_, _, _, _, _] => Ok(ListFormat::Conweave),
        // No real flow has fewer bytes than its start has seconds, but a start precedes a stop.
        [.., fifth, sixth] if row.fields().count() == 6 => {
            if row.decimal(fifth, "a size")? <= row.decimal(sixth, "a start time")? {
                return Err(row.error(format!(
                    "`{fifth} {sixth}` may be a size and a start (set format = \"hpcc\") \
                     or a start and a stop (set format = \"ns3-rdma\")"
                )));
            }
            Ok(ListFormat::Hpcc)
        }
        _ => Err(row.unexpected(format!("`{HPCC_LAYOUT}` or `{CONWEAVE_LAYOUT}`"), row.text)),
    }
}

const HPCC_LAYOUT: &str = "source destination priority port bytes start";
const CONWEAVE_LAYOUT: &str = "source destination priority bytes start";
const NS3_RDMA_LAYOUT: &str = "source destination priority packets start stop";

fn read_flow(row: &Row, format: ListFormat, network_nodes: usize) -> Result<ListedFlow> {
    let mut port = None;
    let [source, destination, size, start] = match format {
        ListFormat::Htsim => htsim_fields(row)?,
        ListFormat::Hpcc => {
            let [source, destination, _, given, size, start] = row.columns(HPCC_LAYOUT)?;
            // ns-3 keeps the low 16 bits too.
            port = Some(row.whole(given, "a port")? as u16);
            [source, destination, size, start]
        }
        ListFormat::Conweave => {
            let [source, destination, _, size, start] = row.columns(CONWEAVE_LAYOUT)?;
            [source, destination, size, start]
        }
        ListFormat::Ns3Rdma => {
            let [source, destination, _, size, start, _] = row.columns(NS3_RDMA_LAYOUT)?;
            [source, destination, size, start]
        }
    };
    let node = |field| match row.whole(field, "a node number")? {
        node if node < network_nodes as u64 => Ok(node as u32),
        node => Err(row.error(format!(
            "node {node} is not in the network, whose nodes are 0 to {}",
            network_nodes - 1
        ))),
    };
    let flow = ListedFlow {
        source: node(source)?,
        destination: node(destination)?,
        port,
        size: row.whole(size, "a size")?,
        start: row.decimal(start, "a start time")?,
        line: row.line,
    };
    if flow.size == 0 {
        return Err(row.error("a flow of size 0 is not supported"));
    }
    Ok(flow)
}

const HTSIM_HEADERS: [&str; 4] = ["nodes", "connections", "triggers", "failures"];
const HTSIM_KEYS: [&str; 4] = ["start", "size", "id", "prio"];
const HTSIM_UNSUPPORTED: [&str; 5] =
    ["trigger", "send_done_trigger", "recv_done_trigger", "addon", "failure"];

/// Takes the header from `rows`, and returns the count of connections with its row.
fn read_htsim_header<'a>(
    first: &Row,
    rows: &mut Peekable<impl Iterator<Item = Row<'a>>>,
    network_nodes: usize,
    warnings: &mut Vec<String>,
) -> Result<(Row<'a>, u64)> {
    let mut connections = None;
    while let Some(row) = rows.next_if(|row| !row.text.contains("->")) {
        refuse_unsupported(&row)?;
        let [word, count] = row.columns("Nodes N` or `Connections N")?;
        let count = row.whole(count, "a count")?;
        match word.to_lowercase().as_str() {
            "connections" => connections = Some((row, count)),
            "nodes" if count != network_nodes as u64 => warnings.push(row.message(format!(
                "the matrix is for {count} nodes, and the network has {network_nodes}"
            ))),
            feature @ ("triggers" | "failures") if count > 0 => {
                return Err(row.error(format!("htsim {feature} are not supported")));
            }
            known if HTSIM_HEADERS.contains(&known) => {}
            _ => return Err(unknown_word(&row, word, &HTSIM_HEADERS)),
        }
    }
    connections.ok_or_else(|| first.error("the header has no `Connections N` line"))
}

/// Source, destination, size and start, from `source->destination key value ...`.
fn htsim_fields<'a>(row: &Row<'a>) -> Result<[&'a str; 4]> {
    refuse_unsupported(row)?;
    let malformed = || row.unexpected("`source->destination start TIME size BYTES`", row.text);
    let (source, rest) = row.text.split_once("->").ok_or_else(malformed)?;
    let mut fields = rest.split_whitespace();
    let destination = fields.next().ok_or_else(malformed)?;
    let mut values = [None; HTSIM_KEYS.len()];
    while let Some(key) = fields.next() {
        let index = HTSIM_KEYS
            .iter()
            .position(|known| known.eq_ignore_ascii_case(key))
            .ok_or_else(|| unknown_word(row, key, &HTSIM_KEYS))?;
        if values[index].replace(fields.next().ok_or_else(malformed)?).is_some() {
            return Err(row.error(format!("`{key}` is given twice")));
        }
    }
    match values {
        [Some(start), Some(size), ..] => Ok([source.trim(), destination, size, start]),
        _ => Err(malformed()),
    }
}

fn refuse_unsupported(row: &Row) -> Result<()> {
    let unsupported =
        |field: &&str| HTSIM_UNSUPPORTED.iter().any(|word| word.eq_ignore_ascii_case(field));
    match row.fields().find(unsupported) {
        Some(word) => Err(row.error(format!("htsim's `{word}` is not supported"))),
        None => Ok(()),
    }
}

fn unknown_word(row: &Row, word: &str, known: &[&str]) -> anyhow::Error {
    row.error(format!("unknown word {}; {}", quoted(word), alternatives(word, known)))
}
