//! What a vendor needs to take a message to its own client, and to follow it there. It runs in the courier's process,
//! and so may block.

mod follower;
mod session_link;

pub use follower::Follower;
pub use session_link::{Parcel, RECALL, SessionLink, holder_left, recalled};

use std::time::Duration;

use crate::model::TurnEnd;

/// Hands the parcel over, once at most, and follows it until its turn has ended or no answer can come any more.
pub type Inbox = fn(&Parcel, &mut SessionLink) -> TurnEnd;

/// A message whose turn has not begun after so long is reported as queued.
pub const QUEUED_AFTER: Duration = Duration::from_secs(1);
/// The warning for a turn that has more than our message in it.
pub const SHARED_TURN: &str = "the client ran other messages in the same turn, so the answer may be to those too";
