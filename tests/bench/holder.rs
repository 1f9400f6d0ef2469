//! A message that waits for a person to quit the vendor's own client: what it takes meanwhile, and how soon it goes on.

use std::time::{Duration, Instant};

use crate::memory::sleeps;
use crate::person::{Client, Desk};
use crate::support::await_gone;
use crate::table::{Table, shown};
use crate::timing::sidecall;

const CLIENTS: [(&str, Client); 3] =
    [("Claude Code", Client::Claude), ("Codex", Client::Codex), ("Grok", Client::Grok)];
/// The time that the client and the sidecar get to come to rest.
const SETTLING: Duration = Duration::from_secs(3);
const WATCHED: Duration = Duration::from_secs(10);
const PROMPTLY: Duration = Duration::from_secs(2);

/// The time includes the agent's start and its whole answer, so the work went on sooner than this says.
pub fn holder(table: &mut Table) {
    for (name, client) in CLIENTS {
        let desk = Desk::new(client);
        let (person, id) = desk.begin();
        sidecall(&desk, format!("wake s '[[say news]]' {} --native-id {id} --if-held wait", desk.provider()));
        let status = desk.ok("status s");
        std::thread::sleep(SETTLING);
        let before = sleeps(status.pid("sidecar_pid"));
        std::thread::sleep(WATCHED);
        let wakes = sleeps(status.pid("sidecar_pid")) - before;
        let what = format!("Waiting for the client of {name}, wake-ups in {} s", WATCHED.as_secs());
        table.line([&what, &wakes.to_string(), "", ""], Some(("0".into(), wakes == 0.0)));

        person.says("/exit");
        await_gone(status.pid("held_by"));
        let left = Instant::now();
        sidecall(&desk, "wait s").check(|turn| turn["text"] == "news");
        let (time, target) = (left.elapsed(), format!("at most {} s", PROMPTLY.as_secs()));
        table.line(["From that client's exit to the answer", &shown(time), "", ""], Some((target, time <= PROMPTLY)));
    }
}
