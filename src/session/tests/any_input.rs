//! Every call, and an agent that says anything at any time. The simulation's agent keeps to its protocol; this one
//! does not, so only what [`Machine`] checks must hold, and no assertion inside the session may fail.

use std::time::Duration;

use serde_json::{Value, json};

use super::machine::{Machine, approval, attach, ready};
use super::overnight::{self, Outside};
use super::seeds::{Dice, for_each_seed};
use crate::model::*;
use crate::session::Input;

const MOVES: u64 = 160;

fn change(dice: &mut Dice) -> Value {
    let changes = [
        json!({"provider": dice.pick(&["a", "b"])}),
        json!({"model": dice.pick(&["", "m", "n"])}),
        json!({"context": dice.pick(&["resume", "handoff", "fresh"])}),
        json!({"notify": ["hook"], "request_ttl": "5s"}),
        json!({"deny": dice.pick(&[&[][..], &["shell:rm *"], &["read"]])}),
        json!({"allow": ["shell:ls"], "title": "title"}),
        json!({"on_approval": dice.pick(OnApproval::WORDS)}),
        json!({"mode": dice.pick(Mode::WORDS)}),
        json!({"untrusted": dice.one_in(2)}),
        json!({"idle": "20s", "silence_limit": "40s"}),
        json!({"mcp_config": "/mcp.json"}),
        json!({"on_limit": overnight::settings(dice).on_limit}),
        json!({"budget": dice.pick(&["none", "200-tokens", "1usd"])}),
        dice.pick(&[json!({"cwd": "/other"}), json!({"native_id": "other"})]),
    ];
    if dice.one_in(3) { dice.pick(&changes) } else { json!({}) }
}

fn prompt(dice: &mut Dice, id: u64) -> Value {
    let start = dice.pick(&["", "", "", "", "@file ", "@/etc/passwd ", "/compact ", "/listed @/etc/passwd "]);
    let cloud_env = dice.one_in(30).then_some("cloud");
    json!({
        "text": format!("{start}<{id}>"),
        "typed_bytes": dice.one_in(3).then(|| dice.below(9)),
        "images": Vec::from_iter(dice.one_in(15).then(|| json!({"media_type": "image/png", "data": ""}))),
        "purpose": dice.pick(&["prompt", "prompt", "prompt", "prompt", "wake", "wake", "compact"]),
        "schema": dice.one_in(5).then(|| json!({"type": "integer"})),
        "turn_limit": dice.pick(&["never", "never", "20s"]),
        "fail_on_denied": dice.one_in(3),
        "headless": cloud_env.is_some() || dice.one_in(10),
        "cloud_env": cloud_env,
        "if_held": dice.pick(&["refuse", "refuse", "wait", "deliver"]),
        "check": dice.one_in(5).then_some(["check"]),
        "tries": 1 + dice.below(3),
        "turn_budget": dice.one_in(12).then_some("50-tokens"),
    })
}

fn any_call(dice: &mut Dice, machine: &Machine, id: u64) -> Call {
    let state = machine.session.as_ref().map(|session| session.state());
    let turn = 1 + dice.below(state.map_or(2, |state| state.next_turn));
    let requests = machine.disk.records.iter().filter_map(|record| match &record.entry {
        Entry::Requested { request, .. } => Some(request.id()),
        _ => None,
    });
    let request = requests.rev().nth(usize::from(dice.one_in(5))).unwrap_or("none");
    let targets = [json!("current"), json!("all"), json!({"turn": turn}), json!({"task": "task"})];
    let targets = [&targets[..], &[json!({"sent_by": dice.below(id + 1).to_string()})]].concat();
    let choices =
        [json!("allow"), json!("always"), json!({"deny": null}), json!({"answers": ["yes"]}), json!("dismiss")];
    let subjects = [json!({"agent": "models"}), json!({"agent": "mcp"}), json!("history"), json!({"request": request})];
    let attacher = state.and_then(|state| state.attacher()).map_or("none", |attacher| &attacher.call);
    let mut call = match dice.below(43) {
        0..13 => {
            json!({"op": "prompt", "prompt": prompt(dice, id), "change": change(dice), "until": dice.pick(Until::WORDS)})
        }
        13..16 => json!({"op": "cancel", "target": dice.pick(&targets), "grace": dice.one_in(4).then_some("0")}),
        16 => json!({"op": "close", "force": dice.one_in(2), "keep": !dice.one_in(3)}),
        17..20 => json!({"op": "open", "change": change(dice), "overrules": dice.one_in(2)}),
        20..23 => json!({"op": "set", "change": change(dice)}),
        23..27 => json!({"op": "decide", "request": request, "choice": dice.pick(&choices), "wait": dice.one_in(2)}),
        27..30 => json!({"op": "steer", "text": "@/etc/passwd", "typed_bytes": dice.one_in(2).then_some(0)}),
        30..32 => json!({
            "op": "rewind", "turn": turn, "files": dice.one_in(4), "conversation": dice.one_in(2), "dry_run": dice.one_in(4),
        }),
        32..35 => json!({"op": "inspect", "subject": dice.pick(&subjects)}),
        35..37 => json!({"op": "mcp", "action": dice.pick(McpAction::WORDS), "server": "server"}),
        37 => json!({"op": dice.pick(&["status", "status", "lease", "revive"])}),
        38..40 => to_json(attach()),
        40 => json!({"op": "detach", "attach": attacher}),
        _ => json!({"op": "wait", "turn": (!dice.one_in(3)).then_some(turn)}),
    };
    // An id that was used before stands for a caller who reattaches.
    call["id"] = json!(if dice.one_in(12) { dice.below(id + 1) } else { id }.to_string());
    call["key"] = json!(dice.one_in(4).then(|| format!("{} {}", call["op"], dice.below(3))));
    call["timeout"] = json!(dice.pick(&["never", "never", "never", "0", "10s", "100s"]));
    call["stream"] = json!(dice.one_in(4));
    call["attended"] = json!(dice.one_in(4));
    serde_json::from_value(call).unwrap()
}

