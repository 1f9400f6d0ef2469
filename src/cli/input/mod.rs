//! What the user gives: flags shared by several verbs, prompt text, attachments and the config file.
//! All of it is checked here, before anything is sent.

mod attachments;
pub mod config;
mod prompt;
mod rules;
mod settings;
mod text;

use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

pub use prompt::{PromptFlags, TurnFlags};
pub use settings::{SessionFlags, SettingFlags, directory};
pub use text::{TextFlags, check_size};

use crate::model::Key;

#[derive(Args)]
pub struct KeyFlag {
    /// Make a repeat harmless: with the same key, it does nothing and prints the first result
    #[arg(long, value_name = "K", help_heading = "Common options")]
    pub key: Option<Key>,
}

/// Parses one of the model's enums, whose words then show in help and completions.
pub fn one_of<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}
