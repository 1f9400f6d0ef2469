//! Approvals and questions, from the agent's asking to their decision or expiry.
//!
//! The open requests are in the state. This part does not know the agent's stage or how a turn runs, and so is told
//! who can decide.

pub mod choice;
mod requests;

pub use requests::{Approvals, Ruling, decide, decide_headless, expire, refuse_unheard, screen};
