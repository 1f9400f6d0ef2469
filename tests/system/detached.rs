//! A tmux server that a tool has started, with a person in it.

use serde_json::json;

use crate::support::tmux::Tmux;
use crate::support::{SIDECALL, World, await_pid, is_alive, quote};

#[test]
fn a_person_keeps_the_tmux_of_a_tool_through_sleep_until_the_session_is_stopped() {
    for line in ["cancel a", "close a", "rm a"] {
        let world = World::new();
        world.launch("a", "");
        let tmux = format!("tmux -f /dev/null -S {}", quote(world.root().join("tools-tmux")));
        world.write(
            "tool",
            format!("{tmux} new-session -d \"PS1='$ ' exec sh\"; {tmux} display -p '#{{pid}}' >server.pid"),
        );
        world.prompt("a", "[[exec sh tool]]").ok();
        let server = await_pid(&world.path("server.pid"));
        let person = Tmux::running(&world, &format!("env -u TMUX {tmux} attach; echo left; exec sleep 600"), 80);
        person.shows(r"^\$");
        person.enters("(sleep 600 & echo $! >job.pid)");
        let job = await_pid(&world.path("job.pid"));

        for round in 1..3 {
            world.ok("prompt a hello --idle 0");
            world.await_state("a", "asleep").has(json!({"detached": [{"pid": server}, {"pid": job}]}));
            person.enters(&format!("echo round $((0 + {round}))")).shows(&format!("^round {round}"));
        }
        person.enters(&format!("clear; {} rm a --force", quote(SIDECALL))).shows("self_control");
        let reply = world.ok(line);
        assert!(
            reply.str("warnings/0").starts_with(&format!("the detached process {server} was ended: tmux")),
            "{reply}"
        );
        assert!(!is_alive(server) && !is_alive(job));
        person.shows("^left");
    }
}
