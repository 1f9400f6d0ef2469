//! What size costs: `inspect history` at ten times its usual length, and the refusals under a cap on memory.

use std::io::{self, Read};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::memory::mebibytes;
use crate::support::{SIDECALL, World};
use crate::table::{Table, Target, shown};
use crate::timing::{medians, sidecall};

const ANSWER_BYTES: u64 = 1_000_000;
const CAP_BYTES: u64 = 256 << 20;
const REFUSAL_TIME: Duration = Duration::from_secs(1);

pub fn limits(table: &mut Table) {
    history(table);
    refusals(table);
}

fn history(table: &mut Table) {
    let world = World::new();
    let [usual, long] = [("usual", 20), ("long", 200)].map(|(name, turns)| {
        let sidecar = world.launch(name, "").pid("sidecar_pid");
        (0..turns).for_each(|_| drop(sidecall(&world, format!("prompt {name} '[[line {ANSWER_BYTES}]]'"))));
        (name, turns, sidecar)
    });
    let read = |(name, turns, _): (&str, u64, u32)| read_history(&world, name, turns);
    let [of_long, of_usual] = medians(9, [&mut |_| read(long).0, &mut |_| read(usual).0]);
    table.time("`inspect history` on 200 MB of answers", of_long, ("20 MB", of_usual), Target::AtMostTimes(10.0));
    table.memory("The caller's peak", read(long).1, Some(("20 MB", read(usual).1)), Some(32.0));
    let [of_long, of_usual] = [long, usual].map(|(_, _, sidecar)| mebibytes(sidecar, "VmHWM"));
    table.memory("The sidecar's peak, those turns included", of_long, Some(("20 MB", of_usual)), Some(32.0));
}

/// The time, and the caller's peak when it is printing the last answer.
fn read_history(world: &World, name: &str, turns: u64) -> (Duration, f64) {
    let start = Instant::now();
    let mut caller = world.program(SIDECALL).args(["inspect", name, "history"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, most) = (caller.stdout.take().unwrap(), turns * ANSWER_BYTES - ANSWER_BYTES / 2);
    assert_eq!(io::copy(&mut stdout.by_ref().take(most), &mut io::sink()).unwrap(), most);
    let peak = mebibytes(caller.id(), "VmHWM");
    let rest = io::read_to_string(stdout).unwrap();
    assert!(caller.wait().unwrap().success() && rest.ends_with("\"rewound\":false}]}\n"));
    (start.elapsed(), peak)
}

fn refusals(table: &mut Table) {
    let world = World::new();
    world.write("tiny", format!("{{\"a\":[{}0]}}\n", "0,".repeat((32 << 20) - 8)));
    world.write("endless", "x".repeat(65 << 20));
    let rules: String = (0..=5_000).map(|rule| format!(" --allow shell:x{rule}")).collect();
    let cases = [
        ("A prompt without end", "--file /dev/zero".to_owned(), "8 MiB"),
        ("An image without end", "look --image /dev/zero".to_owned(), "20 MiB"),
        ("5,001 rules", format!("hi{rules}"), "limit of 5000"),
        ("An agent's line past 64 MiB", "'[[replay endless]] [[hang]]'".to_owned(), "64 MiB"),
        ("A line of 64 MiB of tiny JSON values", "'[[replay tiny]] [[hang]]'".to_owned(), "JSON values"),
        ("A message past 64 MiB", format!("'{} [[hang]]'", "[[line 1048576]]".repeat(65)), "64 MiB"),
        ("10,001 open tool calls", "'[[replay calls]] [[hang]]'".to_owned(), "10000 tool calls"),
    ];
    for (number, (what, arguments, limit)) in cases.into_iter().enumerate() {
        let name = format!("capped{number}");
        let session = world.launch(&name, "");
        world.write("calls", tool_calls(&session["native_id"]));
        let sidecar = session.pid("sidecar_pid");
        let cap = Rlimit { current: Some(CAP_BYTES), maximum: Some(CAP_BYTES) };
        prlimit(Pid::from_raw(sidecar.try_into().unwrap()), Resource::As, cap).unwrap();
        let call = world.bash(&format!("ulimit -v {}; exec sidecall prompt {name} {arguments}", CAP_BYTES >> 10));
        let start = Instant::now();
        let (reply, time) = (call.run(), start.elapsed());
        assert!(reply.str("error/message").contains(limit), "{reply}");
        sidecall(&world, format!("prompt {name} next")).answers("next");
        let peak = format!("the sidecar's peak: {:.0} MiB", mebibytes(sidecar, "VmHWM"));
        let target = Some((format!("at most {}", shown(REFUSAL_TIME)), time <= REFUSAL_TIME));
        table.line([&format!("{what}, refused under a cap of 256 MiB"), &shown(time), &peak, ""], target);
    }
}

fn tool_calls(session: &Value) -> String {
    let line = |id: u32| {
        let update =
            json!({"sessionUpdate": "tool_call", "toolCallId": id.to_string(), "title": "T", "rawInput": {"a": 1}});
        let params = json!({"sessionId": session, "update": update});
        format!("{}\n", json!({"jsonrpc": "2.0", "method": "session/update", "params": params}))
    };
    (0..=10_000).map(line).collect()
}
