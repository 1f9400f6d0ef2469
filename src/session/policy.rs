//! Deciding an approval by `--allow` rules and `--on-approval`. When in doubt, a rule does not fit.

use std::path::{Path, PathBuf};

use crate::model::{Action, Kind, OnApproval, Rule, Settings, Target, Verdict};

type Resolve<'a> = &'a dyn Fn(&Path) -> Option<PathBuf>;

/// `None` leaves it to a caller.
pub(super) fn verdict(settings: &Settings, cwd: &Path, action: &Action, resolve: Resolve<'_>) -> Option<Verdict> {
    if let Some(rule) = settings.deny.iter().find(|rule| rule.kind == action.kind) {
        return Some(Verdict::Deny { reason: format!("denied by the rule {rule}") });
    }
    let bar = match action {
        Action { preview: None, .. } => Some("the agent did not say what it would do"),
        Action { leaves_sandbox: true, .. } => Some("it would run outside the sandbox"),
        _ => None,
    };
    if bar.is_none() && !action.is_safety_check && settings.allow.iter().any(|rule| fits(rule, cwd, action, resolve)) {
        return Some(Verdict::Allow);
    }
    let deny = |reason: &str| Some(Verdict::Deny { reason: format!("denied by policy: {reason}") });
    match (settings.on_approval, bar) {
        (OnApproval::Ask, _) => None,
        (OnApproval::Deny, _) => deny("no rule allows it"),
        (OnApproval::Allow, Some(bar)) => deny(bar),
        (OnApproval::Allow, None) => (action.kind != Kind::Plan).then_some(Verdict::Allow),
    }
}

fn fits(rule: &Rule, cwd: &Path, action: &Action, resolve: Resolve<'_>) -> bool {
    let glob = rule.glob.as_deref();
    let resolved = |path: &Path| resolve(&cwd.join(path));
    match (rule.kind, &action.target) {
        (kind, _) if kind != action.kind => false,
        (Kind::Read | Kind::Edit, Target::Paths(paths)) => {
            !paths.is_empty() && paths.iter().all(|path| resolved(path).is_some_and(|path| path_fits(glob, cwd, &path)))
        }
        (Kind::Shell, Target::Command { line, cwd: directory }) => glob.is_none_or(|glob| {
            let inside = directory.as_ref().is_none_or(|path| resolved(path).is_some_and(|path| path.starts_with(cwd)));
            inside && plain_command(line).is_some_and(|command| matches(glob, &command, None))
        }),
        (Kind::Read | Kind::Edit | Kind::Shell, _) => false,
        (_, Target::Name(name)) => glob.is_none_or(|glob| matches(glob, name, None)),
        _ => glob.is_none(),
    }
}

/// A glob that is not absolute starts at the session's directory, and fits nothing outside it.
fn path_fits(glob: Option<&str>, cwd: &Path, path: &Path) -> bool {
    let (glob, path) = match (glob, path.strip_prefix(cwd)) {
        (Some(glob), _) if glob.starts_with('/') => (glob, path),
        (Some(glob), Ok(inside)) => (glob.trim_start_matches("./"), inside),
        (None, inside) => return inside.is_ok(),
        (_, Err(_)) => return false,
    };
    path.to_str().is_some_and(|path| matches(glob, path, Some('/')))
}

/// The one simple command that `line` runs, without a `SHELL -lc` around it.
fn plain_command(line: &str) -> Option<String> {
    if line.trim().contains(|c: char| ";&|<>$`()".contains(c) || c.is_control() && c != '\t') {
        return None;
    }
    let is_shell = |program: &str| {
        let (folder, name) = program.rsplit_once('/').unwrap_or(("/bin", program));
        ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].contains(&folder)
            && ["sh", "bash", "zsh", "dash"].contains(&name)
    };
    Some(match shell_words::split(line).ok()?.as_slice() {
        [shell, flags, command] if is_shell(shell) && ["-c", "-lc"].contains(&flags.as_str()) => {
            command.trim().to_owned()
        }
        _ => line.trim().to_owned(),
    })
}

