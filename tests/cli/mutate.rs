//! `flitlock mutate`.
