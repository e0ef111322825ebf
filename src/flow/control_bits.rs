//! The state that a scenario's switch needs to manage its queues, counted from its registers.

use anyhow::Result;

use crate::cosim::declaration::Declaration;
use crate::hw::Twin;
use crate::hw::switch::switch::Switch;
use crate::scenario::Scenario;

/// The registers that hold flits, or have a word for each slot of a buffer.
const STORAGE: [&str; 7] =
    ["data_q", "header_q", "trail_q", "link_q", "free_q", "next_q", "words_q"];

/// The bits of all other registers, for each port.
pub fn control_bits(scenario: &Scenario) -> Result<usize> {
    let ports = scenario.topology.ports();
    let switch = Switch::new(&mut scenario.parameters().with("Ports", ports))?;
    let registers = Declaration::registers_of(&switch);
    let is_storage = |name: &str| STORAGE.contains(&name.rsplit('.').next().unwrap_or(name));
    let control = registers.iter().filter(|register| !is_storage(&register.name));
    Ok(control.map(|register| register.bits()).sum::<usize>().div_ceil(ports))
}
