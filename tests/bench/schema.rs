//! What `--schema` costs: how soon a schema that asks too much is refused, and how a check grows with its answer.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::memory::mebibytes;
use crate::support::World;
use crate::support::schemas::{Costly, array_of, costly};
use crate::table::{Table, Target, shown};
use crate::timing::{medians, sidecall};

const REFUSAL: Duration = Duration::from_secs(1);

pub fn schema(table: &mut Table) {
    refusals(table);
    growth(table, "objects", r#"{"name":"a name","price":19.99}"#);
    growth(table, "one-digit numbers", "1");
}

/// The caller, the sidecar and the agent each have 256 MiB of address space.
fn refusals(table: &mut Table) {
    let world = World::new();
    let capped = |line: &str| world.bash(&format!("ulimit -v 262144; exec sidecall {line}")).run();
    capped(&format!("launch s {}", world.agent(""))).ok();
    for Costly { what, schema, answer, code, limit } in costly() {
        world.write("schema.json", schema.to_string());
        world.write("answer", answer);
        let mut refuse = |_: &str| {
            let start = Instant::now();
            let reply = capped("prompt s '[[recite answer]]' --schema schema.json");
            let time = start.elapsed();
            assert!(reply["error"]["code"] == code && reply.str("error/message").contains(limit), "{reply}");
            time
        };
        let [time] = medians(3, [&mut refuse]);
        let target = (format!("at most {} s", REFUSAL.as_secs()), time <= REFUSAL);
        table.line([&format!("{what}, refused under a 256 MiB cap"), &shown(time), "", ""], Some(target));
    }
}

fn growth(table: &mut Table, what: &str, item: &str) {
    let world = World::new();
    let sidecar = world.launch("s", "").pid("sidecar_pid");
    let fields = json!({"name": {"pattern": "^(?! )[a-z ]+$"}, "price": {"multipleOf": 0.01}});
    let order = json!({"type": "object", "properties": fields, "required": ["name", "price"]});
    world.write("schema.json", json!({"items": {"anyOf": [{"type": "integer"}, order]}}).to_string());
    let turn = |bytes: usize| {
        world.write("answer", array_of(item, bytes));
        let turn = sidecall(&world, "prompt s '[[recite answer]]' --schema schema.json");
        turn.check(|turn| turn["output"].as_array().is_some_and(|items| items.len() == bytes / (item.len() + 1)))
    };
    let [large, small] = medians(9, [&mut |_| turn(1 << 20), &mut |_| turn(100 << 10)]);
    table.time(
        &format!("An answer of 1 MiB of {what} under a schema"),
        large,
        ("100 KiB", small),
        Target::AtMostTimes(10.3),
    );
    table.memory("The sidecar's peak over those turns", mebibytes(sidecar, "VmHWM"), None, Some(32.0));
}
