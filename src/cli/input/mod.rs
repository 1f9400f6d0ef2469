//! What the user gives: flags shared by several verbs, prompt text and attachments.
//! All of it is checked here, before anything is sent.

mod images;
mod key;
mod prompt;
mod session;
mod text;
mod turn_name;

pub use key::KeyFlag;
pub use prompt::{PromptFlags, TurnFlags};
pub use session::SessionFlags;
pub use text::{TextFlags, check_size};
pub use turn_name::TurnName;

pub use crate::config::{directory, one_of};
