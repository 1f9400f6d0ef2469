//! OpenCode, and its fork Kilo.

use crate::agents::acp::Plain;

/// The names that they give in `initialize`.
pub const OPENCODE_NAME: &str = "OpenCode";
pub const KILO_NAME: &str = "Kilo";
pub static OPENCODE: Plain = Plain::new(&["acp"]);
pub static KILO: Plain = Plain::new(&["acp"]);
