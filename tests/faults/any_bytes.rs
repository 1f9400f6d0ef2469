//! No bytes from an agent, the socket or the disk make us panic, hang or lose the session. The cases are seeded.

use std::fs;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use sidecall::testing::{Batch, Home, Record, State, Writer};

use crate::session::{launched, sidecar, stored};
use crate::support::{DEADLINE, World, json_lines};

/// Each case changes a live session, so a failing one is reported as it is and not shrunk.
fn for_any<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{:.4000}", failure.to_string()));
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let below: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(place, item)| (place.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let deeper = |(step, value): (String, &Value)| {
        let at = format!("{at}/{step}");
        pointers(value, &at).into_iter().chain([at])
    };
    below.into_iter().flat_map(deeper).collect()
}

/// One of `samples` with one value replaced by an awkward one, which gets further into a parser than noise does.
fn bent(samples: Vec<Value>) -> impl Strategy<Value = Value> {
    let awkward =
        json!([null, true, 0, -1, 1e308, u32::MAX, u64::MAX, "", "é".repeat(40), "\u{0}", "../x", [], [[]], {}]);
    (select(samples), any::<Index>(), select(awkward.as_array().unwrap().clone())).prop_map(|(mut sample, at, new)| {
        let pointer = at.get(&pointers(&sample, "")).clone();
        *sample.pointer_mut(&pointer).unwrap() = new;
        sample
    })
}

/// A line: a bent sample, one with a stretch of its bytes replaced, or noise.
fn line(samples: Vec<Value>) -> impl Strategy<Value = Vec<u8>> {
    let noise = || prop::collection::vec(any::<u8>(), 0..24);
    let spliced = (select(samples.clone()), any::<Index>(), noise()).prop_map(|(sample, at, noise)| {
        let mut bytes = sample.to_string().into_bytes();
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + noise.len() / 2), noise);
        bytes
    });
    let lines = prop_oneof![6 => bent(samples).prop_map(|it| it.to_string().into_bytes()), 2 => spliced, 1 => noise()];
    lines.prop_map(|line| [line, vec![b'\n']].concat())
}

#[test]
fn no_bytes_from_an_agent_end_the_sidecar() {
    let world = launched("--on-approval allow");
    let (before, session) = (sidecar(&world), world.ok("status a")["native_id"].clone());
    let tool = json!({
        "sessionUpdate": "tool_call", "toolCallId": "t", "title": "Edit", "kind": "edit", "status": "completed",
        "rawInput": {"command": "ls", "cwd": "/"}, "locations": [{"path": "/a"}],
        "content": [{"type": "diff", "path": "/a", "oldText": "a\n", "newText": "b\n"}],
    });
    let updates = [
        tool.clone(),
        json!({"sessionUpdate": "agent_message_chunk", "messageId": "m", "content": {"type": "text", "text": "é"}}),
        json!({"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": {"amount": 0.5, "currency": "USD"}}),
        json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "a", "description": "b"}]}),
    ];
    let updates = updates.map(|it| json!({"method": "session/update", "params": {"sessionId": session, "update": it}}));
    let ask = json!({"sessionId": session, "toolCall": tool, "options": [{"optionId": "y", "kind": "allow_once"}]});
    let others = [
        json!({"id": "r", "method": "session/request_permission", "params": ask}),
        json!({"id": "r", "method": "fs/read_text_file", "params": {"path": "/a"}}),
        json!({"id": 1, "result": {"stopReason": "end_turn", "usage": {"inputTokens": 1, "outputTokens": 1}}}),
        json!({"id": 2, "error": {"code": -32000, "message": "no", "data": {"http_status": 429}}}),
    ];
    for_any(60, prop::collection::vec(line([updates, others].concat()), 30), |lines| {
        world.write("lines", lines.concat());
        if world.prompt("a", "[[replay lines]]").code == 10 {
            world.ok("cancel a");
        }
        assert_eq!(sidecar(&world), before);
    });
    assert!(world.events("a").iter().all(|event| event["type"] != "damaged"));
    world.prompt("a", "still here").ok();
}

#[test]
fn no_bytes_from_a_caller_end_the_sidecar() {
    let world = launched("");
    world.prompt("a", "one").ok();
    let before = sidecar(&world);
    let prompt = json!({"text": "hi", "turn_limit": "1h", "images": [{"media_type": "image/png", "data": ""}]});
    let ops = [
        json!({"op": "prompt", "prompt": prompt, "until": "saved", "key": "k", "stream": true}),
        json!({"op": "wait", "turn": 1, "stream": true}),
        json!({"op": "decide", "request": "0123456789ab", "choice": {"answers": ["a"]}, "wait": false}),
        json!({"op": "cancel", "target": {"turn": 1}, "grace": "1s"}),
        json!({"op": "rewind", "turn": 1, "files": true, "conversation": true, "dry_run": false}),
        json!({"op": "inspect", "subject": {"request": "0123456789ab"}}),
        json!({"op": "steer", "text": "hi"}),
        json!({"op": "mcp", "action": "enable", "server": "s"}),
        json!({"op": "set", "change": {"request_ttl": "1h", "allow": ["shell:a*"]}}),
    ];
    let calls = (0..20).flat_map(|id| ops.iter().map(move |op| (id, op.clone()))).map(|(id, mut call)| {
        (call["v"], call["id"], call["timeout"]) = (1.into(), format!("{}{id}", call["op"]).into(), "1s".into());
        call
    });
    for_any(1500, line(calls.collect()), |line| {
        let mut socket = UnixStream::connect(stored(&world, "socket")).unwrap();
        socket.set_read_timeout(Some(DEADLINE)).and_then(|()| socket.write_all(&line)).unwrap();
        let mut frames = String::new();
        socket.read_to_string(&mut frames).unwrap();
        let last: Value = serde_json::from_str(frames.lines().last().unwrap()).unwrap();
        assert!(last["reply"].is_object(), "{frames}");
    });
    assert_eq!(sidecar(&world), before);
    world.prompt("a", "still here").ok();
}

