//! The format of a command that has no `--format`.

use std::io::{self, IsTerminal};

use super::output::Format;
use crate::config::{Config, TerminalFormat};
use crate::model::Failure;

/// `config.toml` is read only for a terminal, so it costs a script nothing and cannot change what a script gets.
pub fn default_format() -> Result<Format, Failure> {
    let wants_text = io::stdout().is_terminal() && Config::load()?.terminal_format() == TerminalFormat::Text;
    Ok(if wants_text { Format::Text } else { Format::Json })
}
