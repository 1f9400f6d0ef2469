//! The schemas that people have, on agents that check answers themselves and on those that are only told.

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::support::schemas::{GENERATED, ORDER, array_of, generated};
use crate::support::{Call, peak_memory_mib, quote};

const ANY_OBJECT: &str = r#"{"type":"object"}"#;

fn prompt(rig: &Rig, schema: &str, answer: &str) -> Call {
    // Two closing brackets would end the directive.
    rig.call(format!("prompt s --schema {schema}")).input(format!("[[json {} ]]", answer.replace(']', "] ")))
}

pub fn what_zod_and_pydantic_write_is_answered(rig: &Rig) {
    rig.start("");
    let closed = |field: Value| {
        let schema =
            json!({"type": "object", "properties": {"a": field}, "required": ["a"], "additionalProperties": false});
        quote(json!({"name": "one", "strict": true, "schema": schema}).to_string())
    };
    let cases = GENERATED.map(|name| (generated(name), ORDER)).into_iter().chain([
        (closed(json!({"type": "number", "multipleOf": 0.01})), r#"{"a":19.99}"#),
        (closed(json!({"type": "string", "pattern": "^(?!b).$"})), r#"{"a":"a"}"#),
        (closed(json!({"type": "string", "pattern": r"\Aa\Z"})), r#"{"a":"a"}"#),
        (closed(json!({"type": "array", "prefixItems": [{"type": "number"}], "items": false})), r#"{"a":[1]}"#),
    ]);
    for (schema, answer) in cases {
        prompt(rig, &schema, answer).run().ok().has(json!({"output": answer.parse::<Value>().unwrap()}));
        // OpenAI's API refuses a request whose schema has a look-around.
        let enforced = rig.last_request()["schema"].to_string();
        assert!(!enforced.contains("(?=") && !enforced.contains("(?!"), "{enforced}");
    }
    prompt(rig, &generated("zod-2020-12"), &ORDER.replace("19.99", "19.999")).run().fails(1, "schema_mismatch");
}

pub fn numbers_and_key_order_pass_through(rig: &Rig) {
    let exact = r#"{"z":51.248178375505404,"2":1.10,"1":1e+400,"a":123456789012345678901234567890,"0":-0}"#;
    rig.start("");
    let printed = String::from_utf8(prompt(rig, &quote(ANY_OBJECT), exact).output().stdout).unwrap();
    assert!(printed.contains(&format!(r#""output":{exact}"#)), "{printed}");
}

pub fn an_answer_that_is_too_deep_costs_only_its_turn(rig: &Rig) {
    rig.start("");
    let deep = format!("{}1{}", r#"{"a":"#.repeat(127), "}".repeat(127));
    let reply = prompt(rig, &quote(ANY_OBJECT), &deep).run().fails(1, "schema_mismatch");
    assert!(reply.str("error/message").contains("100 levels") && reply.str("text").trim() == deep, "{reply}");
    prompt(rig, &quote(ANY_OBJECT), "{}").run().ok().has(json!({"context": "live"}));
}

pub fn a_large_answer_is_never_a_tree_in_the_sidecar(rig: &Rig) {
    let sidecar = rig.start("").pid("sidecar_pid");
    prompt(rig, &quote(ANY_OBJECT), "{}").run().ok();
    let before = peak_memory_mib(sidecar);
    let reply = prompt(rig, &quote(ANY_OBJECT), &format!(r#"{{"a":{}}}"#, array_of("1", 400_000))).run().ok();
    assert_eq!(reply.list("output/a").len(), 200_000);
    // One tree of it takes 20 MiB.
    let growth = peak_memory_mib(sidecar) - before;
    assert!(growth < 18, "{growth} MiB");
}
