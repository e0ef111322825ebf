//! The work of `flitlock check`.
