//! Keeps secrets in tool input and output, previews and logs off the disk. Prompts and answers never come here.
//!
//! [`find`] says what looks like a secret. Output loses all of that. A preview loses only the part of it that
//! [`approval`] is sure does nothing, because an approver must see what a command will do.

mod approval;
mod find;
mod hide;
mod json;
mod known;
mod names;
mod output;
mod private_key;
mod shell;
mod slices;
mod values;

pub use approval::{preview, preview_excerpt};
pub use json::input;
pub use known::KnownValues;
pub use names::is_secret_name;
pub use output::{LineRedactor, excerpt, text};

#[cfg(test)]
mod tests;
