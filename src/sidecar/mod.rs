//! The detached process that owns a session. One thread waits on all descriptors, feeds what happens to `session`,
//! syncs the records that come back, and carries out the effects. It decides nothing.

mod agent;
mod callers;
mod child;
mod event_loop;
mod frames;
mod held;
mod launcher;
mod notify;
mod probe;
mod start;
mod world;

pub use held::HeldBy;
pub use start::{end_leftovers, run};
