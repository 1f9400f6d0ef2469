//! A shell line as its simple commands.

use super::words::Word;

#[derive(Debug, Default)]
pub struct ShellLine {
    /// Wherever they stand, in loops and substitutions too.
    pub commands: Vec<Command>,
    /// It is more than lists and pipelines of commands whose words are written out, with no redirection but `2>&1`
    /// and `>/dev/null`.
    pub is_complex: bool,
}

#[derive(Debug)]
pub struct Command {
    /// The `NAME=value` words before it, as written.
    pub assignments: Vec<String>,
    /// The rest as written, less redirections.
    pub source: String,
    pub words: Vec<Word>,
    pub joint: Joint,
}

/// The operator before a command.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Joint {
    /// `;`, `&`, a newline, or nothing.
    #[default]
    Sequence,
    And,
    /// `||` or a pipe.
    Other,
}
