//! Copilot.

use crate::agents::acp::Plain;

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "Copilot";
/// The variables that move its files.
pub const HOME_VARIABLES: &[&str] = &[];
pub static VENDOR: Plain = Plain::new(&["--acp", "--stdio"]);