#[test]
fn no_bytes_from_a_sidecar_keep_a_caller_from_its_one_reply() {
    let world = launched("");
    let mut turn = world.prompt("a", "one").ok().json;
    turn.as_object_mut().unwrap().remove("ok");
    world.ok("close a --keep");
    let id = json_lines(&stored(&world, "journal.jsonl"))[0]["id"].clone();
    let greeting = json!({"v": 1, "release": "0", "session_id": id, "pid": 1});
    let error = json!({"code": "lost", "message": "m", "hint": "NAME", "retry_at": "2026-01-01T00:00:00Z"});
    let reply = json!({"id": "", "reply": {"fields": turn, "error": error, "warnings": ["w"]}});
    let greeting = prop_oneof![4 => Just(format!("{greeting}\n").into_bytes()), 1 => line(vec![greeting])];
    for_any(60, (greeting, line(vec![reply])), |(greeting, reply)| {
        let listener = UnixListener::bind(stored(&world, "socket")).unwrap();
        let caller = world.call("wait a:1").spawn();
        let (mut socket, _) = listener.accept().unwrap();
        fs::remove_file(stored(&world, "socket")).unwrap();
        let _ = socket.write_all(&[greeting, reply].concat()).and_then(|()| socket.shutdown(Shutdown::Write));
        let output = caller.output();
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(printed["ok"] == output.status.success() && output.stderr.is_empty(), "{output:?}");
    });
}

/// Session `a` is asleep, with records of many types and a turn still queued.
fn eventful() -> World {
    let world = launched("--on-approval allow");
    world.ok("prompt a '[[say one]] [[run true]] [[usage 1 2]] [[cost 0.5]]' --key k");
    world.prompt("a", "[[ask]]").fails(10, "waiting");
    world.ok("prompt a queued --no-wait");
    world.ok("close a --keep --force --key c");
    world
}

/// `reply` fails the test unless the command ends with one well-formed object.
fn use_session(world: &World) {
    let outputs = ["events a", "events a --turn 1"].map(|line| world.call(line).output());
    assert!(outputs.iter().all(|output| output.stderr.is_empty()), "{outputs:?}");
    for line in ["status a", "inspect a history", "prompt a next --key k2 --timeout 20", "close a --force --keep"] {
        let reply = world.run(line);
        assert!(!matches!(reply["error"]["code"].as_str(), Some("sidecar_failed" | "internal" | "timeout")), "{reply}");
    }
}

#[test]
fn no_bytes_on_the_disk_make_a_command_panic() {
    let world = eventful();
    let files = ["journal.jsonl", "snapshot.json", "index"].map(|name| stored(&world, name));
    let saved = files.clone().map(|file| fs::read(file).unwrap());
    let noise = prop::collection::vec(any::<u8>(), 0..200);
    for_any(30, (0..files.len(), any::<Index>(), 0..2000usize, noise), |(damaged, at, cut, noise)| {
        let mut contents = saved.clone();
        let bytes = &mut contents[damaged];
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + cut), noise);
        files.iter().zip(contents).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
        use_session(&world);
    });
}

/// Checksums stop noise, so these records are sealed like true ones, as a faulty release might write them.
#[test]
fn no_record_that_passes_its_checksum_makes_a_command_panic() {
    let world = eventful();
    let journal = stored(&world, "journal.jsonl");
    let (saved, mut samples) = (fs::read(&journal).unwrap(), json_lines(&journal));
    let last = samples.len() as u64;
    // Queued again, this prompt would rightly hold up the queue with its question.
    samples.retain(|sample| sample["prompt"]["text"] != "[[ask]]");
    let record = bent(samples).prop_filter_map("no record", |sample| serde_json::from_value::<Record>(sample).ok());
    let dir = Home::at(world.state()).session(&"a".parse().unwrap());
    for_any(30, prop::collection::vec(record, 12), |records| {
        fs::write(&journal, &saved).unwrap();
        let life = dir.lock_life(None).unwrap().unwrap();
        let (mut writer, _) = Writer::open::<State>(&dir, &life).unwrap();
        for (record, seq) in records.into_iter().zip(last + 1..) {
            writer.append(&Record { seq, turn: record.turn.map(|turn| turn.min(seq)), ..record });
        }
        writer.sync(Batch::Ordinary).unwrap();
        drop(life);
        use_session(&world);
    });
}
