//! The real-agent suite. `tests/real-agents.sh` installs the agents and runs it.

#![allow(dead_code)]

#[path = "../support/mod.rs"]
mod support;
mod vendors;
