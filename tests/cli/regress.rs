//! `flitlock regress`.
