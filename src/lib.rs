//! The sidecall command. This library serves the binary and its tests; it is not a public API.

pub mod agents;
pub mod cli;
pub mod client;
pub mod model;
pub mod os;
pub mod session;
pub mod sidecar;
pub mod store;
pub mod wire;