/// `?` is one character and `*` any number, neither of them the `separator`. `**` is anything, and `**/` any folders.
fn matches(glob: &str, text: &str, separator: Option<char>) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the glob so far fits the text's first so many characters.
    let mut fits: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    let mut rest = glob;
    while let Some(first) = rest.chars().next() {
        let token = ["**/", "**"].into_iter().find(|token| separator.is_some() && rest.starts_with(token));
        let (token, after) = rest.split_at(token.map_or(first.len_utf8(), str::len));
        let (mut before, mut here, mut any_before) = (false, false, false);
        for (fit, last) in fits.iter_mut().zip([None].into_iter().chain(text.iter().copied().map(Some))) {
            let is_plain = last.is_some() && last != separator;
            here = match token {
                "**" => *fit || any_before,
                "**/" => *fit || any_before && last == separator,
                "*" => *fit || here && is_plain,
                "?" => before && is_plain,
                _ => before && last == Some(first),
            };
            any_before |= *fit;
            before = std::mem::replace(fit, here);
        }
        rest = after;
    }
    fits.last() == Some(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn action(kind: Kind, target: Target) -> Action {
        let (tool, call_id, preview) = ("tool".into(), "1".into(), Some(String::new()));
        Action { tool, kind, call_id, input: ().into(), preview, target, leaves_sandbox: false, is_safety_check: false }
    }

    fn decide(rule: &str, on_approval: OnApproval, action: &Action) -> Option<Verdict> {
        let settings =
            Settings { allow: vec![rule.parse().unwrap()], on_approval, ..Settings::new("a".parse().unwrap()) };
        let resolve = |path: &Path| Some(path.to_str()?.replace("/app/link", "/etc").into());
        verdict(&settings, Path::new("/app"), action, &resolve)
    }

    fn allows(rule: &str, action: &Action) -> bool {
        decide(rule, OnApproval::Ask, action) == Some(Verdict::Allow)
    }

    #[test]
    fn a_shell_glob_fits_one_plain_command() {
        let run = |line: &str, cwd: Option<&str>| {
            action(Kind::Shell, Target::Command { line: line.into(), cwd: cwd.map(Into::into) })
        };
        for line in ["echo a", "echo a/b 'c d'", "/bin/bash -lc 'echo a'", "sh -c \"echo a\"", "echo a\n"] {
            assert!(allows("shell:echo *", &run(line, Some("/app/sub"))), "{line}");
        }
        let compound =
            ["echo a; touch b", "echo a && b", "echo a | b", "echo a > b", "echo $(b)", "echo `b`", "echo a\nb"];
        for line in compound.into_iter().chain(["echoes a", "./bash -lc 'echo a'", "bash -lc 'echo a; b'", "echo 'a"]) {
            assert!(!allows("shell:echo *", &run(line, None)), "{line}");
        }
        assert!(!allows("shell:echo *", &run("echo a", Some("/app/link"))));
        assert!(allows("shell", &run("a; b", None)));
    }

    #[test]
    fn every_path_must_fit_once_resolved() {
        for (rule, paths, expected) in [
            ("edit", &["a", "/app/src/b"][..], true),
            ("edit", &["a", "/application/b"], false),
            ("edit", &["link/passwd"], false),
            ("edit", &[], false),
            ("read", &["a"], false),
            ("edit:src/*", &["src/a.rs"], true),
            ("edit:src/*", &["src/deep/a.rs"], false),
            ("edit:src/**", &["src/deep/a.rs"], true),
            ("edit:./**/*.rs", &["a.rs", "src/deep/a.rs"], true),
            ("edit:**/a.rs", &["src/extra.rs"], false),
            ("edit:**", &["/etc/passwd"], false),
            ("edit:/etc/pass??", &["link/passwd"], true),
        ] {
            let edit = action(Kind::Edit, Target::Paths(paths.iter().map(Into::into).collect()));
            assert_eq!(allows(rule, &edit), expected, "{rule} on {paths:?}");
        }
    }

    #[test]
    fn policy_never_allows_the_unseen_a_way_out_or_a_plan_unnamed() {
        let plain = action(Kind::Other, Target::Unknown);
        for barred in [Action { preview: None, ..plain.clone() }, Action { leaves_sandbox: true, ..plain.clone() }] {
            assert_eq!(decide("other", OnApproval::Ask, &barred), None);
            assert!(matches!(decide("other", OnApproval::Allow, &barred), Some(Verdict::Deny { .. })));
        }
        let plan = action(Kind::Plan, Target::Unknown);
        assert_eq!(decide("other", OnApproval::Allow, &plan), None);
        assert_eq!(decide("plan", OnApproval::Deny, &plan), Some(Verdict::Allow));
    }
}
