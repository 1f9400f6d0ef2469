//! The caller's side: reach a session's sidecar or read it from disk, make one call, and reattach if need be.
//! It knows nothing of flags or agents.

mod call;
mod call_set;
mod connection;
mod deadline;
mod delivery;
mod events;
pub mod interrupt;
pub mod many;
mod pending_call;
mod removal;
mod single;
mod start;
mod stored;

pub use call::{new_call, new_id};
pub use connection::is_listening;
pub use deadline::Deadline;
pub use events::{EventReader, JournalWatch};
pub use removal::Removal;
pub use single::{CANCEL_TIMEOUT, Client, EventSink, Lease};
pub use stored::Stored;
