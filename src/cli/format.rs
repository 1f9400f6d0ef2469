//! The format of a command that has no `--format`.

use std::io::{self, IsTerminal};

use super::output::Format;
use super::slow_file::load_config;
use crate::client::Deadline;
use crate::config::TerminalFormat;
use crate::model::Failure;

/// `config.toml` is read only for a terminal, so it costs a script nothing and cannot change what a script gets.
pub fn default_format(deadline: Option<Deadline>) -> Result<Format, Failure> {
    let wants_text = io::stdout().is_terminal() && load_config(deadline)?.terminal_format() == TerminalFormat::Text;
    Ok(if wants_text { Format::Text } else { Format::Json })
}
