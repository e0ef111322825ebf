//! `flitlock vectors`.
