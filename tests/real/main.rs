//! The real-agent suite. `tests/real-agents.sh` installs the agents and runs it.

#[path = "../support/mod.rs"]
mod support;
