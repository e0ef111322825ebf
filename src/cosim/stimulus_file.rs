//! Recorded stimulus as CSV: a column for `rst_i` and each input port, and a row for each cycle,
//! in hexadecimal.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::declaration::Signal;
use super::frame::{Frame, hex, read_limbs};
use crate::input::text::read_text;
use crate::report::files;

const MAX_MEBIBYTES: u64 = 64;

/// The names of the columns, and then each of `frames`.
pub fn rows<'a>(
    inputs: &[Signal],
    frames: impl IntoIterator<Item = &'a Frame>,
) -> impl Iterator<Item = Vec<String>> {
    let names = std::iter::once("rst_i".into()).chain(inputs.iter().map(|it| it.name.clone()));
    let row = |frame: &Frame| {
        let ports = inputs.iter().zip(Frame::ranges(inputs)).map(|(input, bytes)| {
            hex(&Vec::from_iter(read_limbs(&frame.bytes, bytes.start * 8, input.bits() as u32)))
        });
        std::iter::once(hex(&[frame.reset.into()])).chain(ports).collect()
    };
    std::iter::once(names.collect()).chain(frames.into_iter().map(row))
}

pub fn write<'a>(
    path: &Path,
    inputs: &[Signal],
    frames: impl IntoIterator<Item = &'a Frame>,
) -> Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    rows(inputs, frames).try_for_each(|row| table.write_record(row))?;
    files::write(path, &table.into_inner()?)
}

/// Columns may come in any order.
pub fn read(path: &Path, inputs: &[Signal]) -> Result<Vec<Frame>> {
    let text = read_text(path, MAX_MEBIBYTES)?;
    let mut table =
        csv::ReaderBuilder::new().trim(csv::Trim::All).flexible(true).from_reader(text.as_bytes());
    let header = table.headers()?.clone();
    let column = |name: &str| {
        let mut found = (0..header.len()).filter(|&at| header[at].eq_ignore_ascii_case(name));
        match (found.next(), found.next()) {
            (Some(column), None) => Ok(column),
            (None, _) => bail!(
                "{}:1: there is no column {name}; the first line names the ports, between commas",
                path.display()
            ),
            _ => bail!("{}:1: there are two columns {name}", path.display()),
        }
    };
    let reset = column("rst_i")?;
    let columns = inputs.iter().map(|input| column(&input.name)).collect::<Result<Vec<_>>>()?;

    let mut frames = Vec::new();
    for row in table.records() {
        let row = row?;
        if row.iter().all(str::is_empty) {
            continue;
        }
        let parse = |column: usize, bits: usize, bytes: &mut [u8]| {
            parse_hex(row.get(column).unwrap_or_default(), bits, bytes).with_context(|| {
                let line = row.position().map_or(0, csv::Position::line);
                format!("{}:{line}: {}", path.display(), &header[column])
            })
        };
        let (mut frame, mut level) = (Frame::zero(inputs), [0]);
        parse(reset, 1, &mut level)?;
        frame.reset = level != [0];
        for ((input, bytes), &column) in inputs.iter().zip(Frame::ranges(inputs)).zip(&columns) {
            parse(column, input.bits(), &mut frame.bytes[bytes])?;
        }
        frames.push(frame);
    }
    Ok(frames)
}

/// `0x` may be left out only where it changes nothing, so that `10` is never a guess.
fn parse_hex(cell: &str, bits: usize, bytes: &mut [u8]) -> Result<()> {
    let prefixed = cell.strip_prefix("0x").or_else(|| cell.strip_prefix("0X"));
    let digits = prefixed.or((cell.len() == 1).then_some(cell)).filter(|digits| !digits.is_empty());
    let not_hex = || format!("`{cell}` is not a hexadecimal number that starts with 0x");
    for (place, digit) in digits.with_context(not_hex)?.chars().rev().enumerate() {
        let value = digit.to_digit(16).with_context(not_hex)?;
        if value != 0 {
            ensure!(
                4 * place + (value.ilog2() as usize) < bits,
                "`{cell}` is over {bits} bits wide"
            );
            bytes[place / 2] |= (value as u8) << (place % 2 * 4);
        }
    }
    Ok(())
}
