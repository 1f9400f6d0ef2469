//! The real binary under faults: whatever dies or breaks, nothing is lost, sent twice or left running.
//! `docs/guarantees.md` says which test holds which promise.

#[path = "../support/mod.rs"]
mod support;

mod agent_output;
mod cancel;
mod clocks;
mod deaths;
mod phases;
mod processes;
