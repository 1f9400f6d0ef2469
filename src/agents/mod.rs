//! The agents: what all drivers have in common, the registry of providers, and a folder for each protocol.

pub mod delta;
pub mod diff;
mod driver;
mod environment;
pub mod registry;
pub mod rpc;
pub mod trouble;

pub use driver::{Driver, Holder, Launch, NativeConversation, Outbox, Start, Vendor};
pub use environment::Environment;
