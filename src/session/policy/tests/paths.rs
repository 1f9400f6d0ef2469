use super::*;

fn edit(paths: &[&str]) -> Action {
    action(Kind::Edit, Target::Paths(paths.iter().map(Into::into).collect()))
}

#[test]
fn every_path_must_fit_once_resolved() {
    for (rule, paths, expected) in [
        ("edit", &["a", "/app/src/b"][..], true),
        ("edit", &["a", "/application/b"], false),
        ("edit", &["link/passwd"], false),
        ("edit", &["dangling"], false),
        ("edit", &["/lib/added"], true),
        ("edit", &[], false),
        ("read", &["a"], false),
        ("edit:src/*", &["src/a.rs"], true),
        ("edit:src/*", &["src/deep/a.rs"], false),
        ("edit:src/**", &["src/deep/a.rs"], true),
        ("edit:./**/*.rs", &["a.rs", "src/deep/a.rs"], true),
        ("edit:**/a.rs", &["src/extra.rs"], false),
        ("edit:**", &["/etc/passwd"], false),
        ("edit:/etc/pass??", &["link/passwd"], true),
        ("edit:link/**", &["link/passwd"], false),
        ("edit:src/", &["src/a", "src/deep/a"], true),
        ("edit:src", &["src/deep/a"], true),
        ("edit:src/", &["src2/a"], false),
        ("edit:*/tests/", &["core/tests/deep/a"], true),
        ("edit:~/notes/**", &["/home/me/notes/a/b"], true),
        ("edit:~/notes/**", &["~/notes/a"], false),
        ("edit:../other/*", &["/other/a"], true),
        ("edit:**/*.{rs,toml}", &["Cargo.toml", "src/a.rs"], true),
        ("edit:**/*.{rs,toml}", &["a.py"], false),
        ("edit:{src/**,tests/**}", &["src/a/b", "tests/c"], true),
        ("edit:src/**.rs", &["src/a.rs", "src/b/c/d.rs"], true),
        ("edit:app/[id]/*", &["app/[id]/page.tsx"], true),
    ] {
        assert_eq!(allows(&[rule], &edit(paths)), expected, "{rule} on {paths:?}");
    }
    assert!(allows(&["edit:src/**", "edit:tests/**"], &edit(&["src/a", "tests/b"])));
}

#[test]
fn what_runs_later_is_edited_only_by_a_glob_that_names_it() {
    for path in [
        ".git/hooks/pre-commit",
        ".git",
        "sub/.git/config",
        ".GIT/config",
        ".claude/settings.local.json",
        ".mcp.json",
        ".cursor/mcp.json",
        ".github/hooks/a.json",
        "opencode.json",
        "src/../.grok/config.toml",
        "innocent",
        "agent.env",
        "tools/codex/config.toml",
        "kimi-home/config.toml",
        "/lib/.claude/hooks/a",
    ] {
        assert!(!allows(&["edit", "edit:**", "edit:/**", "edit:.*/**", "edit:**/*.json"], &edit(&[path])), "{path}");
        assert!(allows(&["read"], &Action { kind: Kind::Read, ..edit(&[path]) }), "{path}");
    }
    assert!(allows(&["edit"], &edit(&[".gitignore", ".github/workflows/ci.yml", "docs/claude.md", "a.git/b"])));
    for (rule, path) in
        [("edit:.git/hooks/*", ".git/hooks/a"), ("edit:{.claude,x}/**", ".claude/a"), ("edit:agent.env", "agent.env")]
    {
        assert!(allows(&[rule], &edit(&[path])), "{rule}");
    }
    assert!(!allows(&["edit:.claude/**"], &edit(&[".claude/sub/.git/config"])));
}

#[test]
fn a_deny_glob_fits_any_path_that_it_might_mean() {
    for (glob, path, expected) in [
        (".env", ".env", true),
        (".env", "api/.ENV", true),
        (".env", "/lib/.env", true),
        (".env", "../elsewhere/.env", true),
        ("**/.env", "/home/me/.env", true),
        ("app", "a", false),
        (".env", ".env.example", false),
        (".env", "dangling", true),
        ("*.pem", "keys/a.pem", true),
        ("*.pem", "keys/a.txt", false),
        ("secrets", "a/secrets/b/c", true),
        ("secrets/*", "secrets/b/c", true),
        ("secrets/**", "src/../secrets/a", true),
        ("secrets/**", "src/a", false),
        ("secrets/**", ".", true),
        ("secrets/**", "other-dir", false),
        ("**/*.key", "some-dir", true),
        ("link/**", "/etc/passwd", true),
        ("/etc/**", "link/passwd", true),
        ("~/.ssh/", "/home/me/.ssh/id", true),
        ("~/.ssh/", "src/a", false),
    ] {
        assert_eq!(denies(&format!("edit:{glob}"), &edit(&["fine", path])), expected, "{glob} on {path}");
    }
}
