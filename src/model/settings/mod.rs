//! A session's settings, a change to them, and the part of them that an agent process is given.
//!
//! To add a setting, add an entry to `table.rs`. The compiler then stops in `agent.rs`, which says what each setting
//! means for the agent.

mod agent;
mod define;
mod on_limit;
mod patch;
mod table;
mod turn;
mod values;

pub use agent::{Program, Tuning};
pub use on_limit::{Fallback, OnLimit};
pub use patch::Patch;
pub(crate) use table::with_setting_flags;
pub use table::{Change, IDLE_SECONDS, REQUEST_TTL_SECONDS, SILENCE_SECONDS, Settings};
pub use turn::TurnSettings;
pub use values::{ContextChoice, Mode, OnApproval, Sandbox, WorktreeChoice};

#[cfg(test)]
mod tests;
