//! Their HTTP port, their retries, their summaries and their cost.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{on_both, variable};
use crate::rig::{Rig, mentions};
use crate::vendors::Vendor;

on_both! {
    #[ignore = "run by --all"]
    each_session_has_a_port_of_its_own_with_a_password,
    #[ignore = "run by --all"]
    a_short_wait_is_sat_out_and_a_long_one_is_named,
    #[ignore = "run by --all"]
    a_summary_is_no_part_of_the_answer,
    #[ignore = "run by --all"]
    cost_is_each_turns_own,
}

/// The ports on which the rig's own agents listen, each of which must be on loopback.
fn ports(rig: &Rig) -> Vec<u16> {
    let agents = rig.processes().into_iter().filter(|(_, command)| command.contains(" acp "));
    let files = agents.flat_map(|(pid, _)| fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten());
    let open: Vec<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
    let table = fs::read_to_string("/proc/net/tcp").unwrap();
    let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let listening = rows.filter(|row| row[3] == "0A" && open.contains(&format!("socket:[{}]", row[9]).into()));
    listening.map(|row| u16::from_str_radix(row[1].strip_prefix("0100007F:").unwrap(), 16).unwrap()).collect()
}

fn each_session_has_a_port_of_its_own_with_a_password(vendor: &'static dyn Vendor) {
    let rig = &Rig::new(vendor);
    rig.start("--on-approval allow");
    rig.ok(format!("launch t {} '[[say second]]'", rig.provider())).has(json!({"text": "second"}));
    let ports = ports(rig);
    assert_eq!(ports.len(), 2, "{ports:?}");
    for port in ports {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.write_all(b"GET /session HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").unwrap();
        let status = BufReader::new(stream).lines().next().unwrap().unwrap();
        assert!(status.starts_with("HTTP/1.1 401"), "{status}");
    }
    let [password, inline] = ["SERVER_PASSWORD", "CONFIG_CONTENT"].map(|name| variable(vendor, name));
    assert_eq!(rig.answer(format!("[[run echo \"<${password}${inline}>\"]]")).trim_end(), "result: <>");
}

fn a_short_wait_is_sat_out_and_a_long_one_is_named(vendor: &'static dyn Vendor) {
    let rig = &Rig::new(vendor);
    let limit = |seconds: u32| format!("[[http {}]]", json!({"status": 429, "headers": {"retry-after": seconds}}));
    rig.start("");
    rig.ok(format!("prompt s --no-wait '{}'", limit(50)));
    rig.await_event("the notice of a retry", |event| {
        event["message"].as_str().is_some_and(|it| it.contains("retrying"))
    });
    rig.ok("cancel s").has(json!({"forced": false}));
    rig.run("wait s").fails(7, "cancelled");

    let failed = rig.send(limit(3600)).fails(1, "rate_limited");
    assert!(failed["error"]["retry_at"].is_string(), "{failed}");
    assert_eq!(rig.answer("[[say better]]"), "better");
}

fn a_summary_is_no_part_of_the_answer(vendor: &'static dyn Vendor) {
    let rig = &Rig::new(vendor);
    rig.start("");
    rig.send("[[say first]]").ok();
    // OpenCode compacts at the end of this turn, and Kilo at the start of the next.
    rig.send("[[tokens 199000]] [[say full]]").ok();
    rig.send("[[say last]]").ok();
    let summarizes =
        |request: &Value| mentions(request, "[[say first]]") && mentions(&request["user_texts"], "summary");
    assert!(rig.requests().iter().chain(&rig.side_requests()).any(summarizes));
    // A turn's messages before its last are events.
    let messages: Vec<_> = rig.events("s").into_iter().filter(|event| event["type"] == "message").collect();
    assert!(messages.iter().all(|message| message["text"] == "full"), "{messages:?}");
}

fn cost_is_each_turns_own(vendor: &'static dyn Vendor) {
    let priced = json!({"provider": {"lab": {"models": {"lab-one": {"cost": {"input": 2500, "output": 0}}}}}});
    let rig = &Rig::prepared(vendor, |world| world.set_env(&variable(vendor, "CONFIG_CONTENT"), priced.to_string()));
    rig.start("--on-approval allow --budget 1usd");
    rig.send("[[run touch made]]").ok().has(json!({"usage": {"cost_usd": 0.5}}));
    rig.sleep();
    rig.send("[[say back]]").ok().has(json!({"usage": {"cost_usd": 0.25}}));
    rig.send("[[run touch one]] [[run touch two]] [[hang]]").fails(1, "over_budget");
}