fn failure(dice: &mut Dice) -> Failure {
    let codes = [Code::ConversationLost, Code::AuthRequired, Code::AgentError, Code::Unsupported, Code::RateLimited];
    Failure::new(dice.pick(&codes), "no, API_TOKEN=0123456789abcdef")
}

fn control_reply(dice: &mut Dice, control: Option<&Control>) -> Result<ControlReply, Failure> {
    let server = McpStatus { name: "server".into(), status: None, tools: Vec::new(), error: None };
    let restored = Restored { conversation: !dice.one_in(4), ..Restored::default() };
    Ok(match control {
        _ if dice.one_in(8) => return Err(failure(dice)),
        _ if dice.one_in(12) => ControlReply::Done,
        Some(Control::Configure(_) | Control::Reconnect(_)) if dice.one_in(2) => ControlReply::NeedsRestart,
        Some(Control::Inspect(_)) => ControlReply::Inspection(Inspection::Mcp(vec![server])),
        Some(Control::Rewind { .. }) => {
            ControlReply::Rewound { restored, failure: dice.one_in(4).then(|| failure(dice)) }
        }
        _ => ControlReply::Done,
    })
}

fn any_event(dice: &mut Dice) -> AgentEvent {
    use AgentEvent::*;
    let handle = dice.pick(&["one", "two"]).to_owned();
    let line = dice.pick(&["ls", "rm -r /", "API_TOKEN=0123456789abcdef make"]);
    let Asked { ask: Ask::Approval(action), .. } = approval(&handle, line) else { unreachable!() };
    let action = Action { kind: dice.pick(&[Kind::Shell, Kind::Shell, Kind::Plan]), ..action };
    let question =
        Question { topic: None, question: "Yes?".into(), options: Vec::new(), multiple: false, free_text: true };
    let usage = crate::model::Usage { input_tokens: Some(dice.below(100)), ..crate::model::Usage::ZERO };
    let task = Task { id: "task".into(), kind: TaskKind::Shell, description: line.into(), scheduled: dice.one_in(2) };
    let text = dice.pick(&["", "1", "text", "text and more"]).to_owned();
    match dice.below(48) {
        0..8 => TurnEnded(TurnEnd::Completed(dice.one_in(6).then(|| "1".into()))),
        8 => TurnEnded(TurnEnd::Cancelled),
        9 if dice.one_in(2) => TurnEnded(TurnEnd::Failed(overnight::limit(dice, Timestamp(0)))),
        9 => TurnEnded(TurnEnd::Failed(failure(dice))),
        10 if dice.one_in(2) => {
            let ends = [TurnEnd::Unsent(failure(dice)), TurnEnd::Lost(text)];
            if dice.one_in(3) { Queued } else { TurnEnded(dice.pick(&ends)) }
        }
        10 => TurnEnded(TurnEnd::Rejected(failure(dice))),
        11..15 => Text(text),
        15 => Message(text),
        16 => MessageBreak,
        17 => LateText(text),
        18..21 => Accepted { native_turn: (!dice.one_in(4)).then_some(handle) },
        21..23 => TurnBegan,
        23..25 => ToolStarted { id: handle, tool: "ls".into(), kind: Kind::Shell, input: json!({"command": line}) },
        25 => ToolEnded { id: handle, ok: true, output: line.into() },
        26..30 => Asked { handle, ask: Ask::Approval(action), outlives_turn: dice.one_in(3) },
        30 => Asked { handle, ask: Ask::Questions(vec![question]), outlives_turn: dice.one_in(3) },
        31 => Screen { handle, action },
        32 => Withdrawn { handle },
        33 => {
            Denied(Denial { id: None, kind: Kind::Edit, tool: handle, preview: None, by: Decider::Agent, reason: None })
        }
        34..36 => Tasks(Vec::from_iter(dice.one_in(2).then_some(task))),
        36 if dice.one_in(4) => UsedAtLeast(usage),
        36 => Usage(usage),
        37..39 => Totals(usage),
        39 => Compacted,
        40 => GuidanceRead(dice.below(4)),
        41 => ModeChanged(dice.pick(&[Mode::Ask, Mode::Plan])),
        42 => Notice(line.into()),
        43 => Warning(line.into()),
        44 => Commands(vec!["listed".into()]),
        45 => ConversationChanged { native_id: handle.parse().unwrap(), resume_command: None },
        46 if dice.one_in(2) => Failed(failure(dice)),
        _ => Done { id: dice.below(4), reply: control_reply(dice, None) },
    }
}

