//! The calls other than prompts, each in a file named as its verb is.
//!
//! Those that need the agent wait in the [`CommandQueue`]. A command may look at the agent and the active turn, but
//! changes neither: it returns a [`FollowUp`] that says what should happen next.

pub mod approve;
mod cancel;
mod command;
mod detached;
mod inspect;
mod mcp;
mod pending;
mod queue;
mod rewind;
mod set;
mod steer;

pub use cancel::{AfterCancel, Cancels};
pub use command::{Command, QueuedCommand};
pub use detached::DetachedEndings;
pub use mcp::Mcp;
pub use pending::{FollowUp, PendingControl, carry_out};
pub use queue::CommandQueue;
pub use rewind::Rewind;
pub use set::{Set, SetVerb};
pub use steer::Steer;
