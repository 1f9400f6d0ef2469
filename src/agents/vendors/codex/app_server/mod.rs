//! Drives `codex app-server`. The driver routes frames to parts that each own one subject, and no part knows the
//! driver.

mod actions;
mod catalog;
mod connection;
mod driver;
mod handshake;
mod inspect;
mod launch;
mod overrides;
mod questions;
mod queue;
mod quota;
mod rehearsal;
mod requests;
mod screen;
mod servers;
mod settings;
mod subagents;
mod tasks;
mod text_delta;
mod tool_calls;
mod turn;
mod usage;

pub use launch::launch;
pub use rehearsal::ClientRehearsal;
pub use screen::hooked_actions;
