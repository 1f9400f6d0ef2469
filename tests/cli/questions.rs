//! `answer`.

use serde_json::{Value, json};

use crate::launched;

#[test]
fn each_question_takes_one_of_the_answers_offered() {
    let world = launched("--on-approval allow");
    let asked = world.prompt("a", "[[ask 2]]").fails(10, "waiting").has(
        json!({"requests": [{"type": "question", "questions": [
            {"topic": "Color", "options": ["Red", "Blue"], "multiple": false, "free_text": false},
            {"topic": "Toppings", "multiple": true},
        ]}]}),
    );
    let answer = format!("answer a {}", asked.request());
    assert!(asked.str("error/hint").contains(&answer), "{asked}");
    for wrong in ["Blue", "Green Cheese", "Blue Cheese Olives", r#"'["Red","Blue"]' Cheese"#] {
        world.run(format!("{answer} {wrong}")).fails(2, "invalid_input");
    }
    assert_eq!(world.run(format!("approve a {}", asked.request())).code, 2);

    let done = world.ok(format!(r#"{answer} Blue '["Cheese","Basil"]'"#));
    let given: Value = serde_json::from_str(done.str("text")).unwrap();
    assert_eq!(given.as_object().unwrap().values().collect::<Vec<_>>(), [&json!("Blue"), &json!(["Cheese", "Basil"])]);
}

#[test]
fn a_question_can_be_dismissed_or_expire() {
    let world = launched("");
    let asked = world.prompt("a", "[[ask]]");
    world.ok(format!("answer a {} --dismiss", asked.request())).has(json!({"text": "dismissed"}));

    let asked = world.run("prompt a [[ask]] --request-ttl 0.3");
    world.await_state("a", "idle");
    world.ok("wait a").has(json!({"text": "dismissed"}));
    world.run(format!("answer a {} Red", asked.request())).fails(4, "request_expired");
}
