//! Data files as rows of whitespace-separated fields, with errors that name the file and line.

use std::fmt::Display;
use std::path::Path;
use std::str::SplitWhitespace;

use anyhow::{Error, Result, anyhow};
use rust_decimal::Decimal;

use crate::input::text::quoted;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    path: &'a Path,
    pub line: usize,
    pub text: &'a str,
}

/// The lines of `text` that hold more than white space and a `#` comment.
pub fn rows<'a>(path: &'a Path, text: &'a str) -> impl Iterator<Item = Row<'a>> + Clone {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    text.split(line_end).zip(1..).filter_map(move |(text, line)| {
        let text = text.split_once('#').map_or(text, |(data, _)| data).trim();
        (!text.is_empty()).then_some(Row { path, line, text })
    })
}

impl<'a> Row<'a> {
    pub fn message(&self, text: impl Display) -> String {
        format!("{}:{}: {text}", self.path.display(), self.line)
    }

    pub fn error(&self, cause: impl Display) -> Error {
        anyhow!(self.message(cause))
    }

    pub fn unexpected(&self, expected: impl Display, found: &str) -> Error {
        let advice = match found.contains([',', ';']) {
            true => "; separate columns with spaces or tabs, and write numbers like 1234.5",
            false => "",
        };
        self.error(format!("expected {expected}, found {}{advice}", quoted(found)))
    }

    pub fn fields(&self) -> SplitWhitespace<'a> {
        self.text.split_whitespace()
    }

    /// All fields, which must be the `N` that `layout` names.
    pub fn columns<const N: usize>(&self, layout: &str) -> Result<[&'a str; N]> {
        let mut fields = self.fields();
        let columns: [&str; N] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        if columns.contains(&"") || fields.next().is_some() {
            return Err(self.unexpected(format!("`{layout}`"), self.text));
        }
        Ok(columns)
    }

    /// An exact number that is not negative.
    pub fn decimal(&self, field: &str, what: &str) -> Result<Decimal> {
        exact(field)
            .ok_or_else(|| self.unexpected(format!("{what} (0, or from 1e-28 to 1e28)"), field))
    }

    pub fn whole(&self, field: &str, what: &str) -> Result<u64> {
        field
            .parse()
            .ok()
            .or_else(|| exact(field).filter(Decimal::is_integer)?.try_into().ok())
            .ok_or_else(|| self.unexpected(format!("{what} (a whole number below 2^64)"), field))
    }

    /// A finite number that is not negative.
    pub fn real(&self, field: &str, what: &str) -> Result<f64> {
        let real = field.parse().ok().filter(|real: &f64| real.is_finite() && *real >= 0.0);
        real.ok_or_else(|| self.unexpected(format!("{what} (a number, 0 or more)"), field))
    }
}

fn exact(field: &str) -> Option<Decimal> {
    let parsed = match field.contains(['e', 'E']) {
        true => Decimal::from_scientific_lossy(field),
        false => field.parse(),
    };
    parsed.ok().filter(|number| *number >= Decimal::ZERO)
}
