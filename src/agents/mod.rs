//! The agents: what all drivers have in common, the registry of providers, and a folder for each protocol.

pub mod acp;
mod claude;
mod codex;
pub mod delta;
pub mod demo;
pub mod diff;
mod driver;
pub mod env_file;
mod environment;
mod git;
mod json;
pub mod mcp_file;
mod one_turn;
pub mod registry;
pub mod rpc;
pub mod verdict;

pub use driver::{Driver, Holder, Launch, NativeConversation, Outbox, Probe, ReadTail, Start, Vendor};
pub use environment::Environment;
