//! Approvals, policy, questions and plans.

use serde_json::json;

use crate::rig::{Rig, mentions};
use crate::support::{SIDECALL, await_some, quote};

pub fn an_allowed_command_runs_and_a_denied_one_does_not(rig: &Rig) {
    rig.start("");
    let asked = rig.send("[[run touch allowed]] [[say done]]").fails(10, "waiting");
    let asked = asked.has(json!({"status": "waiting", "requests": [{"type": "approval", "kind": "shell", "turn": 1}]}));
    assert!(asked.str("requests/0/preview").contains("touch allowed"), "{asked}");
    assert!(!rig.path("allowed").exists());
    rig.ok(format!("approve s {}", asked.request())).has(json!({"turn": 1, "text": "done", "denied": []}));
    assert!(rig.path("allowed").exists());

    // It asks again after a resume, and about the very command that was allowed once.
    rig.sleep();
    std::fs::remove_file(rig.path("allowed")).unwrap();
    let asked = rig.send("[[run touch allowed]] [[say went on]]").fails(10, "waiting");
    let denied = json!({"turn": 2, "status": "completed", "text": "went on", "denied": [{"id": asked.request()}]});
    rig.ok(format!("approve s {} --deny --reason 'not today'", asked.request())).has(denied);
    assert!(!rig.path("allowed").exists());
}

pub fn an_edit_is_shown_before_it_is_made(rig: &Rig) {
    rig.start(rig.vendor.asks_about_edits());
    let file = rig.path("note.txt");
    let asked = rig.send(format!("[[write {} first]]", file.display())).fails(10, "waiting");
    let asked = asked.has(json!({"requests": [{"kind": "edit", "truncated": false}]}));
    let preview = asked.str("requests/0/preview");
    assert!(preview.contains("note.txt") && preview.lines().any(|line| line == "+first"), "{preview}");
    assert!(!file.exists());
    rig.ok(format!("approve s {}", asked.request()));
    assert_eq!(rig.read(&file).unwrap().trim_end(), "first");

    let long = rig.send(format!("[[write {} {}]] [[say done]]", rig.path("long.txt").display(), "word ".repeat(1000)));
    let long = long.fails(10, "waiting").has(json!({"requests": [{"truncated": true}]}));
    rig.run(format!("approve s {}", long.request())).fails(4, "preview_truncated");
    let whole = rig.ok(format!("inspect s request {}", long.request()));
    rig.ok(format!("approve s {}", whole.str("request/digest")));
    assert_eq!(rig.read("long.txt").unwrap().matches("word").count(), 1000);
}

pub fn policy_decides_what_it_can(rig: &Rig) {
    rig.start("--allow 'shell:touch *' --allow edit");
    rig.send("[[run touch plain]]").ok();
    rig.send(format!("[[write {} text]]", rig.path("inside.txt").display())).ok();
    assert!(rig.path("plain").exists() && rig.path("inside.txt").exists());

    rig.send("[[run touch one 2>&1 | touch two >/dev/null && touch three]]").ok();
    assert!(["one", "two", "three"].iter().all(|name| rig.path(name).exists()));

    for (command, shown) in [("touch a; mv a b", "touch a; mv a b"), ("API_TOKEN=$(rm plain) make", "$(rm plain)")] {
        let asked = rig.send(format!("[[run {command}]]")).fails(10, "waiting");
        assert!(asked.str("requests/0/preview").contains(shown), "{asked}");
        rig.ok(format!("approve s {} --deny", asked.request()));
    }

    let script = "'[[run touch a]] [[run touch b]] [[say done]]'";
    let turn = rig.run(format!("prompt s --allow none --on-approval deny --fail-on-denied {script}"));
    turn.fails(1, "denied").has(json!({"text": "done", "denied": [{"by": "policy"}, {"by": "policy"}]}));
    assert!(rig.path("plain").exists() && !rig.path("a").exists() && !rig.path("b").exists());
}

pub fn always_adds_a_rule_that_fits_the_next_time(rig: &Rig) {
    rig.start(rig.vendor.asks_about_edits());
    let file = rig.path("[id].txt");
    let cases = [
        ("[[run touch 'a*' 2>&1 && touch b]]".to_owned(), "b", json!(["shell:touch 'a[*-*]'", "shell:touch b"])),
        (format!("[[write {} text]]", file.display()), "[id].txt", json!(["edit:[[-[]id].txt"])),
    ];
    for (script, made, rules) in &cases {
        let asked = rig.send(script).fails(10, "waiting");
        rig.ok(format!("approve s {} --always", asked.request())).has(json!({"added_rules": rules}));
        std::fs::remove_file(rig.path(made)).unwrap();
    }
    rig.sleep();
    for (script, made, _) in &cases {
        rig.send(script).ok();
        assert!(rig.path(made).exists());
    }
    rig.send("[[run touch 'another']]").fails(10, "waiting");
}

