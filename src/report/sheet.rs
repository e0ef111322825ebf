//! CSV files that a spreadsheet opens safely, written whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::files;

pub struct Sheet {
    path: PathBuf,
    writer: csv::Writer<NamedTempFile>,
}

impl Sheet {
    pub fn create(path: &Path, header: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let writer = csv::Writer::from_writer(files::staged(path)?);
        let mut sheet = Self { path: path.into(), writer };
        sheet.add(header)?;
        Ok(sheet)
    }

    /// Text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn add(&mut self, row: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let cells = row.into_iter().map(|cell| {
            let cell = cell.as_ref();
            let is_formula =
                cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
            format!("{}{cell}", if is_formula { "'" } else { "" })
        });
        self.writer.write_record(cells).with_context(|| files::cannot_write(&self.path))
    }

    pub fn close(self) -> Result<()> {
        let persist = || anyhow::Ok(self.writer.into_inner()?.persist(&self.path)?);
        persist().map(drop).with_context(|| files::cannot_write(&self.path))
    }

    pub fn write(
        path: &Path,
        header: impl IntoIterator<Item: AsRef<str>>,
        rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> Result<()> {
        let mut sheet = Self::create(path, header)?;
        rows.into_iter().try_for_each(|row| sheet.add(row))?;
        sheet.close()
    }
}

/// An empty cell for a figure that was not measured.
pub fn cell(figure: Option<impl ToString>) -> String {
    figure.map_or(String::new(), |figure| figure.to_string())
}
