//! Finds the variables in a string of an MCP file. They never nest, and a `${...}` that none of the four programs knows
//! is text, as `$NAME` is.

use crate::config::expansion::name_length;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// Claude Code's `${NAME}` and `${NAME:-default}`. The editors' own, such as `${userHome}`, are spelt alike.
    Named {
        name: &'a str,
        default: Option<&'a str>,
    },
    /// The editors' `${env:NAME}`.
    Env(&'a str),
    /// VS Code's `${input:ID}`, which it asks the person for.
    Input(&'a str),
    /// What only the editor or a plugin's host can know, such as `${config:KEY}`. This is its prefix.
    Foreign(&'static str),
}

pub fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    // Each `}` is looked for once, so that a string of many `${` takes no longer than any other.
    while let Some((mut before, after)) = rest.split_once('}') {
        let mut starts = before.match_indices("${").map(|(at, _)| at);
        match starts.find_map(|at| Some((at, variable(&before[at + 2..])?))) {
            Some((at, variable)) => {
                before = &before[..at];
                pieces.extend([Piece::Text(before), variable]);
            }
            None => pieces.push(Piece::Text(&rest[..=before.len()])),
        }
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces
}

fn variable(inside: &str) -> Option<Piece<'_>> {
    let (name, after) = inside.split_at(name_length(inside));
    if let Some(default) = after.strip_prefix(":-").filter(|_| !name.is_empty()) {
        return Some(Piece::Named { name, default: Some(default) });
    }
    match (name, after.strip_prefix(':')) {
        ("", _) => (inside == "/").then_some(Piece::Text("/")),
        _ if after.is_empty() => Some(Piece::Named { name, default: None }),
        ("env", Some(name)) => Some(Piece::Env(name)),
        ("input", Some(id)) => Some(Piece::Input(id)),
        _ => {
            let prefixes = ["config:", "command:", "workspaceFolder:", "user_config."];
            prefixes.into_iter().find(|prefix| inside.starts_with(prefix)).map(Piece::Foreign)
        }
    }
}
