//! The work of `flitlock vectors`.
