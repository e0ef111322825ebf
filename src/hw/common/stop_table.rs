//! Twin of `fl_stop_table` and `fl_stop_lookup`: the lines that the far end of a link has stopped.

use crate::hw::keys::{Keys, Message, Prefix};
use crate::hw::probe::Probe;
use crate::hw::set::{assign, members};

#[derive(Clone, Debug)]
pub struct StopTable {
    stopped: u64,
    prefixes: Box<[Prefix]>,
}

impl StopTable {
    pub fn new(keys: Keys) -> Self {
        Self { stopped: 0, prefixes: vec![Prefix::default(); keys.lines.into()].into() }
    }

    #[inline(always)]
    pub fn is_clear(&self) -> bool {
        self.stopped == 0
    }

    pub fn hear(&mut self, Message { line, stop, prefix }: Message) {
        assign(&mut self.stopped, line, stop);
        self.prefixes[line] = prefix;
    }

    /// The longest mask that stops `key`, or zero if it may go.
    #[inline(always)]
    pub fn mask(&self, keys: Keys, key: u64, home: Option<u64>) -> u64 {
        let stopped = members(self.stopped).map(|line| self.prefixes[line]);
        let matching = stopped.filter(|prefix| prefix.matches(key, keys.width.into(), home));
        matching.fold(0, |longest, prefix| longest | prefix.mask)
    }

    pub fn registers(&self, probe: &mut impl Probe, keys: Keys) {
        let (lines, width) = (self.prefixes.len(), keys.width.into());
        let live = members(self.stopped).map(|line| (line, self.prefixes[line]));
        probe.set("stop_q", lines, self.stopped);
        probe.words("value_q", width, lines, live.clone().map(|(line, it)| (line, it.value)));
        probe.words("mask_q", width, lines, live.map(|(line, it)| (line, it.mask)));
    }
}
