//! `--budget` and `--turn-budget`.

use serde_json::json;

use crate::support::{World, kill};
use crate::{assert_refused, launched};

#[track_caller]
fn assert_unsent(world: &World, flags: &str, (exit, code): (i32, &str)) {
    world.run(format!("prompt a unsent {flags}")).fails(exit, code).has(json!({"delivery": "not_dispatched"}));
    assert!(!world.prompts_received().iter().any(|prompt| prompt.ends_with("unsent")));
}

#[test]
fn a_turn_is_stopped_past_the_budget_and_no_more_is_sent_until_it_is_raised() {
    let world = launched("");
    world.prompt("a", "[[spend 0.75]]").ok();
    world.ok("prompt a '[[gate gate]] [[say half]] [[spend 0.5]] [[hang]]' --budget 1usd --no-wait");
    world.ok("prompt a unsent --no-wait");
    world.write("gate", "");
    world.run("wait a:2").fails(1, "over_budget").has(json!({"status": "failed", "text": "half"}));
    let unsent = world.run("wait a:3").fails(1, "over_budget");
    assert!(
        unsent.has(json!({"delivery": "not_dispatched", "attempts": []})).str("error/hint").contains("send it again")
    );
    world.ok("close a --keep");
    assert_unsent(&world, "", (1, "over_budget"));
    world.ok("status a").has(json!({"spent": {"usd": 1.25}}));
    world.ok("prompt a '[[spend 0.5]]' --budget 2usd");
    world.ok("prompt a '[[spend 9]]' --budget none");
    world.ok("status a").has(json!({"spent": {"usd": 10.75}}));
}

#[test]
fn tokens_are_output_and_input_that_was_not_cached() {
    let world = launched("--budget 1k-tokens");
    let usage = json!({"inputTokens": 100, "cachedReadTokens": 5000, "outputTokens": 20, "totalTokens": 5120});
    world.prompt("a", format!("[[result {}]]", json!({"stopReason": "end_turn", "usage": usage}))).ok();
    world.ok("status a").has(json!({"spent": {"tokens": 120}}));
    world.prompt("a", "[[usage 800 81]] [[say all]]").fails(1, "over_budget").has(json!({"text": "all"}));
    assert_unsent(&world, "", (1, "over_budget"));
}

#[test]
fn a_turn_budget_covers_all_attempts_of_one_turn() {
    let world = World::new();
    world.ok(format!("launch a {}", world.agent("--script '[[usage 30 10]]'")));
    let turn = world.run("prompt a task --check false --tries 9 --turn-budget 100-tokens").fails(1, "over_budget");
    turn.has(json!({"usage": {"input_tokens": 90}, "attempts": [{}, {}, {"check": null}]}));
    world.ok("prompt a next --turn-budget 40-tokens");
    world.ok("status a").has(json!({"spent": {"tokens": 160}}));
    assert_eq!(world.prompts_received().len(), 4);
}

#[test]
fn spending_survives_a_crash_a_fallback_and_a_change_of_provider() {
    let world = World::new();
    world.configure(world.agent_table("spare", "--script '[[spend 2]]'"));
    world.launch("a", "'[[spend 1]] [[hang]]' --budget 7usd --on-limit spare --no-wait");
    kill(world.await_status("a", "the spending", |status| status["spent"]["usd"] == 1.0).pid("sidecar_pid"));
    world.run("wait a").fails(6, "lost");
    world.prompt("a", "[[spend 1]] [[fail 429]]").ok().has(json!({"provider": "spare"}));
    world.ok("status a").has(json!({"spent": {"usd": 4.0}}));
    world.ok("prompt a more --provider spare --context handoff --on-limit fail");
    world.prompt("a", "more").fails(1, "over_budget");
    world.ok("status a").has(json!({"spent": {"usd": 8.0}}));
}

#[test]
fn an_agent_that_does_not_report_the_unit_is_unsupported() {
    let world = World::new();
    for flags in ["--budget 1usd", "--turn-budget 1k-tokens"] {
        assert_refused(&world, world.run(format!("launch a task --provider demo {flags}")), (5, "unsupported"), "demo");
    }
    world.launch("a", "--budget 1usd");
    world.prompt("a", "[[usage 1 1]]").fails(5, "unsupported").has(json!({"delivery": "accepted"}));
    assert_unsent(&world, "", (5, "unsupported"));
    world.ok("prompt a '[[usage 1 1]]' --budget 1k-tokens");
}

#[test]
fn a_malformed_amount_is_refused_by_name() {
    let world = World::new();
    for flag in ["--budget", "--turn-budget"] {
        for amount in
            ["", "5", "$5", "usd", "-1usd", "1e999usd", "NaNusd", "2Mtokens!", "5eur", "99999999999999M-tokens"]
        {
            let reply = world.call(format!("launch a task {}", world.agent(""))).arg(format!("{flag}={amount}")).run();
            assert_refused(&world, reply, (2, "usage"), flag);
        }
    }
    for line in ["budget = 5", "turn-budget = ''", "tries = 0", "on-limit = 'wait,wait'", "worktree = []", "check = 3"]
    {
        world.configure(format!("[defaults]\n{line}\n"));
        assert_refused(&world, world.run(format!("launch a {}", world.agent(""))), (2, "invalid_input"), "line 2");
    }
}

#[test]
fn the_config_sets_both_budgets_and_flags_win() {
    let world = World::new();
    let tables = world.agent_table("plain", "") + &world.agent_table("own", "");
    let budgets = |total, turn| format!("budget = '{total}'\nturn-budget = '{turn}'\n");
    world.configure(format!("[defaults]\n{}{tables}{}", budgets("9usd", "1usd"), budgets("none", "3usd")));
    let spend = |line: &str, usd: u8| world.call(line).arg(format!("[[spend {usd}]]")).run();
    spend("launch a --provider plain", 2).fails(1, "over_budget");
    spend("prompt a --turn-budget 2usd", 2).ok();
    spend("prompt a --turn-budget none", 2).ok();
    assert!(spend("prompt a --turn-budget none", 4).fails(1, "over_budget").str("error/message").contains("9usd"));
    spend("launch b --provider own", 2).ok();
    spend("prompt b", 4).fails(1, "over_budget");
    spend("prompt b --turn-budget none", 50).ok();
    spend("run --provider own --budget 1usd", 2).fails(1, "over_budget");
}