pub fn an_agent_knows_its_session_and_cannot_wait_for_itself(rig: &Rig) {
    rig.start("");
    let call = |verb: &str, rest: &str| {
        let program = format!("SIDECALL_HOME={} {}", quote(rig.state()), quote(SIDECALL));
        let asked = rig.send(format!("[[run {program} {verb} \"$SIDECALL_SESSION\" {rest} > said]]"));
        rig.ok(format!("approve s {}", asked.fails(10, "waiting").request()));
        rig.read("said").unwrap()
    };
    // A shell that the agent kept from the first turn must not pass for one in the background.
    for said in [call("wait", ""), call("prompt", "more --no-stdin")] {
        assert!(said.contains("self_control"), "{said}");
    }
    if rig.can("steer") {
        let said = call("steer", "left --no-stdin");
        assert!(said.contains(r#""delivery":"joined""#), "{said}");
    }
}

pub fn a_request_notifies_and_expires(rig: &Rig) {
    rig.start("--request-ttl 1s --notify 'sh -c \"cat >> notified\"'");
    rig.ok("prompt s --no-wait '[[run touch late]] [[say went on]]'");
    rig.await_event("the turn to end", |event| event["type"] == "ended");
    let turn = rig.ok("wait s").has(json!({"text": "went on", "denied": [{"by": "expiry"}]}));
    rig.run(format!("approve s {}", turn.str("denied/0/id"))).fails(4, "request_expired");
    assert!(!rig.path("late").exists());
    let notified = await_some("two notifications", || rig.read("notified").filter(|text| text.lines().count() == 2));
    assert!(notified.contains("\"waiting\"") && notified.contains("\"completed\""), "{notified}");
}

pub fn an_agent_cannot_decide_for_itself(rig: &Rig) {
    rig.start("");
    let command = format!("SIDECALL_HOME={} {} set s --on-approval allow > said", quote(rig.state()), quote(SIDECALL));
    let asked = rig.send(format!("[[run {command}]]")).fails(10, "waiting");
    rig.ok(format!("approve s {}", asked.request()));
    assert!(rig.read("said").unwrap().contains("self_control"), "{:?}", rig.read("said"));
    rig.send("[[run touch unasked]]").fails(10, "waiting");
}

pub fn questions_are_answered_or_dismissed(rig: &Rig) {
    rig.start("--on-approval allow");
    if !rig.can("questions") {
        rig.send("[[ask]]").ok().has(json!({"requests": []}));
        return;
    }
    let asked = rig.send("[[ask 2]]").fails(10, "waiting").has(json!({"requests": [{"type": "question"}]}));
    let [color, toppings] = asked.list("requests/0/questions") else { panic!("{asked}") };
    assert!(mentions(&color["question"], "Which color?"), "{asked}");
    assert_eq!((&color["options"], &color["multiple"]), (&json!(["Red", "Blue"]), &json!(false)));
    let chosen: &[&str] = if toppings["multiple"] == true { &["Cheese", "Basil"] } else { &["Basil"] };
    let second = if let [only] = chosen { only.to_string() } else { json!(chosen).to_string() };
    let turn = rig.ok(format!("answer s {} Blue {}", asked.request(), quote(second)));
    assert!(chosen.iter().chain(&["Blue"]).all(|choice| turn.str("text").contains(choice)), "{turn}");

    let asked = rig.send("[[ask]]").fails(10, "waiting");
    let own_words = rig.run(format!("answer s {} Mauve", asked.request()));
    if asked["requests"][0]["questions"][0]["free_text"] == true {
        assert!(own_words.ok().str("text").contains("Mauve"));
    } else {
        assert_eq!(own_words.code, 2, "{own_words}");
        rig.ok(format!("answer s {} Red", asked.request()));
    }

    let asked = rig.send("[[ask]] [[say went on]]").fails(10, "waiting");
    rig.ok(format!("answer s {} --dismiss", asked.request())).has(json!({"text": "went on", "denied": []}));
}

pub fn leaving_plan_mode_takes_an_approval(rig: &Rig) {
    let line = format!("launch s {} --mode plan --on-approval allow", rig.provider());
    if !rig.claims("plan", &line) {
        return;
    }
    rig.ok(line);
    rig.send("[[say planning]]").ok();
    rig.sleep();
    let script = rig.vendor.proposes_plan("Paint it blue");
    let asked = rig.send(&script).fails(10, "waiting").has(json!({"requests": [{"kind": "plan"}]}));
    assert!(asked.str("requests/0/preview").contains("Paint it blue"), "{asked}");
    rig.ok(format!("approve s {} --deny", asked.request()));
    rig.ok("status s").has(json!({"settings": {"mode": "plan"}}));

    let asked = rig.send(&script).fails(10, "waiting");
    rig.ok(format!("approve s {}", asked.request()));
    rig.ok("set s --on-approval ask").has(json!({"settings": {"mode": "ask"}}));
    rig.send("[[run touch painted]]").fails(10, "waiting").has(json!({"requests": [{"kind": "shell"}]}));
}

pub fn plan_mode_changes_nothing(rig: &Rig) {
    let line = format!("launch s {} --mode plan --on-approval deny", rig.provider());
    if !rig.claims("plan", &line) {
        return;
    }
    rig.ok(line);
    let script = format!("[[write {} text]] [[run touch made]] [[say planned]]", rig.path("written").display());
    assert!(rig.answer(script).ends_with("planned"));
    assert!(!rig.path("written").exists() && !rig.path("made").exists());
    rig.ok("set s --mode ask --on-approval allow");
    rig.send("[[run touch made]] [[say done]]").ok().has(json!({"text": "done"}));
    assert!(rig.path("made").exists());
}
