//! A session's settings, a change to them, and the part of them that an agent process is given.
//!
//! To add a setting, add an entry to `table.rs`. The compiler then stops in `agent.rs`, which says what each setting
//! means for the agent.

mod agent;
mod define;
mod patch;
mod table;
mod values;

pub use agent::{Program, Tuning};
#[cfg(test)]
pub use patch::Patch;
pub(crate) use table::with_setting_flags;
pub use table::{Change, Settings};
pub use values::{ContextChoice, Mode, OnApproval, Sandbox};

#[cfg(test)]
mod tests;
