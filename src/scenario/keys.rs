//! Every key that a scenario may hold.

use anyhow::{Result, bail};

use super::document::Origin;
use super::text::{alternatives, quoted};

pub struct Keys {
    /// The section's name; empty for the top of the file.
    pub section: &'static str,
    /// Whether the section is written `[[section]]`, any number of times.
    pub repeats: bool,
    pub names: &'static [&'static str],
}

pub const TOP: Keys = Keys {
    section: "",
    repeats: false,
    names: &[
        "name",
        "description",
        "seed",
        "warmup",
        "cycles",
        "drain",
        "watchdog",
        "topology",
        "link",
        "switch",
        "nic",
        "receiver",
        "traffic",
    ],
};

pub const TOPOLOGY: Keys = Keys { section: "topology", repeats: false, names: &["kind", "k", "n"] };

pub const LINK: Keys = Keys {
    section: "link",
    repeats: false,
    names: &["latency", "flow_control", "flit_bytes", "gbps", "payload_bits"],
};

pub const SWITCH: Keys = Keys {
    section: "switch",
    repeats: false,
    names: &[
        "allocator",
        "iterations",
        "arbiter",
        "queuing",
        "queues",
        "window",
        "max_overtakes",
        "cam_lines",
        "buffer_flits",
        "routing",
    ],
};

pub const NIC: Keys = Keys {
    section: "nic",
    repeats: false,
    names: &[
        "transport",
        "packet_flits",
        "source_order",
        "flow_entries",
        "entries_per_destination",
    ],
};

pub const RECEIVER: Keys =
    Keys { section: "receiver", repeats: true, names: &["nodes", "rate", "stall"] };

pub const TRAFFIC: Keys = Keys {
    section: "traffic",
    repeats: true,
    names: &[
        "name",
        "pattern",
        "shift",
        "load",
        "sources",
        "destinations",
        "include_self",
        "flow_flits",
        "sizes",
        "size_divisor",
        "flows",
        "start",
        "stop",
        "file",
        "format",
        "size_unit",
        "time_unit",
        "interpolation",
    ],
};

pub const ALL: [&Keys; 7] = [&TOP, &TOPOLOGY, &LINK, &SWITCH, &NIC, &RECEIVER, &TRAFFIC];

impl Keys {
    pub fn check(&self, key: &str, origin: &Origin) -> Result<()> {
        if self.names.contains(&key) {
            return Ok(());
        }
        let advice = match ALL.iter().find(|keys| keys.names.contains(&key)) {
            Some(home) => format!("it belongs {}", home.place()),
            None => alternatives(key, self.names),
        };
        bail!("{origin}: unknown key {} {}; {advice}", quoted(key), self.place())
    }

    fn place(&self) -> String {
        match (self.section, self.repeats) {
            ("", _) => "at the top, before any section".into(),
            (section, false) => format!("in [{section}]"),
            (section, true) => format!("in [[{section}]]"),
        }
    }
}
