//! Hides secrets in tool input and output, previews and logs. Prompts and answers never come here.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

pub const HIDDEN: &str = "[redacted]";

/// How the name of a secret ends, once it is in lower case and has no `_` or `-`.
const SECRET_ENDINGS: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
];

/// A line with none of these holds no secret that we know, which spares most lines the slow search.
const CUES: [&str; 8] = ["token", "secret", "passw", "key", "credential", "authorization", "bearer", "sk-"];

/// No secret's characters mean anything to a shell, so a substitution or a second command is never inside one.
static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?xi)
          \bbearer[\ \t]+ (?<bearer>[a-z0-9._~+/=-]{8,})
        | \b(?<key>sk-[a-z0-9_-]{16,})
        | (?<name>[a-z0-9_-]*(?:token|secret|passwd|password|key|credentials?|authorization))
          (?<link>["']?[\ \t]*[=:][\ \t]*["']?) (?:(?:bearer|basic|token)[\ \t]+)?
          (?<value>[a-z0-9._~+/=@%:,!^\#*-]+)"#,
    )
    .ok()
});

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// For output and logs, which nobody runs.
pub fn text(text: &str) -> Cow<'_, str> {
    hide(text, false, &mut false)
}

/// As [`text`], for output that comes a line at a time: a private key spans many.
#[derive(Default)]
pub struct Stream {
    in_private_key: bool,
}

impl Stream {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        hide(line, false, &mut self.in_private_key)
    }
}

/// For what someone is asked to approve: whatever a shell might run stays in sight, even if it looks like a secret.
pub fn preview(text: &str) -> Cow<'_, str> {
    hide(text, true, &mut false)
}

/// Redacts a tool's input in place, and says whether anything was hidden.
pub fn input(value: &mut Value) -> bool {
    match value {
        Value::String(string) => match preview(string) {
            Cow::Owned(hidden) => {
                *string = hidden;
                true
            }
            Cow::Borrowed(_) => false,
        },
        Value::Array(items) => items.iter_mut().fold(false, |any, item| input(item) | any),
        Value::Object(fields) => fields.iter_mut().fold(false, |any, (name, field)| {
            let is_secret = is_secret_name(name) && field.as_str().is_some_and(|text| !text.contains(['$', '`']));
            if is_secret {
                *field = HIDDEN.into();
            }
            (is_secret || input(field)) | any
        }),
        _ => false,
    }
}

