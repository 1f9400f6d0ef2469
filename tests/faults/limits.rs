//! One byte or one turn past a limit, the refusal names it and nothing is sent.

use serde_json::json;

use crate::session::{Phase, launched, release, send};
use crate::support::Reply;

#[track_caller]
fn assert_refused(reply: Reply, exit: i32, code: &str, limit: &str) {
    let reply = reply.fails(exit, code).has(json!({"delivery": "not_dispatched"}));
    assert!(reply.str("error/message").contains(limit), "{reply}");
}

#[test]
fn a_prompt_may_have_eight_mebibytes() {
    let world = launched("");
    let prompt = |bytes: usize| {
        let script = "[[say read]]";
        world.call("prompt a").input("x".repeat(bytes - script.len()) + script).run()
    };
    assert_refused(prompt((8 << 20) + 1), 2, "too_large", "8 MiB");
    prompt(8 << 20).ok().has(json!({"turn": 1, "text": "read"}));
    assert_eq!(world.prompts_received().iter().map(String::len).collect::<Vec<_>>(), [8 << 20]);
}

#[test]
fn images_past_twenty_mebibytes_together_are_refused() {
    let world = launched("");
    let png = |bytes: usize| [b"\x89PNG\r\n\x1a\n".as_slice(), &vec![0; bytes - 12], b"IEND"].concat();
    world.write("half.png", png(10 << 20));
    world.write("more.png", png((10 << 20) + 1));
    assert_refused(world.run("prompt a look --image half.png --image more.png"), 2, "too_large", "20 MiB");
    world.ok("status a").has(json!({"last_turn": null}));
}

#[test]
fn a_key_may_have_512_bytes() {
    let world = launched("");
    let reply = world.run(format!("prompt a hello --key {}", "k".repeat(513)));
    assert!(reply.code == 2 && reply.str("error/message").contains("512"), "{reply}");
    world.ok(format!("prompt a hello --key {}", "k".repeat(512))).has(json!({"turn": 1}));
}

#[test]
fn a_thousand_turns_may_be_queued() {
    let world = launched("");
    Phase::Streaming.enter(&world);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..250).for_each(|_| send(&world, "queued")));
        }
    });
    assert_refused(world.run("prompt a last --key last"), 4, "queue_full", "1000");
    release(&world);
    world.ok("wait a:2");
    world.ok("prompt a last --key last").has(json!({"turn": 1002, "replayed": false}));
    assert_eq!(world.prompts_received().len(), 1002);
}
