//! `--budget`: stopping an agent in the middle of its work, by what it reports of each call.

use serde_json::json;

use crate::rig::{LINGER, Rig};
use crate::vendors::{claude::Claude, codex::Codex};

pub fn a_budget_in_tokens_stops_the_work(rig: &Rig) {
    rig.start("--on-approval allow --budget 12k-tokens");
    rig.send("[[say cheap]]").ok();
    // The third call passes the budget, and the model never answers a fourth.
    let task = "[[tokens 5000]] [[run touch one]] [[run touch two]] [[run touch three]] [[hang]]";
    rig.send(task).fails(1, "over_budget").has(json!({"delivery": "accepted"}));
    assert!(rig.path("two").exists());
    rig.sleep();
    rig.ok("status s").has(json!({"spent": {"tokens": 110 + 3 * 5010}}));
    rig.send("[[say unsent]]").fails(1, "over_budget").has(json!({"delivery": "not_dispatched"}));

    rig.ok("set s --budget 20k-tokens");
    rig.remembers("s", &["cheap"], &["unsent"]);
    rig.ok("status s").has(json!({"spent": {"tokens": 2 * 110 + 3 * 5010}}));
}

pub fn a_failed_turn_counts_too(rig: &Rig) {
    rig.start("--on-approval allow --budget 1M-tokens");
    rig.send("[[run touch one]] [[run touch two]] [[fail 400]]").fails(1, "agent_error");
    rig.ok("status s").has(json!({"spent": {"tokens": 220}}));
}

pub fn a_budget_is_kept_or_unsupported(rig: &Rig) {
    if !rig.can("usage") {
        rig.run(format!("launch s hello {} --budget 12k-tokens", rig.provider())).fails(5, "unsupported");
    } else if rig.vendor.counts_each_call() {
        a_budget_in_tokens_stops_the_work(rig);
    } else {
        rig.start("--budget 12k-tokens");
        rig.send("[[tokens 15000]] [[say dear]]");
        rig.send("[[say unsent]]").fails(1, "over_budget").has(json!({"delivery": "not_dispatched"}));
    }
}

#[test]
fn a_budget_in_usd_stops_claude_during_a_tool() {
    let rig = Rig::new(&Claude);
    rig.start("--on-approval allow --model claude-sonnet-4-6 --budget 0.2usd");
    // At 3 USD a million, this call costs 30 cents.
    rig.send(format!("[[tokens 100000]] [[run {LINGER}]] [[say unreached]]")).fails(1, "over_budget");
    assert!(!rig.tool_runs());
    assert_eq!(rig.requests().len(), 1);
    let status = rig.ok("status s");
    assert!(status["spent"]["usd"].as_f64().is_some_and(|cost| (0.29..0.31).contains(&cost)), "{status}");
}

#[test]
fn a_budget_in_usd_is_refused_for_codex() {
    let rig = Rig::new(&Codex);
    for agents in ["--provider codex", "--provider claude --on-limit codex"] {
        let refused = rig.run(format!("launch s hello {agents} --budget 5usd")).fails(5, "unsupported");
        assert!(refused.str("error/message").contains("codex"), "{refused}");
    }
    rig.ok("list").has(json!({"sessions": []}));
    assert!(rig.requests().is_empty());
}
