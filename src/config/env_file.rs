//! Reads `--env-file`. Its values are secrets, so an error names the line and never quotes it.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::Path;

use super::user_file::{self, MAX_SETTINGS_BYTES, line_at};
use crate::agents::Environment;
use crate::model::{Code, Failure};

/// Put after each `$` that no `{` follows. The parser would cut `pa$word` short and read `$MY_KEY` as `${MY}_KEY`,
/// both in silence; a mark that comes out without its `$` shows that it did. The reader lets no NUL through.
const MARK: char = '\0';

/// `env` with the variables of the session's env file laid over it, if the session has one.
pub fn overlay(mut env: Environment, path: Option<&Path>) -> Result<Environment, Failure> {
    if let Some(path) = path {
        read(path)?.into_iter().for_each(|(name, value)| env.set(name, value));
    }
    Ok(env)
}

/// The variables in the order written. `${NAME}` outside single quotes is replaced by that variable.
pub(super) fn read(path: &Path) -> Result<Vec<(String, String)>, Failure> {
    let text = user_file::read_text(path, "the env file", MAX_SETTINGS_BYTES)?;
    parse(&text).map_err(|(line, cause)| {
        Failure::new(Code::InvalidInput, format!("line {line} of the env file {} {cause}", path.display()))
            .with_hint("Write each variable on its own line, as: NAME='value'")
    })
}

fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, &'static str)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let text = text.replace('$', &format!("${MARK}")).replace(&format!("${MARK}{{"), "${");
    let taken = Cell::new(0);
    let mut variables = Vec::new();
    let mut start = 0;
    for entry in dotenvy::from_read_iter(LineByLine { text: text.as_bytes(), taken: &taken }) {
        let refuse = |cause| (first_entry_line(&text, start), cause);
        let (name, value) = entry.map_err(|_| {
            refuse("is not NAME=value: look for a missing `=`, an open quote, or a space or `\\` outside quotes")
        })?;
        let value = value.replace(&format!("${MARK}"), "$");
        if value.contains(MARK) {
            return Err(refuse("has a bare `$`: write ${NAME} for a variable, or put the value in single quotes"));
        }
        variables.push((name, value));
        start = taken.get();
    }
    Ok(variables)
}

/// The first line from `offset` on that is neither blank nor a comment.
fn first_entry_line(text: &str, offset: usize) -> usize {
    let lines = text.get(offset..).unwrap_or_default().lines().map(str::trim);
    line_at(text.as_bytes(), offset) + lines.take_while(|line| line.is_empty() || line.starts_with('#')).count()
}

/// Hands out one line at a time, so that `taken` tells how far the parser is.
struct LineByLine<'a> {
    text: &'a [u8],
    taken: &'a Cell<usize>,
}

impl Read for LineByLine<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = self.text.get(self.taken.get()..).unwrap_or_default();
        let length = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default().read(buffer)?;
        self.taken.set(self.taken.get() + length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_do_not_reach_the_values() {
        let text = "# note\nexport A=1\n\nB='x $y\nz'\nC=\"${A}\\$\" # why\nD=4  ";
        let expected = [("A", "1"), ("B", "x $y\nz"), ("C", "1$"), ("D", "4")].map(|(k, v)| (k.into(), v.into()));
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(parse(&text.replace('\n', ending)).unwrap(), expected);
        }
    }

    #[test]
    fn an_error_names_the_line_where_the_entry_starts() {
        for bad in ["hunter2", "K=hunter 2", "K='hunter2\nL=1", "K=hunter$2", "K=\"$MY_KEY\""] {
            assert_eq!(parse(&format!("A=1\n\n# note\n{bad}\nZ=1")).unwrap_err().0, 4, "{bad}");
        }
    }
}
