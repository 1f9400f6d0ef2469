//! A turn from its prompt to its outcome: queued, attempted once or more, and ended.
//!
//! It may look at the agent's stage, but only asks for the agent to be stopped. It knows nothing of how requests are
//! decided, or of commands.

mod active;
pub mod attachments;
pub mod attempts;
pub mod budget;
mod clock;
pub mod dispatch;
mod ending;
mod expectation;
mod halt;
pub mod handoff;
mod message;
mod notes;
pub mod queue;
mod usage;

pub use active::{ActiveTurn, AfterEnd, show_turn};
pub use ending::{Ending, conclude, record_unsent};
pub use halt::{CANCEL_GRACE, HaltReason, SHORT_GRACE};
pub use message::record_late_text;
