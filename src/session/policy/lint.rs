//! Finds rules that could never fit what their author meant.

use super::bash;
use super::fetch::UrlGlob;
use super::glob::SPECIAL;
use crate::model::{Kind, Rule, limits};

/// A sentence that says what is wrong with the rule, and what to write instead.
pub fn flaw(rule: &Rule) -> Option<String> {
    let glob = rule.glob.as_deref()?;
    let cause = of_any_glob(glob).or_else(|| match rule.kind {
        Kind::Read | Kind::Edit => of_path(glob),
        Kind::Shell => of_command(glob),
        Kind::Fetch => of_url(glob),
        Kind::Mcp => of_mcp_tool(glob),
        Kind::Plan | Kind::Other => None,
    })?;
    Some(format!("the rule {:?} cannot fit as meant: {cause}", crate::model::head(&rule.to_string(), 200)))
}

fn of_any_glob(glob: &str) -> Option<&'static str> {
    let is_quoted = |quote| glob.starts_with(quote) && glob.ends_with(quote) && glob.matches(quote).count() == 2;
    let holds_another_rule = |kind: &&str| glob.replace(", ", ",").contains(&format!(",{kind}:"));
    if glob.len() > limits::RULE_BYTES {
        Some("it is past the limit of 1,024 bytes")
    } else if glob.trim() != glob {
        Some("it starts or ends with a space")
    } else if is_quoted('"') || is_quoted('\'') {
        Some("its quotes are a part of the glob; quote the whole rule instead")
    } else if glob.starts_with(['^', '!']) {
        Some("it is a glob, with no `^` and no `!`")
    } else if Kind::WORDS.iter().any(holds_another_rule) {
        Some("it holds several rules; give the flag once for each")
    } else if glob.matches('{').count() > glob.matches('}').count() {
        Some("a `{` is not closed")
    } else {
        None
    }
}

fn of_path(glob: &str) -> Option<&'static str> {
    let pattern = glob.find(SPECIAL).map_or("", |at| &glob[at..]);
    if glob.starts_with('$') || glob.contains("${") {
        Some("variables are not expanded; write the path, or ~/ for the home")
    } else if glob.starts_with('~') && glob != "~" && !glob.starts_with("~/") {
        Some("only ~/ is expanded; write that user's home as a path")
    } else if pattern.split('/').skip(1).any(|part| part == ".." || part == ".") || pattern.contains("//") {
        Some("a resolved path has no `.`, `..` or `//` in it")
    } else if glob.as_bytes().windows(2).any(|pair| pair[0] == b'\\' && pair[1].is_ascii_alphanumeric()) {
        Some("folders are parted by `/`")
    } else {
        None
    }
}

fn of_command(glob: &str) -> Option<&'static str> {
    let line = bash::parse(glob);
    let is_compound =
        line.map_or(glob.contains([';', '|', '&', '\n']), |line| line.is_complex || line.commands.len() > 1);
    if is_compound || glob.contains('>') && !glob.contains(['\'', '"']) {
        Some("it is matched against each command of a line, which has no operator, redirection or substitution")
    } else if glob.ends_with(":*") && !glob.contains(" run ") {
        Some("`:*` means a colon here; write ` *` for any arguments, or `:?*` if the colon is meant")
    } else {
        None
    }
}

fn of_url(glob: &str) -> Option<&'static str> {
    let UrlGlob { host, port, .. } = UrlGlob::new(glob);
    let is_port = |port: &str| !port.is_empty() && port.chars().all(|c| c.is_ascii_digit() || "*?[]{},-".contains(c));
    let is_sound = !host.is_empty() && !host.contains([' ', '@']) && port.is_none_or(is_port);
    (!is_sound).then_some("it is matched against a URL; write example.com or https://example.com/*")
}

fn of_mcp_tool(glob: &str) -> Option<&'static str> {
    let is_sound = glob.contains(['/', '*']) && !glob.starts_with("mcp__") && !glob.ends_with('/');
    (!is_sound).then_some("it is matched against SERVER/TOOL; write SERVER/* for all of a server's tools")
}
