//! A call past a limit is refused with the limit's name, whoever sends it, and changes nothing.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::session::{launched, sidecar, stored};
use crate::support::{World, peak_memory_mib};

#[track_caller]
fn assert_refused(world: &World, call: &str, limit: &str) {
    let mut socket = BufReader::new(UnixStream::connect(stored(world, "socket")).unwrap());
    socket.skip_until(b'\n').unwrap();
    socket.get_mut().write_all(format!("{call}\n").as_bytes()).unwrap();
    let frame: Value = serde_json::from_str(&socket.lines().next().unwrap().unwrap()).unwrap();
    let error = &frame["reply"]["error"];
    assert!(error["code"] == "too_large" && error["message"].as_str().unwrap().contains(limit), "{limit}: {error}");
}

#[test]
fn the_sidecar_holds_any_caller_to_the_limits() {
    let world = launched("");
    let before = world.events("a");
    let text = |bytes: usize| "x".repeat(bytes + 1);
    let image = |bytes: usize| json!({"media_type": "image/png", "data": text(bytes)});
    for (mut call, limit) in [
        (json!({"op": "status", "id": text(512)}), "512 bytes"),
        (json!({"op": "prompt", "prompt": {"text": text(8 << 20)}}), "8 MiB"),
        (json!({"op": "prompt", "prompt": {"text": "a", "images": vec![image(3); 1_001]}}), "1001 images"),
        (json!({"op": "prompt", "prompt": {"text": "a", "images": [image(27 << 20)]}}), "20 MiB"),
        (json!({"op": "prompt", "prompt": {"text": "a", "check": [text(128 << 10)]}}), "--check"),
        (json!({"op": "steer", "text": text(8 << 20)}), "8 MiB"),
        (json!({"op": "set", "change": {"title": text(128 << 10)}}), "--title is past the limit of 128 KiB"),
        (json!({"op": "set", "change": {"model": text(128 << 10)}}), "--model"),
        (json!({"op": "set", "change": {"instructions": text(1 << 20)}}), "1 MiB"),
        (json!({"op": "set", "change": {"notify": [text(4 << 20)]}}), "4 MiB"),
        (json!({"op": "set", "change": {"deny": vec!["read"; 5_001]}}), "limit of 5000"),
        (json!({"op": "decide", "request": "a", "choice": {"deny": text(128 << 10)}, "wait": false}), "--reason"),
        (json!({"op": "decide", "request": "a", "choice": {"answers": [text(8 << 20)]}, "wait": false}), "answers"),
        (json!({"op": "mcp", "action": "disable", "server": text(64 << 10)}), "64 KiB"),
    ] {
        call["v"] = 1.into();
        call.as_object_mut().unwrap().entry("id").or_insert("call".into());
        assert_refused(&world, &call.to_string(), limit);
    }
    assert_eq!(world.events("a"), before);
    world.prompt("a", "next").ok();
}

#[test]
fn a_call_of_tiny_values_is_refused_before_it_becomes_a_tree() {
    let world = launched("");
    let call = format!(r#"{{"v":1,"id":"a","op":"status","more":[{}0]}}"#, "0,".repeat(8 << 20));
    assert_refused(&world, &call, "1000000 JSON values");
    let peak = peak_memory_mib(sidecar(&world));
    assert!(peak < 64, "{peak} MiB");
}

#[test]
fn flags_past_a_limit_make_no_session() {
    let world = World::new();
    let directories = (0..=1_000).map(|name| world.write(format!("{name}/file"), "").with_file_name(""));
    for (flags, limit) in [
        ((0..=5_000).map(|rule| format!(" --allow shell:x{rule}")).collect(), "5001 --allow rules"),
        (directories.map(|path| format!(" --add-dir {}", path.display())).collect(), "1001 --add-dir"),
        (format!(" --on-limit {}wait", "demo,".repeat(101)), "101 --on-limit fallbacks"),
        (" --image none.png".repeat(1_001), "1001 images"),
    ] {
        let reply = world.run(format!("launch a hi -p demo{flags}")).fails(2, "too_large");
        assert!(reply.str("error/message").contains(limit) && reply["delivery"] == "not_dispatched", "{reply}");
    }
    world.configure(format!(
        "[defaults]\nallow = {}",
        json!((0..=5_000).map(|rule| format!("shell:x{rule}")).collect::<Vec<_>>())
    ));
    world.run("launch a -p demo").fails(2, "too_large");
    world.ok("list").has(json!({"sessions": []}));
}
