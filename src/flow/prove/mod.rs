//! The work of `flitlock prove`.
