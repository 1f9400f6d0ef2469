//! The agents: what all drivers have in common, the registry of providers, and a folder for each protocol.
//! Nothing here knows the session or the sidecar.

mod acp;
pub mod courier;
mod driver;
mod environment;
mod inbox;
pub mod registry;
mod shared;
mod vendors;

pub use driver::{
    ClientLaunch, ConversationHolder, Driver, Launch, LaunchContext, NativeConversation, Outbox, Probe, ReadTail,
    Rehearsal, Vendor,
};
pub use environment::Environment;
pub(crate) use shared::rpc;
