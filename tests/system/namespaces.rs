//! One state folder seen from several namespaces, as containers share one. The kernel must let `unshare` make them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Reply, Running, World, await_pid, eventually, kill};

const CONTAINER: &str = "unshare --map-root-user --pid --fork --kill-child --mount-proc";
const UNREACHABLE: &str = "cannot reach the processes";

#[track_caller]
fn contained(world: &World, line: &str) -> Reply {
    world.bash(&format!("{CONTAINER} sidecall {line}")).run()
}

fn has_orphan(world: &World) -> bool {
    world.processes().iter().any(|(_, command)| command.trim_end() == "sleep 600")
}

/// Session `a`, whose sidecar has died here in a turn that has an orphan.
fn crashed() -> World {
    let world = World::new();
    let sidecar = world.launch("a", "").pid("sidecar_pid");
    world.ok("prompt a '[[daemon pid]] [[hang]]' --no-wait");
    await_pid(&world.path("pid"));
    kill(sidecar);
    eventually("the orphan", || has_orphan(&world));
    world
}

/// The same in a container, which lasts as long as the result.
fn crash_in_container(world: &World) -> Running {
    let script = format!(
        "sidecar=$(sidecall launch a {} | jq .sidecar_pid); sidecall prompt a '[[daemon pid]] [[hang]]' --no-wait
         until test -e pid; do sleep 0.05; done; kill -KILL $sidecar; touch crashed; exec sleep 601",
        world.agent("")
    );
    world.write("container", script);
    let container = world.bash(&format!("exec {CONTAINER} sh container")).spawn();
    eventually("the crash", || world.path("crashed").exists() && has_orphan(world));
    world.await_state("a", "asleep");
    container
}

#[test]
fn another_namespace_says_what_it_cannot_reach_and_a_later_close_ends_that() {
    for (container, line) in [
        (CONTAINER, "sidecall close a"),
        (CONTAINER, "sidecall close a --force"),
        (CONTAINER, "sh -c 'sidecall prompt a next && sidecall close a --keep >/dev/null'"),
        ("unshare --map-root-user --pid --fork", "sidecall close a"),
    ] {
        let world = crashed();
        let reply = world.bash(&format!("{container} {line}")).run().ok();
        assert!(reply["warnings"].to_string().contains(UNREACHABLE), "{reply}");
        assert!(contained(&world, "close a").ok()["warnings"].to_string().contains(UNREACHABLE));
        contained(&world, "rm a").fails(4, "session_live");
        contained(&world, "rm --older-than 0").ok().has(json!({"removed": []}));
        assert!(has_orphan(&world));

        assert_eq!(world.ok("close a").get("warnings"), None);
        assert_eq!(world.processes(), []);
        contained(&world, "rm a").ok();
    }
}

#[test]
fn the_host_reaches_into_a_container_and_a_sibling_does_not() {
    let world = World::new();
    let _container = crash_in_container(&world);
    assert!(contained(&world, "close a").ok().str("warnings/0").contains(UNREACHABLE));
    assert!(has_orphan(&world));
    assert_eq!(world.ok("close a").get("warnings"), None);
    assert!(!has_orphan(&world));
}

#[test]
fn a_container_that_has_gone_for_good_wedges_nothing() {
    let world = World::new();
    // The next container is made first, since it could be given the number of one that has gone.
    let script =
        "until test -e gone; do sleep 0.05; done; sidecall prompt a next && sidecall close a && sidecall rm a --force";
    world.write("next", format!("touch made; {script}"));
    let next = world.bash(&format!("exec {CONTAINER} sh next")).spawn();
    eventually("the next container", || world.path("made").exists());
    drop(crash_in_container(&world));
    eventually("the end of the container", || !has_orphan(&world));
    world.write("gone", "");
    let [turn, closed, removed] = next.lines().try_into().unwrap();
    assert!(turn["text"] == "next" && closed["state"] == "closed" && removed["removed"] == json!(["a"]));
    assert!(removed["warnings"].to_string().contains(UNREACHABLE), "{removed}");
}

#[test]
fn a_spared_process_is_not_forgotten_by_a_namespace_that_cannot_see_it() {
    let world = World::new();
    world.launch("a", "'[[exec setsid -f sleep 600]]'");
    eventually("the daemon", || has_orphan(&world));
    world.ok("close a --keep");
    assert!(contained(&world, "cancel a").ok().str("warnings/0").contains(UNREACHABLE));
    assert!(world.ok("close a").str("warnings/0").ends_with("was ended: sleep"));
}

/// In a user namespace that maps nobody, even root is held to a file's mode.
#[test]
fn force_does_not_forgive_a_folder_that_may_not_be_read_or_changed() {
    for (path, mode) in [
        ("sessions", 0),
        ("sessions", 0o500),
        ("sessions/a", 0),
        ("sessions/a", 0o500),
        ("sessions/a/journal.jsonl", 0),
    ] {
        let world = World::new();
        world.launch("a", "");
        world.ok("close a");
        let path = world.state().join(path);
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let reply = world.bash("unshare --user sidecall rm a --force").run();
        fs::set_permissions(&path, Permissions::from_mode(0o700)).unwrap();
        reply.fails(1, "storage_failed").has(json!({"removed": []}));
        world.ok("status a").has(json!({"state": "closed"}));
    }
}
