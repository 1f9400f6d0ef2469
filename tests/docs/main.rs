//! Holds the reference, the man pages and the completion scripts to the binary.

mod generated;
mod man;
mod reference;
#[path = "../support/mod.rs"]
mod support;

const REFERENCE: &str = include_str!("../../docs/reference.md");
