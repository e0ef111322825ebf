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
        let Cause::Stopped(message) = &self.cause else { return Fault::Mismatch };
        let signs = [
            ("'assert' failed", Fault::Assertion),
            ("'assume' failed", Fault::Assertion),
            (": $finish", Fault::Finish),
            ("did not converge", Fault::Loop),
        ];
        signs.iter().find(|(sign, _)| message.contains(sign)).map_or(Fault::Fatal, |it| it.1)
    }

    /// The same for two showings of one fault: the first signal's own name, or the first message.
    pub fn signature(&self) -> &str {
        match &self.cause {
            Cause::Unmatched(differences) | Cause::Differences(differences) => {
                let path = differences.first().map_or("", |first| &first.signal);
                let name = path.rsplit('.').next().unwrap_or(path);
                name.split('[').next().unwrap_or(name)
            }
            Cause::Stopped(message) => message.split(": ").next().unwrap_or(message),
        }
    }
}
