//! Hints that bring a switch into the cache before its turn. They change no result.
//!
//! A large network outgrows the cache, and a switch's cycle would wait for one line after another.

use branches::prefetch_read_data;

const LINE_BYTES: usize = 64;
const SECOND_LEVEL: i32 = 1;
/// A cycle uses too little of a longer array.
const MOST_BYTES: usize = 16 << 10;

#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    let (start, bytes) = (items.as_ptr().cast::<u8>(), size_of_val(items));
    if bytes <= MOST_BYTES {
        for offset in (0..bytes).step_by(LINE_BYTES) {
            prefetch_read_data::<_, SECOND_LEVEL>(start.wrapping_add(offset));
        }
    }
}
