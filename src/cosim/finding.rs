//! Why a lockstep run ended early.

use serde::{Deserialize, Serialize};

use crate::report::result::{Difference, Fault};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The twins do not have the same signals.
    Unmatched(Vec<Difference>),
    /// Registers come first, then outputs.
    Differences(Vec<Difference>),
    /// The RTL stopped itself, by an assertion or otherwise, with this message.
    Stopped(String),
    /// A design that no model predicts broke a rule of its block.
    Broken { rule: String, message: String },
}

impl Cause {
    /// Drops Verilator's time stamps, which never move here, and its severity tags.
    #[cold]
    pub fn stopped(printed: &str) -> Self {
        let lines = printed.lines().map(|line| {
            let line = line.trim_start_matches("[0] ");
            line.trim_start_matches("%Error: ").trim_start_matches("%Fatal: ")
        });
        Self::Stopped(Vec::from_iter(lines).join("\n"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub cycle: u64,
    /// The path of the design in which it showed.
    pub instance: String,
    pub cause: Cause,
}

impl Finding {
    pub fn fault(&self) -> Fault {
        let message = match &self.cause {
            Cause::Unmatched(_) | Cause::Differences(_) => return Fault::Mismatch,
            Cause::Broken { .. } => return Fault::Rule,
            Cause::Stopped(message) => message,
        };
        let signs = [
            ("'assert' failed", Fault::Assertion),
            ("'assume' failed", Fault::Assertion),
            (": $finish", Fault::Finish),
            ("did not converge", Fault::Loop),
        ];
        signs.iter().find(|(sign, _)| message.contains(sign)).map_or(Fault::Fatal, |it| it.1)
    }

    /// The same for two showings of one fault: the first signal's own name, the first message, or
    /// the rule.
    pub fn signature(&self) -> &str {
        match &self.cause {
            Cause::Unmatched(differences) | Cause::Differences(differences) => {
                let path = differences.first().map_or("", |first| &first.signal);
                let name = path.rsplit('.').next().unwrap_or(path);
                name.split('[').next().unwrap_or(name)
            }
            Cause::Stopped(message) => message.split(": ").next().unwrap_or(message),
            Cause::Broken { rule, .. } => rule,
        }
    }
}