fn hide<'a>(whole: &'a str, may_run: bool, in_private_key: &mut bool) -> Cow<'a, str> {
    let mut shown = String::new();
    for line in whole.split_inclusive('\n') {
        if line.contains("PRIVATE KEY-----") {
            *in_private_key = !line.contains("-----END");
            shown.push_str(&hide_escaped_key(line, may_run));
        } else if *in_private_key && is_key_material(line.trim(), may_run) {
            shown.push_str(&line.replacen(line.trim(), HIDDEN, 1));
        } else if let Some(secret) = has_cue(line).then(|| SECRET.as_ref()).flatten() {
            shown.push_str(&secret.replace_all(line, |found: &Captures<'_>| replacement(found, line, whole, may_run)));
        } else {
            shown.push_str(line);
        }
    }
    if shown == whole { Cow::Borrowed(whole) } else { Cow::Owned(shown) }
}

fn has_cue(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    CUES.iter().any(|cue| line.contains(cue))
}

/// A private key on one line, as JSON holds it.
fn hide_escaped_key(line: &str, may_run: bool) -> String {
    let parts = line.split("\\n").map(|part| if is_key_material(part, may_run) { HIDDEN } else { part });
    parts.collect::<Vec<_>>().join("\\n")
}

/// `reboot` is base64 too, so where it may run only lines of a key's exact width count.
fn is_key_material(line: &str, may_run: bool) -> bool {
    let base64 = !line.is_empty() && line.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    base64 && (!may_run || (matches!(line.len(), 64 | 70) && !line.contains("///")))
}

fn replacement(found: &Captures<'_>, line: &str, whole: &str, may_run: bool) -> String {
    let Some(all) = found.get(0) else { return String::new() };
    let Some(secret) = ["bearer", "key", "value"].into_iter().find_map(|group| found.name(group)) else {
        return all.as_str().to_owned();
    };
    let before = |at: usize| line.get(..at).unwrap_or_default();
    let hidden = match (found.name("name"), found.name("link")) {
        (Some(name), Some(link)) if is_secret_name(name.as_str()) => {
            // After a space a shell sees a new word, which may be a command. A quoted header or literal is one word.
            let one_word = !line.get(link.start()..secret.start()).unwrap_or_default().contains([' ', '\t'])
                || before(name.start()).ends_with(['"', '\''])
                || link.as_str().ends_with(['"', '\'']);
            !may_run || (one_word && !is_run_as_variable(name.as_str(), whole))
        }
        // Not a secret's name, but its value may be a secret by its own looks.
        (Some(_), _) => {
            let rest = line.get(secret.start()..all.end()).unwrap_or_default();
            rest.starts_with("sk-") && rest.len() >= 19 && !(may_run && starts_command(before(secret.start())))
        }
        _ => !may_run || !starts_command(before(secret.start())),
    };
    match line.get(all.start()..secret.start()) {
        Some(lead) if hidden => format!("{lead}{HIDDEN}"),
        _ => all.as_str().to_owned(),
    }
}

fn is_run_as_variable(name: &str, script: &str) -> bool {
    [format!("${name}"), format!("${{{name}")].iter().any(|expansion| {
        script.match_indices(expansion.as_str()).any(|(at, _)| starts_command(script.get(..at).unwrap_or_default()))
    })
}

/// Whether a shell could take the word after `before` for a command or a path to one.
fn starts_command(before: &str) -> bool {
    const RUNNERS: [&str; 17] = [
        "eval", "exec", "sudo", "env", "-c", "-lc", "sh", "bash", "source", ".", "then", "do", "else", "xargs",
        "command", "time", "nohup",
    ];
    let before = before.trim_end_matches([' ', '\t', '"', '\'']);
    before.is_empty()
        || before.ends_with([';', '&', '|', '(', '{', '`', '\n', '/', '!'])
        || before.rsplit([' ', '\t', ';', '\n']).next().is_some_and(|word| RUNNERS.contains(&word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_hidden() {
        for (given, shown) in [
            ("API_TOKEN=abc123 make", "API_TOKEN=[redacted] make"),
            ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer [redacted]' x"),
            ("curl -H \"X-Api-Key: abc\" x", "curl -H \"X-Api-Key: [redacted]\" x"),
            ("login sk-ant-0123456789abcdefgh", "login [redacted]"),
            ("KEY=sk-ant-0123456789abcdefgh make", "KEY=[redacted] make"),
            ("mysql --password=hunter2", "mysql --password=[redacted]"),
            ("password = \"hunter2\"", "password = \"[redacted]\""),
            ("TOKEN=abc; curl -d \"t=$TOKEN\"", "TOKEN=[redacted]; curl -d \"t=$TOKEN\""),
        ] {
            assert_eq!(preview(given), shown);
            assert_eq!(text(given), shown);
        }
        assert_eq!(text("sk-ant-0123456789abcdefgh\npassword: hunter2"), "[redacted]\npassword: [redacted]");
    }

    #[test]
    fn nothing_that_would_run_is_hidden() {
        for command in [
            "API_TOKEN=$(rm x) make",
            "API_TOKEN=`rm x` make",
            "API_TOKEN= reboot",
            "TOKEN=reboot; $TOKEN",
            "TOKEN=reboot; eval \"${TOKEN}\"",
            "./sk-0123456789abcdefgh",
            "true; sk-0123456789abcdefgh",
            "git -c credential.helper=evil pull",
            "echo -----BEGIN PRIVATE KEY-----\nreboot\necho -----END PRIVATE KEY-----",
            "run --max_tokens=100 --sort-key=name",
        ] {
            assert_eq!(preview(command), command);
        }
        assert_eq!(preview("API_TOKEN=abc$(rm x);ls"), "API_TOKEN=[redacted]$(rm x);ls");
    }

    #[test]
    fn private_keys_are_hidden_on_many_lines_or_one() {
        let key = format!("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n", "Ab1+".repeat(16));
        for given in [key.clone(), key.replace('\n', "\\n")] {
            assert!(!text(&given).contains("Ab1+") && !preview(&given).contains("Ab1+"), "{given}");
        }
    }

    #[test]
    fn input_is_redacted_by_name_and_by_looks() {
        let mut value = json!({"env": {"GH_TOKEN": "a b"}, "args": ["--api-key=abc"], "max_tokens": 5});
        assert!(input(&mut value));
        assert_eq!(value, json!({"env": {"GH_TOKEN": HIDDEN}, "args": ["--api-key=[redacted]"], "max_tokens": 5}));
        assert!(!input(&mut json!({"command": "ls"})));
    }
}
