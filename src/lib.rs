//! The sidecall command. This library serves the binary and its tests; it is not a public API.

pub mod os;
