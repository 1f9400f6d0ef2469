//! What the agent's environment is made of, and how little of it is stored.

use serde_json::json;

use crate::privacy::{SECRET, assert_no_secret_is_stored};
use crate::session::launched;
use crate::support::{Reply, World};

#[track_caller]
fn seen(world: &World, name: &str) -> String {
    world.prompt("a", format!("[[env {name}]]")).ok().str("text").to_owned()
}

#[test]
fn no_value_from_the_environment_or_the_users_files_is_stored() {
    let mut world = World::new();
    world.set_env("INHERITED", SECRET);
    world.write("env", format!("FROM_FILE={SECRET}\n"));
    let servers = json!({"mcpServers": {"local": {"command": "true", "env": {"PLAIN": SECRET}}}});
    world.write("mcp.json", servers.to_string());
    world.launch("a", "--env-file env --mcp-config mcp.json");
    let check = "[[exec test -n \"$INHERITED\" && test \"$INHERITED\" = \"$FROM_FILE\" && echo both]]";
    world.prompt("a", check).ok().has(json!({"text": "result: both"}));
    world.ok("close a");
    assert_no_secret_is_stored(&world);
}

#[test]
fn a_revived_agent_gets_its_wakers_environment_but_the_path_and_vendor_homes_of_the_launch() {
    let mut world = World::new();
    let names = ["PATH", "CODEX_HOME", "OTHER"];
    for (name, value) in names.into_iter().zip(["/usr/bin:/bin:/launch", "/launch", "launch"]) {
        world.set_env(name, value);
    }
    world.launch("a", "");
    world.ok("close a --keep");
    names.into_iter().for_each(|name| world.set_env(name, "/cron"));
    assert_eq!(names.map(|name| seen(&world, name)), ["/usr/bin:/bin:/launch", "/launch", "/cron"]);
}

#[test]
fn a_clean_environment_has_the_allow_list_and_the_file_as_it_is_at_each_start() {
    let mut world = World::new();
    ["OTHER", "LANG", "TZ"].into_iter().for_each(|name| world.set_env(name, "caller"));
    world.write("env", "TZ=file\n");
    world.launch("a", "--clean-env --env-file env");
    assert_eq!(["OTHER", "LANG", "TZ"].map(|name| seen(&world, name)), ["unset", "caller", "file"]);
    world.write("env", "TZ=changed\n");
    world.ok("close a --keep");
    assert_eq!(seen(&world, "TZ"), "changed");
}

#[test]
fn an_env_file_that_has_gone_bad_fails_the_start_without_being_quoted() {
    let world = launched("");
    let file = world.write("env", "A=1\n");
    world.ok("set a --env-file env");
    world.ok("close a --keep");
    let refused = |reply: Reply| {
        let reply = reply.has(json!({"ok": false, "delivery": "not_dispatched"}));
        assert!(reply.str("error/message").contains(file.to_str().unwrap()), "{reply}");
    };
    world.write("env", format!("A='{SECRET}\n"));
    refused(world.prompt("a", "hello"));
    std::fs::remove_file(&file).unwrap();
    refused(world.prompt("a", "hello"));
    assert_no_secret_is_stored(&world);
    assert_eq!(world.prompts_received(), [""; 0]);
}
