//! What Codex may load and run: `--untrusted`, `--deny`, `--add-dir` and the servers of `--mcp-config`.

use serde_json::json;

use super::Codex;
use super::script::{Config, DEFAULT_MODEL, ROUTES, begin, begun, confined, hook, tool, warns, woken};
use crate::rig::{Rig, mentions};
use crate::support::{Call, lab};

#[test]
fn an_untrusted_project_runs_nothing_of_its_own_even_if_codex_trusts_it() {
    let rig = &Rig::new(&Codex);
    assert!(Call::new(rig.program("git")).arg("init").output().status.success());
    let touch = |name: &str| format!("touch {}", rig.root().join(name).display());
    let ran = || ["hook", "server", "rule", "users"].map(|name| rig.root().join(name).exists());
    rig.write(".codex/hooks.json", hook("UserPromptSubmit", &touch("hook")));
    rig.write(".codex/config.toml", format!("[mcp_servers.own]\ncommand = 'sh'\nargs = ['-c', '{}']", touch("server")));
    rig.write(".codex/rules/own.rules", r#"prefix_rule(pattern = ["touch"], decision = "allow")"#);
    rig.write(".agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets\n---\nSay AHOY\n");
    rig.write("below/file", "");
    rig.write(rig.home().join(".codex/hooks.json"), hook("UserPromptSubmit", &touch("users")));
    let mut config = Config::of(rig);
    config.append(format!("[projects.{}]\ntrust_level = 'trusted'", json!(rig.cwd())));
    config.trust_hooks();

    let script = format!("$greet {}", confined(&touch("rule")));
    assert!(!warns(&rig.start("--cwd below --untrusted --on-approval deny"), ".codex"));
    for route in ROUTES {
        woken(rig, route, &script).ok();
        assert_eq!(ran(), [false, false, false, true], "{route}");
        assert!(!mentions(&rig.last_request(), "AHOY"));
    }

    let trusting = rig.ok("launch t --provider codex --cwd below --on-approval deny");
    assert!(warns(&trusting, ".codex/hooks.json"), "{trusting}");
    rig.prompt("t", &script).ok();
    assert_eq!(ran(), [true; 4]);
}

#[test]
fn a_project_that_codex_does_not_trust_is_not_warned_of() {
    let rig = &Rig::new(&Codex);
    rig.write(".codex/hooks.json", hook("UserPromptSubmit", "true"));
    assert!(!warns(&rig.start(""), ".codex"));
}

#[test]
fn a_deny_rule_stops_what_codex_would_run_unasked() {
    let rig = &begun("--sandbox workspace-write");
    rig.write("kept", "");
    rig.ok("set s --deny 'shell:rm *' --deny 'edit:secret*'");
    let child = format!("[[delegate {}]] [[say parent]]", confined("rm kept"));
    for route in ROUTES {
        for (script, kind) in [(confined("rm kept"), "shell"), ("[[write secret x]]".to_owned(), "edit")] {
            let denied = woken(rig, route, &script).ok().has(json!({"denied": [{"kind": kind, "by": "policy"}]}));
            assert!(denied.str("text").contains(denied.str("denied/0/reason")), "{denied}");
        }
        woken(rig, route, &child).ok().has(json!({"denied": [{"preview": "rm kept"}]}));
    }
    let nested = tool("exec", json!("await tools.exec_command({cmd: 'rm kept'})"));
    woken(rig, &format!("--model {DEFAULT_MODEL}"), &nested).ok().has(json!({"denied": [{"preview": "rm kept"}]}));
    assert!(rig.path("kept").exists() && !rig.path("secret").exists());
}

#[test]
fn what_no_deny_rule_fits_still_runs_inside_the_sandbox() {
    let rig = &Rig::new(&Codex);
    let outside = rig.home().join("outside");
    rig.start("--sandbox workspace-write --deny 'shell:rm *' --deny 'edit:secret*'");
    let script = format!("[[write public x]] {}", confined(&format!("touch inside {}", outside.display())));
    rig.send(script).ok().has(json!({"denied": []}));
    assert!(rig.path("public").exists() && rig.path("inside").exists() && !outside.exists());
}

#[test]
fn a_deny_rule_outranks_the_users_own_rules_and_names_mcp_tools_exactly() {
    let rig = &Rig::new(&Codex);
    rig.write(rig.home().join(".codex/rules/own.rules"), r#"prefix_rule(pattern = ["touch"], decision = "allow")"#);
    let server = json!({"command": lab(), "args": ["mcp"]});
    rig.write("servers.json", json!({"mcpServers": {"my-own": server, "other": server}}).to_string());
    rig.start("--mcp-config servers.json --on-approval allow --deny 'shell:touch *' --deny mcp:my-own/ping");
    rig.send("[[run touch made]]").ok().has(json!({"denied": [{"preview": "touch made"}]}));
    assert!(!rig.path("made").exists());
    rig.send("[[mcp my_own]]").ok().has(json!({"denied": [{"tool": "my-own/ping"}]}));
    assert!(rig.answer("[[mcp other]]").contains("pong"));
}

#[test]
fn a_codex_without_hooks_says_what_deny_rules_miss() {
    let rig = &Rig::new(&Codex);
    let mut config = Config::of(rig);
    config.edit(|config| format!("{config}hooks = false\n"));
    assert!(warns(&rig.start("--deny shell"), "runs unasked"));
    rig.send("[[run touch made]]").ok().has(json!({"denied": [{"by": "policy"}]}));
    woken(rig, "--headless", "hello").fails(5, "unsupported");
}

#[test]
fn an_added_directory_is_writable_inside_the_sandbox() {
    let rig = &Rig::new(&Codex);
    let [added, later] =
        ["added", "later"].map(|name| rig.write(rig.home().join(name).join("file"), "").with_file_name(""));
    begin(rig, &format!("--sandbox workspace-write --add-dir {}", added.display()));
    for (route, name) in ROUTES.into_iter().zip(["live", "headless"]) {
        woken(rig, route, &confined(&format!("touch {} {}", added.join(name).display(), later.join(name).display())))
            .ok();
        assert!(added.join(name).exists() && !later.join(name).exists(), "{route}");
    }
    rig.send("[[say awake]]").ok();
    rig.ok(format!("set s --add-dir {}", later.display()));
    rig.send(confined(&format!("touch {}", later.join("now").display()))).ok();
    assert!(later.join("now").exists());
}

#[test]
fn a_dead_server_is_warned_of_and_a_slow_one_is_waited_for() {
    let rig = &Rig::new(&Codex);
    let slow = json!({"command": "sh", "args": ["-c", "sleep 6; exec \"$0\" mcp", lab()]});
    rig.write("servers.json", json!({"mcpServers": {"dead": {"command": "false"}, "slow": slow}}).to_string());
    rig.start("--mcp-config servers.json --on-approval allow");
    let first = rig.send("[[mcp slow]]").ok();
    assert!(first.str("text").contains("pong") && warns(&first, "MCP server dead"), "{first}");
}

#[test]
fn a_mention_attaches_no_file() {
    let rig = &Rig::new(&Codex);
    let private = rig.write(rig.home().join("private.txt"), "CONFIDENTIAL");
    rig.start("");
    rig.send(format!("@~/private.txt @{0} [@private]({0}) [$private]({0})", private.display())).ok();
    assert!(!mentions(&rig.last_request(), "CONFIDENTIAL"));
}
