//! The Agent Client Protocol: one driver for every agent that speaks it. Nothing here knows a vendor.
//!
//! A vendor gives [`launch`] a row of [`Quirks`] and a [`Dialect`], whose hooks act through the [`AcpClient`]. An
//! agent that needs no hooks is a [`Plain`] row in the registry.

mod action;
mod client;
mod dialect;
mod driver;
mod form;
mod handshake;
mod late_text;
mod login;
mod open_calls;
mod open_requests;
mod options;
mod permission;
mod plain;
mod prompt;
mod quirks;
mod recognize;
mod response;
mod settings;
mod tool_call;
mod tuner;
mod turn;
mod updates;

#[cfg(test)]
pub mod tests;

pub use client::AcpClient;
pub use dialect::Dialect;
pub use driver::{launch, launch_with_warnings};
pub use permission::Permission;
pub use plain::Plain;
pub use prompt::{WORD_JOINER, escape_any_slash};
pub use quirks::{ForkMethod, Quirks, Tested};
pub use recognize::{ByCommand, KnownAgents};
pub use response::{Response, failure, login_failure, stop_reason, usage};
pub use settings::AppliedSettings;
pub use tool_call::ToolCall;
pub use turn::TurnTracker;
