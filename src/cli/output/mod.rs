//! Where results go: one JSON object or plain text on stdout, and for a person at a terminal, stderr too.
//! It knows how things look, and nothing of flags.

mod ask;
mod checkup;
mod figures;
mod history;
mod layout;
mod printer;
mod printout;
mod progress;
mod rules;
pub mod sanitize;
mod sessions;
mod stream;
mod style;
mod text;
mod transcript;
mod wrap;

pub use ask::ask;
pub use checkup::{AgentCheck, Checkup, ConfigCheck, StateCheck};
pub use history::print_history;
pub use printer::{Format, Output};
pub use printout::{Printout, SessionRow, TextLayout};
pub use progress::Progress;
pub use rules::{rule_caveat, show_added_rules};
pub use text::request_summary;
pub use transcript::Transcript;
