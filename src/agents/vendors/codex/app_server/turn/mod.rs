//! One of our turns. It can span several of Codex's own, which are called native turns here, because guidance, a late
//! answer or an approved plan may reach Codex just after its turn has ended, and because subagents may report after it.

mod answer;
mod messages;
mod retries;
mod tracker;

pub use retries::retry_log_filter;
pub use tracker::CodexTurn;
