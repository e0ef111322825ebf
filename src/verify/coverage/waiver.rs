//! A hole that is accepted, with the reason. It names no line number, so edits elsewhere keep it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::cosim::coverage::{Kind, Point};

/// What is left out matches anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiver {
    /// The end of a path.
    pub file: String,
    pub kind: Option<Kind>,
    /// Text that the line has.
    pub source: Option<String>,
    /// A point's name, or its start up to an index, a member or a direction. `[7:4]` stands for any
    /// of those indices.
    pub points: Vec<String>,
    pub reason: String,
}

impl Waiver {
    pub fn excuses(&self, file: &str, point: &Point, source: &str) -> bool {
        self.is_of(file)
            && self.kind.is_none_or(|kind| kind == point.kind)
            && self.source.as_ref().is_none_or(|text| source.contains(text))
            && (self.points.is_empty() || self.points.iter().any(|it| names(it, &point.name)))
    }

    pub fn excuses_file(&self, file: &str) -> bool {
        self.is_of(file) && self.kind.is_none() && self.source.is_none() && self.points.is_empty()
    }

    fn is_of(&self, file: &str) -> bool {
        Path::new("rtl").join(file).ends_with(&self.file)
    }
}

fn names(start: &str, name: &str) -> bool {
    match (around_index(start), around_index(name)) {
        (Some([signal, range, more]), Some([found, index, rest])) => {
            signal == found && (range == index || spans(range, index)) && names(more, rest)
        }
        _ => name
            .strip_prefix(start)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', ':'])),
    }
}

/// What is before, in and after the first brackets.
fn around_index(name: &str) -> Option<[&str; 3]> {
    let (before, rest) = name.split_once('[')?;
    rest.split_once(']').map(|(index, after)| [before, index, after])
}

fn spans(range: &str, index: &str) -> bool {
    let numbers = range.split(':').chain([index]).map(|it| it.trim().parse::<i64>().ok());
    matches!(Vec::from_iter(numbers)[..],
        [Some(a), Some(b), Some(index)] if (a.min(b)..=a.max(b)).contains(&index))
}
