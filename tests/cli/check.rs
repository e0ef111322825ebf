//! `flitlock check`.
