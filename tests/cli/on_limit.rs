//! `--on-limit` and `resume --pending`. A plain ACP agent names no reset time, so a new setting ends each pause here.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{World, await_gone, await_some, eventually, is_alive, json_lines, kill, signal};
use crate::{assert_refused, hold, launched, steps, text};

const LIMITED: &str = "[[say half]] [[fail 429]]";
const NO_CREDIT: &str = r#"[[error {"code": 402, "message": "Pay up"}]]"#;

/// Names the agents `spare`, which works, and `spent`, `broken` and `stranger`, which do not.
fn with_fallbacks() -> World {
    let world = World::new();
    let agents = [
        ("spare", "--script '[[say stood in]]'"),
        ("spent", "--script '[[fail 429]]'"),
        ("broken", "--start-error broken"),
        ("stranger", "--logged-out"),
    ];
    world.configure(agents.map(|(name, flags)| world.agent_table(name, flags)).concat());
    world
}

fn pause(world: &World, name: &str, settings: &str) {
    world.launch(name, &format!("'{LIMITED}' --on-limit wait --no-wait {settings}"));
    world.await_pause(name);
}

#[test]
fn a_pause_holds_the_queue_and_no_agent_and_all_see_one_ending() {
    let world = World::new();
    pause(&world, "a", "--key k --notify \"sh -c 'cat >>heard'\"");
    world.ok("prompt a next --no-wait");
    let status = world.ok("status a").has(json!({"queued": 1, "agent_pid": null}));
    assert_eq!(world.processes().iter().map(|it| it.0).collect::<Vec<_>>(), [status.pid("sidecar_pid")]);
    let limit = json!({"status": "failed", "error": {"code": "rate_limited"}});
    let paused = json!({"status": "running", "paused_until": status["paused_until"], "attempts": [limit]});
    world.run("wait a:1 --timeout 0").has(paused);
    assert!(text(&world.call("list --format text").output().stdout).contains("paused until "));

    world.ok("set a --model two");
    let turn = json!({"turn": 1, "paused_until": null, "attempts": [limit, {"status": "completed"}]});
    world.ok(format!("prompt a '{LIMITED}' --key k")).has(turn);
    world.ok("wait a:2");
    let [task, note, next] = world.prompts_received().try_into().unwrap();
    assert!(task == LIMITED && note.starts_with("A usage limit") && next == "next", "{note}");
    assert_eq!(steps(&world, "a", &["paused", "retrying", "ended"]), ["paused", "retrying", "ended", "ended"]);
    let heard = await_some("both endings", || Some(json_lines(&world.path("heard"))).filter(|all| all.len() > 1));
    assert_eq!(heard.iter().map(|turn| &turn["turn"]).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn a_new_policy_applies_to_the_paused_turn() {
    let world = with_fallbacks();
    pause(&world, "a", "");
    world.ok("set a --on-limit fail");
    world.run("wait a").fails(1, "rate_limited").has(json!({"text": "half", "attempts": [{}]}));
    pause(&world, "b", "");
    world.ok("set b --on-limit spare");
    world.ok("wait b").has(json!({"text": "stood in", "provider": "spare"}));
}

#[test]
fn only_a_limit_that_is_known_to_hold_fails_the_queue_and_credit_is_not_waited_for() {
    for (policy, script, delivery) in
        [("fail", LIMITED, "accepted"), ("fail", NO_CREDIT, "not_dispatched"), ("wait", NO_CREDIT, "not_dispatched")]
    {
        let world = launched(&format!("--on-limit {policy}"));
        hold(&world, "a", "gate");
        world.ok(format!("prompt a '{script}' --no-wait"));
        world.ok("prompt a queued --no-wait");
        world.write("gate", "");
        world.run("wait a:2").fails(1, "rate_limited");
        world.run("wait a:3").has(json!({"ok": delivery == "accepted", "delivery": delivery}));
        world.prompt("a", "later").ok();
    }
}

#[test]
fn fallbacks_are_tried_in_order_and_the_session_stays_its_own_agents() {
    let world = with_fallbacks();
    world.launch("a", "'[[say earlier]]' --on-limit broken,stranger,spent,spare");
    let failed = |provider: &str, code: &str| json!({"provider": provider, "error": {"code": code}});
    world.prompt("a", LIMITED).ok().has(json!({"text": "stood in", "provider": "spare", "attempts": [
        failed("acp", "rate_limited"),
        failed("broken", "start_failed"),
        failed("stranger", "auth_required"),
        failed("spent", "rate_limited"),
        {"provider": "spare", "status": "completed"},
    ]}));
    let handoff = world.prompts_received().pop().unwrap();
    assert!(handoff.contains("[[say earlier]]") && handoff.matches(LIMITED).count() == 1, "{handoff}");
    world.prompt("a", "still limited").ok().has(json!({"provider": "spare"}));
    world.ok("status a").has(json!({"provider": "acp", "settings": {"on_limit": "broken,stranger,spent,spare"}}));

    world.ok("prompt a '[[say back]]' --model two").has(json!({"provider": "acp", "context": "handoff"}));
    assert!(world.prompts_received().pop().unwrap().contains("still limited"));
}

#[test]
fn with_all_at_a_limit_the_turn_fails_or_waits() {
    let world = with_fallbacks();
    let launch = |rest: &str| world.run(format!("launch {rest} '{LIMITED}' {}", world.agent("")));
    launch("a --on-limit spent").fails(1, "rate_limited").has(json!({"attempts": [{}, {"provider": "spent"}]}));
    launch("b --on-limit spent,wait --no-wait").ok();
    world.await_pause("b");
    world.ok("set b --model two");
    assert!(world.ok("wait b").has(json!({"provider": "acp"})).str("text").starts_with("Another agent has worked"));
}

#[test]
fn a_fallback_with_another_model_goes_on_in_the_same_conversation() {
    let world = World::new();
    world.configure("[agents.smaller]\nprovider = 'acp'\nmodel = 'two'\n");
    let turn = world.launch("a", &format!("'{LIMITED}' --on-limit smaller"));
    assert!(turn.str("text").starts_with("A usage limit"), "{turn}");
    world.prompt("a", "[[setting model]]").ok().has(json!({"text": "two"}));
    world.ok("status a").has(json!({"settings": {"model": null}}));
}

#[test]
fn a_fallback_runs_under_the_sessions_rules() {
    let world = World::new();
    world.configure(world.agent_table("bold", "--script '[[run touch made]]'") + "on-approval = 'allow'\n");
    let turn = world.launch("a", &format!("'{LIMITED}' --on-limit bold --on-approval deny"));
    turn.has(json!({"provider": "bold", "text": "denied"}));
}

#[test]
fn the_config_sets_the_policy_and_the_flag_wins() {
    let world = World::new();
    let tables = world.agent_table("plain", "") + &world.agent_table("own", "");
    world.configure(format!("[defaults]\non-limit = 'wait'\n{tables}on-limit = 'plain,wait'\n"));
    for (rest, policy) in [
        ("a --provider plain", "wait"),
        ("b --provider own", "plain,wait"),
        ("c --provider own --on-limit fail", "fail"),
    ] {
        world.ok(format!("launch {rest}")).has(json!({"settings": {"on_limit": policy}}));
    }
    world.ok("prompt b '[[limit limit]] [[say done]]'").has(json!({"provider": "own"}));
    world.write("limit", "");
    world.ok("prompt b '[[limit limit]] [[say done]]'").has(json!({"provider": "plain", "text": "done"}));
}

#[test]
fn a_fallback_that_cannot_serve_is_refused_when_it_is_named() {
    let world = with_fallbacks();
    let refusals = [
        ("--on-limit codex", (5, "agent_not_found"), "codex"),
        ("--on-limit nobody,wait", (2, "usage"), "nobody"),
        ("--on-limit wait,spare", (2, "usage"), "--on-limit"),
        ("--on-limit spare --untrusted", (5, "unsupported"), "--untrusted"),
        ("--on-limit spare --sandbox read-only", (5, "unsupported"), "--sandbox"),
        ("--on-limit demo --budget 1usd", (5, "unsupported"), "demo"),
    ];
    for (flags, refusal, what) in refusals {
        for verb in ["launch a", "launch a task", "run task"] {
            assert_refused(&world, world.run(format!("{verb} {} {flags}", world.agent(""))), refusal, what);
        }
    }
    world.launch("a", "");
    for (flags, (exit, code), _) in refusals {
        world.run(format!("set a {flags}")).fails(exit, code);
        world.run(format!("prompt a task {flags}")).fails(exit, code);
    }
    world.ok("status a").has(json!({"last_turn": null, "settings": {"on_limit": "fail"}}));
}

#[test]
fn cancel_close_and_ctrl_c_end_a_pause() {
    for line in [Some("cancel a"), Some("close a"), Some("rm a --force"), None] {
        let world = launched("--on-limit wait");
        let caller = world.call(format!("prompt a '{LIMITED}'")).spawn();
        world.await_pause("a");
        match line {
            Some(line @ "cancel a") => drop(world.ok(line).has(json!({"phase": "paused"}))),
            Some(line) => drop(world.ok(line)),
            None => signal(caller.pid(), Signal::INT),
        }
        caller.reply().has(json!({"ok": false, "status": "cancelled", "paused_until": null}));
        assert_eq!(world.prompts_received(), [LIMITED], "{line:?}");
    }
}

#[test]
fn a_paused_run_goes_with_its_caller() {
    for sent in [Signal::INT, Signal::KILL] {
        let world = World::new();
        let caller = world.call(format!("run '{LIMITED}' --on-limit wait --stream {}", world.agent(""))).spawn();
        eventually("the pause", || caller.stdout_so_far().contains(r#""type":"paused""#));
        signal(caller.pid(), sent);
        assert_eq!(caller.output().status.code(), (sent == Signal::INT).then_some(130));
        eventually("the end of the sidecar", || world.processes().is_empty());
        world.ok("list").has(json!({"sessions": []}));
    }
}

#[test]
fn pending_revives_what_is_paused_or_queued_and_nothing_else() {
    let world = World::new();
    world.ok("resume --pending").has(json!({"sessions": []}));
    ["killed", "kept", "signalled"].iter().for_each(|name| pause(&world, name, ""));
    ["idle", "queued", "ruined"].iter().for_each(|name| drop(world.launch(name, "")));
    hold(&world, "queued", "never");
    world.ok("prompt queued next --no-wait");
    let sidecar = |name: &str| world.ok(format!("status {name}")).pid("sidecar_pid");
    let (until, signalled) = (world.ok("status killed")["paused_until"].clone(), sidecar("signalled"));
    ["killed", "idle", "queued", "ruined"].map(sidecar).into_iter().for_each(kill);
    signal(signalled, Signal::TERM);
    await_gone(signalled);
    world.ok("close kept --keep");
    world.write(world.state().join("sessions/ruined/journal.jsonl"), "ruined");

    let revived = world.ok("resume --pending").has(json!({"sessions": [
        {"session": "kept"}, {"session": "killed", "paused_until": until}, {"session": "queued"}, {"session": "signalled"},
    ]}));
    assert!(revived.str("warnings/0").starts_with("ruined: "), "{revived}");
    eventually("the queued turn", || world.prompts_received().contains(&"next".to_owned()));
    world.ok("status idle").has(json!({"state": "asleep"}));
    for name in ["kept", "killed", "signalled"] {
        assert!(is_alive(sidecar(name)));
        world.ok(format!("set {name} --model two"));
        world.ok(format!("wait {name}:1")).has(json!({"attempts": [{"status": "failed"}, {"status": "completed"}]}));
    }
    assert_eq!(world.prompts_received().iter().filter(|prompt| prompt.contains(LIMITED)).count(), 3);
    world.run("resume --pending --model two").fails(2, "usage");
}

#[test]
fn a_paused_turn_without_a_sidecar_can_be_cancelled_closed_and_removed() {
    for line in ["cancel a", "close a", "rm a"] {
        let world = World::new();
        pause(&world, "a", "");
        world.ok("close a --keep");
        world.ok(line);
        world.ok("resume --pending").has(json!({"sessions": []}));
        if line != "rm a" {
            world.run("wait a:1").has(json!({"status": "cancelled"}));
        }
        assert_eq!(world.agents_started().len(), 1, "{line}");
    }
}

#[test]
fn an_agent_that_cannot_resume_is_kept_through_a_pause() {
    let world = World::new();
    world.ok(format!("launch a '{LIMITED}' --on-limit wait --no-wait {}", world.agent("--resume never")));
    world.await_status("a", "a pause", |status| status["paused_until"].is_string());
    world.ok("set a --model two");
    assert!(world.ok("wait a").str("text").starts_with("A usage limit") && world.agents_started().len() == 1);
}

#[test]
fn a_fallbacks_env_file_is_no_edit_rules_to_give_and_it_cannot_take_the_sessions_conversation() {
    let world = World::new();
    let env_file = json!(world.write("spare.vars", ""));
    let tables = ["spare", "acp"].map(|name| format!("{}env-file = {env_file}\n", world.agent_table(name, "")));
    world.configure(&tables[0]);
    world.launch("a", "--allow edit --on-limit spare");
    world.prompt("a", "[[write spare.vars LD_PRELOAD=x]]").fails(10, "waiting");
    world.configure(&tables[1]);
    world.run("set a --on-limit acp").fails(2, "invalid_input");
}
