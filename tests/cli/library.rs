//! The golden models as a library.
