//! Values as people type them, at a prompt and in a crontab.

use serde_json::json;

use crate::launched;
use crate::support::World;

#[test]
fn a_duration_may_be_in_upper_case_and_an_empty_one_is_the_default() {
    let world = launched("--idle 5M --silence-limit 2H --request-ttl NEVER");
    world.ok("status a").has(json!({"settings": {"idle": "5m", "silence_limit": "2h", "request_ttl": "never"}}));
    let cleared = world.ok("set a --idle '' --silence-limit '' --request-ttl ''");
    cleared.has(json!({"settings": {"idle": "30m", "silence_limit": "30m", "request_ttl": "12h"}}));
}

#[test]
fn the_home_folder_is_found_where_no_shell_has_spelt_it_out() {
    let world = World::new();
    world.write(world.home().join("settings/sidecall/config.toml"), "[defaults]\ntitle = 'found'");
    let by_cron = |state: &str, line: &str| {
        world.call(line).env("SIDECALL_HOME", state).env("XDG_CONFIG_HOME", "$HOME/settings").run()
    };
    let launched = by_cron("~/state", "launch a --provider demo --cwd=~/settings").ok();
    by_cron("$HOME/state", "close a").ok();
    launched.has(json!({"cwd": world.home().join("settings"), "settings": {"title": "found"}}));
    assert!(world.home().join("state/sessions/a").is_dir());
    let refused = by_cron("$STATE/sidecall", "launch b --provider demo").fails(1, "storage_failed");
    assert!(refused.str("error/message").contains("no shell has expanded"), "{refused}");
    assert_eq!(world.cwd().read_dir().unwrap().count(), 0);
}

#[test]
fn a_notify_command_that_was_written_for_a_shell_gets_a_warning() {
    let world = launched("");
    for (command, word) in [
        ("cat >> log", Some(">>")),
        ("cat>>log", Some("cat>>log")),
        ("jq .status | logger", Some("|")),
        ("date; cat", Some("date;")),
        ("tee -a ~/log", Some("~/log")),
        ("tee $HOME/log", Some("$HOME/log")),
        ("DISPLAY=:0 notify-send done", Some("DISPLAY=:0")),
        ("sh -c \"cat >> log\"", None),
        ("sh -c $0", None),
        ("jq \".a | .b\"", None),
        ("tee -a log", None),
    ] {
        let reply = world.ok(format!("set a --notify '{command}'"));
        let warning = word.map(|word| format!("no shell reads --notify, so {word} is taken"));
        let said = reply["warnings"][0].as_str();
        assert_eq!(said.map(|said| said.split(" as it stands").next().unwrap()), warning.as_deref(), "{reply}");
    }
}
