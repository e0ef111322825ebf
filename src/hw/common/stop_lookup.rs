//! Twin of `fl_stop_lookup`: whether a stop table stops a key.

use super::stop_table::StopTable;
use crate::hw::keys::Keys;

/// The longest mask that stops `key`, or zero if it may go.
#[inline(always)]
pub fn stop_mask(table: &StopTable, keys: Keys, key: u64, home: Option<u64>) -> u64 {
    let matching = table.stopped().filter(|prefix| prefix.matches(key, keys.width.into(), home));
    matching.fold(0, |longest, prefix| longest | prefix.mask)
}
