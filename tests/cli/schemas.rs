//! `--schema` takes the schemas that people have, and `output` is the answer as the agent wrote it.

use serde_json::json;

use crate::support::schemas::{GENERATED, ORDER, generated};
use crate::support::{Reply, World, eventually, quote};
use crate::{launched, text};

const INTEGER: &str = r#"{"type": "integer"}"#;

fn answer(world: &World, schema: &str, answer: &str) -> Reply {
    world.write("answer", answer);
    world.run(format!("prompt a '[[recite answer]]' --schema {schema}"))
}

#[track_caller]
fn assert_asks_for_an_integer(world: &World, schema: &str) {
    answer(world, schema, "1").ok().has(json!({"output": 1}));
    answer(world, schema, "[]").fails(1, "schema_mismatch").has(json!({"text": "[]", "output": null}));
}

#[test]
fn what_zod_and_pydantic_write_tells_a_good_order_from_a_bad_one() {
    let world = launched("");
    for schema in GENERATED.map(generated) {
        answer(&world, &schema, ORDER).ok().has(json!({"output": ORDER.parse::<serde_json::Value>().unwrap()}));
        for (good, bad, place) in [
            ("19.99", "19.999", "/price"),
            ("19.99", "0", "/price"),
            ("Password1", "password1", "/password"),
            (r#""x"]"#, "true]", "/point/1"),
            ("cash", "card", "/pay"),
            (r#""b""#, "2", "/tree/children/0/name"),
        ] {
            let reply = answer(&world, &schema, &ORDER.replace(good, bad)).fails(1, "schema_mismatch");
            assert!(reply.str("error/message").contains(&format!("at {place},")), "{reply}");
        }
        // Pydantic 1 writes an optional string as a plain one.
        let with_null = answer(&world, &schema, &ORDER.replace(r#""none""#, "null"));
        assert_eq!(with_null["ok"], !schema.contains("pydantic-1"), "{with_null}");
    }
    // This one has the pattern of each of zod's string formats.
    let reply = answer(&world, &generated("zod-formats"), "{}").fails(1, "schema_mismatch");
    assert!(reply.str("error/message").contains("required"), "{reply}");
}

#[test]
fn a_wrapper_is_taken_off_before_the_agent_sees_it() {
    let (world, schema) = (launched(""), json!({"type": "integer"}));
    let named = json!({"name": "count", "strict": true, "schema": schema});
    for wrapper in [
        json!({"type": "json_schema", "json_schema": named}),
        json!({"format": {"type": "json_schema", "name": "count", "description": "How many", "schema": schema}}),
        json!({"type": "function", "function": {"name": "count", "parameters": schema}}),
        json!({"name": "count", "input_schema": schema}),
        named,
    ] {
        assert_asks_for_an_integer(&world, &quote(wrapper.to_string()));
    }
    assert!(world.prompts_received().iter().all(|prompt| prompt.ends_with(&format!("\n{schema}"))));
    assert_asks_for_an_integer(&world, &quote(json!({"type": "integer", "schema": {}}).to_string()));
}

#[test]
fn a_schema_that_checks_nothing_is_warned_of() {
    let world = launched("");
    let reply = answer(&world, &quote(r#"{"verdict": "string"}"#), "1").ok();
    assert!(reply.str("warnings/0").contains("any JSON fits"), "{reply}");
    assert!(answer(&world, "{}", "1").ok().get("warnings").is_none());
}

#[test]
fn json_stands_for_a_file_unless_a_file_has_that_name() {
    let world = launched("");
    assert_asks_for_an_integer(&world, &quote(format!("\n {INTEGER}\n")));
    world.write("{a}.json", INTEGER);
    assert_asks_for_an_integer(&world, "{a}.json");
    let broken = answer(&world, &quote(r#"{"type": }"#), "1").fails(2, "invalid_input");
    assert!(broken.str("error/message").contains("not JSON: expected value at line 1 column 10"), "{broken}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = launched("");
    let saved = "\u{feff}{ \r\n\t\"$id\": \"review.json\", \r\n\t\"type\": \"integer\"\t\r\n} \r\n\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(bytes).collect();
    for bytes in [saved.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        world.write("schema.json", bytes);
        assert_asks_for_an_integer(&world, "schema.json");
    }
}

#[test]
fn numbers_key_order_and_text_pass_through_by_every_way_out() {
    let exact =
        r#"{"z":51.248178375505404,"2":1.10,"1":1e400,"a":123456789012345678901234567890,"0":-0,"é":"\u00e9 🦀"}"#;
    let schema = r#"{"type":"object","maximum":123456789012345678901234567890.10,"$comment":"é"}"#;
    let world = launched("--notify 'sh -c \"cat >new && mv new notified\"'");
    world.write("answer", exact.replace(',', ",\n  "));
    let prompt = format!("prompt a '[[recite answer]]' --key k --schema {}", quote(schema));
    let assert_exact = |line: &str| {
        let stdout = world.call(line).output().stdout;
        assert!(text(&stdout).contains(&format!(r#""output":{exact}"#)), "{line}: {}", text(&stdout));
    };
    assert_exact(&format!("{prompt} --stream"));
    eventually("the notification", || world.read("notified").is_some());
    assert!(world.read("notified").unwrap().contains(exact));
    assert!(world.prompts_received()[0].ends_with(schema));
    for step in ["status a", "close a --keep", "resume a"] {
        world.ok(step);
        [&prompt, "wait a", "wait --all a", "events a"].into_iter().for_each(assert_exact);
    }
    let steps = world.call("log a --format json").lines();
    assert!(steps.iter().any(|step| step["type"] == "answer" && step["text"] == world.read("answer").unwrap()));
}

#[test]
fn a_check_runs_only_on_an_answer_that_fits() {
    let world = launched("");
    let flags = format!("{} --check 'touch checked'", quote(INTEGER));
    answer(&world, &flags, "[]").fails(1, "schema_mismatch");
    assert_eq!(world.read("checked"), None);
    answer(&world, &flags, "1").ok().has(json!({"output": 1, "attempts": [{"check": {"ok": true}}]}));
}
