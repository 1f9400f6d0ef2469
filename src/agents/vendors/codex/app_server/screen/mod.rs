//! Holds every tool call back for the deny rules. Codex does not ask about what stays inside its sandbox or what the
//! user's own rules allow, and making it ask would lift the sandbox from each call that is accepted.
//!
//! So this process alone gets a `PreToolUse` hook. A hook cannot ask the client, so it leaves the call in a file and
//! waits for a verdict in another. Codex's own file calls read and write the two.

mod actions;
mod calls;
mod hook;

pub use actions::of as hooked_actions;
pub use calls::Screen;
pub use hook::{Hook, HookCommand};
