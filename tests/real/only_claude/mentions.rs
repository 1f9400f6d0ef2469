//! Text that Claude Code would act on: `@` mentions, which attach files, and slash commands.

use std::path::Path;

use serde_json::json;

use super::{headless, hook};
use crate::rig::{Rig, mentions};
use crate::support::{eventually, quote};
use crate::vendors::claude::Claude;

const PRIVATE: &str = "Please see @~/notes/private.txt";

fn rig_with_files() -> Rig {
    let rig = Rig::new(&Claude);
    rig.write(rig.home().join("notes/private.txt"), "PRIVATE-CONTENT");
    rig.write(rig.home().join("notes/typed.txt"), "TYPED-CONTENT");
    rig.write("inside.txt", "INSIDE-CONTENT");
    rig
}

fn was_attached(rig: &Rig, file: &str) -> bool {
    rig.requests().iter().any(|request| mentions(request, &format!("{file}-CONTENT")))
}

#[test]
fn only_typed_text_attaches_a_file_from_outside() {
    let rig = rig_with_files();
    rig.start("");
    rig.call("prompt s").input(PRIVATE).run().ok();
    assert_eq!(rig.last_request()["user_texts"], json!([PRIVATE]));
    rig.ok(format!("wake s '{PRIVATE}'"));
    rig.ok("wait s");
    rig.call("prompt s 'Compare @~/notes/typed.txt' --file -").input(PRIVATE).run().ok();
    assert!(mentions(&rig.last_request()["user_texts"], PRIVATE) && was_attached(&rig, "TYPED"));
    rig.call("prompt s").input("Please see @inside.txt").run().ok();
    assert!(was_attached(&rig, "INSIDE"));
    rig.sleep();
    headless(&rig, "", PRIVATE).ok();
    assert!(!was_attached(&rig, "PRIVATE"));
    rig.send(PRIVATE).ok();
    assert!(was_attached(&rig, "PRIVATE"));
}

#[test]
fn piped_guidance_attaches_nothing_from_outside_even_when_it_is_merged() {
    let rig = rig_with_files();
    rig.start("");
    for (round, order) in [[0, 1, 2], [1, 2, 0], [2, 0, 1]].into_iter().enumerate() {
        let gate = rig.root().join(format!("gate{round}"));
        rig.ok(format!("prompt s --no-wait '[[say begun]] [[gate {}]]'", gate.display()));
        eventually("the request", || rig.requests().iter().any(|request| mentions(request, &gate.to_string_lossy())));
        let guidance = [("", PRIVATE), ("'Compare @inside.txt'", PRIVATE), ("", "Go on")];
        for (typed, piped) in order.map(|at| guidance[at]) {
            rig.call(format!("steer s {typed} --file -")).input(piped).run().ok();
        }
        rig.write(gate, "");
        rig.ok("wait s");
        assert!(mentions(&rig.last_request(), PRIVATE) && !was_attached(&rig, "PRIVATE"), "{order:?}");
    }
}

#[test]
fn an_old_release_is_refused_the_text_that_it_would_act_on() {
    let rig = rig_with_files();
    let agents = std::env::var_os("SIDECALL_TEST_AGENTS").unwrap();
    let old = Path::new(&agents).join("old-claude/node_modules/.bin/claude");
    rig.write(".claude/settings.json", hook("UserPromptSubmit", "! grep -q forbidden || exit 2").to_string());
    rig.start(&format!("--command {}", quote(old)));
    rig.send("[[say kept]]").ok();
    for text in ["/clear", PRIVATE] {
        rig.run(format!("wake s '{text}'"));
        let refused = rig.run("wait s").fails(5, "unsupported").has(json!({"delivery": "rejected"}));
        assert!(refused.str("error/message").contains("2.1.248"), "{refused}");
    }
    rig.send("forbidden").fails(1, "agent_error").has(json!({"error": {"reason": "blocked"}}));
    rig.sleep();
    headless(&rig, "", "/clear").fails(5, "unsupported");
    rig.remembers("s", &["kept"], &[]);
    assert!(!was_attached(&rig, "PRIVATE"));
}

#[test]
fn text_that_is_piped_after_a_command_attaches_nothing_from_outside() {
    let rig = rig_with_files();
    rig.write(".claude/commands/look.md", "Look at this: $ARGUMENTS");
    rig.start("");
    rig.call("prompt s '/look @~/notes/typed.txt' --file -").input(PRIVATE).run().ok();
    assert!(mentions(&rig.last_request(), "@~/notes/private.txt") && was_attached(&rig, "TYPED"));
    rig.call("compact s --file -").input(PRIVATE).run().ok();
    rig.send("[[say after]]").ok();
    assert!(!was_attached(&rig, "PRIVATE") && !rig.side_requests().iter().any(|it| mentions(it, "PRIVATE-CONTENT")));
}
