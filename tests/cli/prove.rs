//! `flitlock prove`.
