//! The rules, on a disk where `/app/link` leads to `/etc` and names that end in `dir` are folders.

mod against_bash;
mod fetch;
mod narrowest;
mod paths;
mod shell;

use std::path::{Path, PathBuf};

use super::*;

struct Disk;

impl Files for Disk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let links = [("/app/link", "/etc"), ("/app/innocent", "/app/.git/config"), ("/app/.codex", "/app/tools/codex")];
        let path = links.iter().fold(path.to_str()?.to_owned(), |path, (from, to)| path.replace(from, to));
        (!path.contains("dangling")).then(|| super::paths::normalize(Path::new(&path)))
    }

    fn is_directory(&self, path: &Path) -> bool {
        path == Path::new("/app") || path.to_string_lossy().ends_with("dir")
    }

    fn is_file(&self, path: &Path) -> bool {
        path.ends_with("Makefile") || path.ends_with(".git/config")
    }

    fn home(&self) -> Option<PathBuf> {
        Some("/home/me".into())
    }
}

fn action(kind: Kind, target: Target) -> Action {
    let (tool, call_id, preview) = ("tool".into(), "1".into(), Some(String::new()));
    Action { tool, kind, call_id, input: ().into(), preview, target, leaves_sandbox: false, is_safety_check: false }
}

fn run(line: &str) -> Action {
    action(Kind::Shell, Target::Command { line: line.into(), cwd: None })
}

fn settings(allow: &[&str], deny: &[&str], on_approval: OnApproval) -> Settings {
    let [allow, deny] = [allow, deny].map(|rules| rules.iter().map(|rule| rule.parse().unwrap()).collect());
    let (add_dir, env_file) = (vec!["/lib".into()], Some("/app/agent.env".into()));
    Settings { allow, deny, on_approval, add_dir, env_file, ..Settings::new("a".parse().unwrap()) }
}

fn policy(settings: &Settings) -> Policy<'_> {
    let vendor_paths = vec![Path::new("/app/kimi-home")];
    Policy { scope: Scope { settings, cwd: Path::new("/app"), vendor_paths, files: &Disk } }
}

fn decide(settings: &Settings, action: &Action) -> Option<Verdict> {
    policy(settings).verdict(action)
}

fn allows(rules: &[&str], action: &Action) -> bool {
    decide(&settings(rules, &[], OnApproval::Ask), action) == Some(Verdict::Allow)
}

fn denies(rule: &str, action: &Action) -> bool {
    decide(&settings(&[], &[rule], OnApproval::Allow), action) != Some(Verdict::Allow)
}

fn reason(settings: &Settings, action: &Action) -> String {
    let Some(Verdict::Deny { reason }) = decide(settings, action) else { panic!("not denied") };
    reason
}

#[test]
fn policy_never_allows_the_unseen_a_way_out_or_a_plan_unnamed() {
    let decide = |rule, on_approval, action: &Action| decide(&settings(&[rule], &[], on_approval), action);
    let plain = action(Kind::Other, Target::Unknown);
    for barred in [Action { preview: None, ..plain.clone() }, Action { leaves_sandbox: true, ..plain.clone() }] {
        assert_eq!(decide("other", OnApproval::Ask, &barred), None);
        assert!(matches!(decide("other", OnApproval::Allow, &barred), Some(Verdict::Deny { .. })));
    }
    let plan = action(Kind::Plan, Target::Unknown);
    assert_eq!(decide("other", OnApproval::Allow, &plan), None);
    assert_eq!(decide("plan", OnApproval::Deny, &plan), Some(Verdict::Allow));
}

#[test]
fn no_rule_answers_a_safety_check() {
    let check = Action { is_safety_check: true, ..run("ls") };
    assert!(!allows(&["shell", "shell:ls"], &check));
    assert!(reason(&settings(&["shell"], &[], OnApproval::Deny), &check).contains("safety check"));
}

#[test]
fn a_deny_rule_comes_first_and_fits_what_is_not_understood() {
    let both = settings(&["shell", "shell:cargo *"], &["shell:rm *", "mcp:db/drop*"], OnApproval::Allow);
    let told = reason(&both, &run("rm x"));
    assert!(["forbids", "`shell:cargo *`", "`mcp:db/drop*`"].iter().all(|part| told.contains(part)), "{told}");
    assert!(denies("shell:rm *", &action(Kind::Shell, Target::Unknown)));
    assert!(!denies("shell", &action(Kind::Edit, Target::Unknown)));
    for (tool, is_denied) in [("db/drop_table", true), ("db/select", false)] {
        assert_eq!(denies("mcp:db/drop*", &action(Kind::Mcp, Target::Name(tool.into()))), is_denied);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_its_name() {
    let all = settings(&["shell", "edit"], &[], OnApproval::Allow);
    assert!(reason(&all, &run(&"x".repeat(limits::COMMAND_BYTES + 1))).contains("128 KiB"));
    let long = action(Kind::Edit, Target::Paths(vec!["a/".repeat(50_000).into()]));
    assert!(reason(&all, &long).contains("4096 bytes"));
}

#[test]
fn a_rule_that_cannot_fit_as_meant_has_a_flaw() {
    let has_flaw = |rule: &str| flaw(&rule.parse().unwrap()).is_some();
    for rule in [
        "shell:curl * | sh",
        "shell:a && b",
        "shell:echo * > x",
        "shell:echo $(x)",
        "shell: rm *",
        "shell:\"rm *\"",
        "shell:^rm",
        "shell:git push:*",
        "shell:rm *,shell:mv *",
        "edit:$HOME/x",
        "edit:~bob/x",
        "edit:*/../x",
        "edit:src\\main.rs",
        "edit:*.{rs",
        "edit:!src/**",
        "fetch:domain:example.com",
        "fetch:https://",
        "mcp:github",
        "mcp:mcp__github__*",
    ] {
        assert!(has_flaw(rule), "{rule}");
    }
    for rule in [
        "shell",
        "shell:*",
        "shell:cargo test*",
        "shell:grep 'a|b' *",
        "shell:npm run test:*",
        "shell:A=* make*",
        "shell:git {status,diff}*",
        "shell:[ -f *",
        "edit:src/",
        "edit:~/notes/**",
        "edit:../lib/*.rs",
        "read:.env",
        "edit:app/[id]/*",
        "fetch:example.com",
        "fetch:http://localhost:*",
        "fetch:http://[::1]:80/*",
        "mcp:github/*",
    ] {
        assert!(!has_flaw(rule), "{rule}");
    }
}