/// Most of the time the agent does what it was last told, so that sessions get somewhere.
fn agent_moves(dice: &mut Dice, machine: &mut Machine, capabilities: &[Capability], started: &mut String) {
    if machine.session.is_none() || machine.finish_sweep() {
        return;
    }
    let Some(process) = &mut machine.process else { return };
    let mut exits = dice.one_in(60);
    let mut events = Vec::new();
    if *started != process.startup.marker && !dice.one_in(6) || dice.one_in(80) {
        started.clone_from(&process.startup.marker);
        events.push(if dice.one_in(8) {
            AgentEvent::Failed(failure(dice))
        } else {
            ready(&process.startup, capabilities)
        });
        events.extend(dice.one_in(8).then_some(AgentEvent::TurnBegan));
    } else if !dice.one_in(5) {
        match process.told.pop_front() {
            Some(AgentCommand::Shutdown) => exits = true,
            Some(AgentCommand::Interrupt) => events.push(AgentEvent::TurnEnded(TurnEnd::Cancelled)),
            Some(AgentCommand::Control { id, control }) => {
                events.extend(dice.one_in(4).then_some(AgentEvent::GuidanceRead(id)));
                events.push(AgentEvent::Done { id, reply: control_reply(dice, Some(&control)) });
            }
            _ => {}
        }
    }
    events.extend((0..dice.below(3)).map(|_| any_event(dice)));
    machine.feed(if exits {
        Input::Exited { how: "exited".into(), last_events: events }
    } else {
        Input::Agent(events)
    });
}

fn run(mut dice: Dice, machine: Machine) -> Machine {
    let on_limit = overnight::settings(&mut dice).on_limit.filter(|_| dice.one_in(2));
    let mut machine = machine.created_with(&Change { on_limit, ..Change::default() }, dice.one_in(3));
    let mut outside = Outside::default();
    let capabilities = Capability::WORDS.iter().filter(|_| !dice.one_in(8));
    let capabilities: Vec<Capability> = capabilities.map(|word| word.parse().unwrap()).collect();
    let (mut started, mut last_caller) = (String::new(), 0);
    for id in 0..MOVES {
        match dice.below(200) {
            0..56 => {
                let call = any_call(&mut dice, &machine, id);
                machine.from_agent = dice.one_in(20);
                last_caller = machine.call(call);
            }
            56..120 if machine.session.is_some() && machine.job.is_some() => {
                let (job, is_stopped) = machine.job.take().unwrap();
                let end = outside.do_job(&job, is_stopped, dice.one_in(10), &mut dice);
                machine.feed(Input::JobEnded(end));
            }
            56..172 => agent_moves(&mut dice, &mut machine, &capabilities, &mut started),
            172..184 => drop(machine.next_timer(machine.tick + Duration::from_secs(dice.pick(&[1, 15, 130, 2_000])))),
            184..188 => machine.feed(Input::HungUp(last_caller.saturating_sub(dice.below(3)))),
            188..194 if machine.notifies > 0 => {
                machine.notifies -= 1;
                machine.feed(Input::NotifyEnded(dice.one_in(2).then(|| "failed".into())));
            }
            194 => machine.feed(Input::Signalled("SIGTERM")),
            195 => machine.feed(if dice.one_in(2) { Input::Heard } else { Input::AttacherGone }),
            196 | 199 => machine.disk.is_held = dice.one_in(3),
            197 => machine.disk.is_outdated = dice.one_in(2),
            198 => machine.survivors = Vec::from_iter(dice.one_in(2).then_some(7)),
            _ => {}
        }
        if dice.one_in(70) {
            machine.crash(dice.below(4) as usize);
        }
        assert!((0..10_000).any(|_| !machine.act()), "effects never end");
    }
    machine
}

#[test]
fn no_order_of_calls_and_events_breaks_an_invariant() {
    let mut completed = 0;
    let seeds = for_each_seed("any_input", |dice, machine| {
        let machine = run(dice, machine);
        let is_completed = |record: &&Record| matches!(&record.entry, Entry::Ended(outcome) if outcome.error.is_none());
        completed += machine.disk.records.iter().filter(is_completed).count() as u64;
        machine
    });
    assert!(seeds.is_none_or(|seeds| completed > seeds), "only {completed} turns completed");
}
