//! How a session, its turns and its records are shown. A live session and an asleep one go through the same code.

use serde_json::{Value, json};

use super::receipts::{self, Precedent};
use super::{History, State, history};
use crate::model::{
    Call, Code, Delivery, Ending, Entry, Failure, Inspect, Outcome, Record, Report, Request, SessionName, Settings,
    Subject, Task, Timestamp, Turn, TurnNumber, Usage, to_json,
};

/// Why a queued turn is lost.
pub(super) const IN_DOUBT: &str = "the journal is damaged where it may have been sent";

/// Whether a sidecar has the session. Without one, whatever the state shows as open has died.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Presence {
    Asleep,
    Live { sidecar_pid: u32 },
}

pub fn status(state: &State, presence: Presence) -> Report {
    let sidecar_pid = if let Presence::Live { sidecar_pid } = presence { Some(sidecar_pid) } else { None };
    let live = sidecar_pid.is_some();
    let running = state.running_turn().map(|turn| (turn, open_status(state, turn, presence)));
    let ended = state.last_ended.map(|(turn, status)| (turn, status.as_str()));
    let last_turn = running.or(ended).or_else(|| Some((state.queue.front()?.number, "queued")));
    let conversation = state.conversation();
    let mut report = Report::of(json!({
        "session": state.name,
        "state": state_word(state, live),
        "provider": state.settings.provider,
        "native_id": conversation.map(|own| &own.native_id),
        "cwd": state.cwd,
        "settings": null,
        "capabilities": conversation.iter().flat_map(|own| own.capabilities.iter().flatten()).collect::<Vec<_>>(),
        "last_turn": last_turn.map(|(turn, status)| json!({"turn": turn, "status": status})),
        "queued": state.queue.len() - state.doubted().count(),
        "requests": state.requests.iter().filter(|_| live).map(request).collect::<Vec<_>>(),
        "tasks": if live { state.tasks.as_slice() } else { &[] },
        "sidecar_pid": sidecar_pid,
        "agent_pid": state.agent_process().filter(|_| live).map(|process| process.pid),
        "agent_version": conversation.and_then(|own| own.version.as_ref()),
        "usage": state.usage.total(),
        "resume_command": conversation.and_then(|own| own.resume_command.as_ref()),
        "updated_at": state.updated_at.utc(),
    }));
    // `json!` would copy them, which is much of what a long `list` costs.
    report.fields.insert("settings".to_owned(), settings(&state.settings));
    let stopped = stopped_tasks(state).filter(|_| !state.closed);
    Report { warnings: damage(state).into_iter().chain(stopped).collect(), ..report }
}

/// A warning for each background task that ended only because its agent did.
pub(super) fn stopped_tasks(state: &State) -> impl Iterator<Item = String> {
    state.stopped_tasks.iter().map(Task::stopped_warning)
}

fn state_word(state: &State, live: bool) -> &'static str {
    let has_queue = !state.queue.is_empty();
    if live && !state.requests.is_empty() {
        "waiting"
    } else if live && state.running.is_some() {
        "running"
    } else if state.closed {
        "closed"
    } else if !live {
        "asleep"
    } else if state.process.as_ref().map_or(has_queue, |process| !process.ready) {
        "starting"
    } else if has_queue {
        "running"
    } else {
        "idle"
    }
}

/// The turn as it stands. It has an error if it ended badly or is `waiting`, and none while it merely goes on.
pub fn turn(state: &State, history: &dyn History, number: TurnNumber, presence: Presence) -> Result<Report, Failure> {
    if let Some(queued) = state.place(number).and_then(|place| state.queue.get(place)) {
        if state.doubted().any(|doubted| doubted.number == number) {
            return Ok(lost(state, queued, IN_DOUBT));
        }
        return Ok(turn_fields(state, queued, "queued").with("blocked_by", state.blocker(number)));
    }
    let Some(running) = state.running.as_ref().filter(|running| running.turn.number == number) else {
        return match history::outcome(history, number)? {
            Some((outcome, at)) => Ok(ended(state, &outcome, at)),
            None if (1..state.next_turn).contains(&number) => {
                Ok(lost(state, &state.blank_turn(number), "the record of how it ended is damaged"))
            }
            None => Err(Failure::new(Code::UnknownTurn, format!("session {} has no turn {number}", state.name))),
        };
    };
    if presence == Presence::Asleep {
        return Ok(lost(state, &running.turn, "its sidecar died"));
    }
    let requests: Vec<_> = state.requests_of(number).collect();
    let report = turn_fields(state, &running.turn, open_status(state, number, presence));
    let Some(first) = requests.first() else { return Ok(report) };
    let what = if matches!(first.subject, Subject::Approval { .. }) { "an approval" } else { "an answer" };
    let hint = how_to_decide(state.name.as_str(), &request(first));
    let waiting = Failure::new(Code::Waiting, format!("turn {number} is waiting for {what}")).with_hint(hint);
    Ok(report.with("requests", requests.into_iter().map(request).collect::<Vec<_>>()).failing(waiting))
}

/// As [`turn`], for the turn that a `wait` names: without a number, the last one that a caller sent.
pub fn awaited(
    state: &State,
    history: &dyn History,
    number: Option<TurnNumber>,
    presence: Presence,
) -> Result<Report, Failure> {
    turn(state, history, super::calls::awaited_turn(state, number)?, presence)
}

/// The command that settles a request, given as it is shown.
pub fn how_to_decide(session: &str, request: &Value) -> String {
    let id = request["id"].as_str().unwrap_or("ID");
    match request["questions"].as_array() {
        Some(questions) => {
            format!("Answer it, or --dismiss it: sidecall answer {session} {id}{}", " ANSWER".repeat(questions.len()))
        }
        None if request["preview"].is_null() => {
            format!("It can only be denied: sidecall approve {session} {id} --deny")
        }
        None if request["truncated"] == true => {
            format!("Read it whole, then approve its digest: sidecall inspect {session} request {id}")
        }
        None if request["redacted"] == true => format!(
            "`sidecall inspect {session} request {id}` shows what is redacted. Allow it, or add --deny: \
             sidecall approve {session} {id}"
        ),
        None => format!("Allow it, or add --deny: sidecall approve {session} {id}"),
    }
}

/// The turn that a call queued, or that its key stands for.
pub fn sent_by(
    state: &State,
    history: &dyn History,
    call: &Call,
    presence: Presence,
) -> Result<Option<Report>, Failure> {
    match receipts::precedent(history, call) {
        Ok(Precedent::Turn { number, replayed }) => {
            Ok(Some(turn(state, history, number, presence)?.with("replayed", replayed)))
        }
        Err(failure) if failure.code != Code::KeyReused => Err(failure),
        _ => Ok(None),
    }
}

/// A record as a line of `events`. It leaves out what only `inspect` may show, and what is of use to us alone.
pub fn event(record: &Record, session: &SessionName) -> Value {
    let fields = match &record.entry {
        Entry::Created(new) => json!({"type": "created", "cwd": new.cwd, "settings": settings(&new.settings)}),
        Entry::SettingsChanged { settings: new } => json!({"type": "settings_changed", "settings": settings(new)}),
        Entry::AgentSpawned { process } => json!({"type": "agent_spawned", "pid": process.pid}),
        Entry::Queued { ticket, prompt, route, .. } => json!({
            "type": "queued", "text": prompt.text, "images": prompt.images.len(), "purpose": prompt.purpose,
            "key": ticket.key, "route": route,
        }),
        Entry::Requested { request: open, .. } => json!({"type": "requested", "request": request(open)}),
        Entry::Ended(outcome) => json!({
            "type": "ended", "status": outcome.status, "delivery": outcome.turn.delivery, "text": outcome.turn.text,
            "output": outcome.output, "denied": outcome.turn.denied, "usage": outcome.usage,
            "error": outcome.error.as_ref().map(|error| error.to_json(Some(session.as_str()))),
        }),
        Entry::Rewound { restored, .. } => json!({"type": "rewound", "restored": restored}),
        Entry::Called { ticket } => json!({"type": "called", "key": ticket.key}),
        Entry::Answered { ticket, .. } => json!({"type": "answered", "key": ticket.key}),
        Entry::Overruled { .. } => json!({"type": "overruled"}),
        // These are public as they are stored.
        Entry::Closed
        | Entry::Reopened
        | Entry::AgentStarting { .. }
        | Entry::AgentReady { .. }
        | Entry::ConversationChanged { .. }
        | Entry::AgentStopped { .. }
        | Entry::Dispatched { .. }
        | Entry::Accepted { .. }
        | Entry::Began
        | Entry::Message { .. }
        | Entry::ToolStarted { .. }
        | Entry::ToolEnded { .. }
        | Entry::Decided { .. }
        | Entry::Withdrawn { .. }
        | Entry::Denied(_)
        | Entry::Steered(_)
        | Entry::GuidanceRead { .. }
        | Entry::Compacted
        | Entry::Tasks { .. }
        | Entry::Cancelling { .. }
        | Entry::Notice { .. }
        | Entry::NotifyFailed { .. }
        | Entry::Repaired { .. } => to_json(&record.entry),
    };
    let mut line = Report::of(json!({"seq": record.seq, "at": record.at.utc(), "turn": record.turn})).fields;
    line.extend(Report::of(fields).fields);
    Value::Object(line)
}

/// The answer to an `inspect` that the journal can give. `None` if only the agent can.
pub(super) fn inspection(
    state: &State,
    history: &dyn History,
    subject: &Inspect,
    presence: Presence,
) -> Result<Option<Report>, Failure> {
    Ok(Some(match subject {
        Inspect::Agent(_) => return Ok(None),
        Inspect::History => {
            let turns = (1..state.next_turn).map(|number| {
                let prompt = history::prompt(history, number)?.map(|(prompt, _)| prompt.text);
                let mut shown = turn(state, history, number, presence)?.fields;
                let kept = ["turn", "provider", "origin", "status", "text", "usage", "started_at", "ended_at"];
                shown.retain(|field, _| kept.contains(&field.as_str()));
                shown.extend(Report::of(json!({"prompt": prompt, "rewound": state.is_rewound(number)})).fields);
                Ok(shown)
            });
            about(state).with("history", turns.collect::<Result<Vec<_>, Failure>>()?)
        }
        Inspect::Request(name) => {
            let (found, input) = history::request(history, name)?;
            let open = state.requests.iter().find(|open| open.digest == found.digest && presence != Presence::Asleep);
            let whole = Report::of(request(open.unwrap_or(&found))).with("open", open.is_some());
            about(state).with("request", whole.with("digest", &found.digest).with("input", input).fields)
        }
    }))
}

/// The start of any report on a session.
pub(super) fn about(state: &State) -> Report {
    Report::default().with("session", &state.name)
}

pub(super) fn ended(state: &State, outcome: &Outcome, at: Timestamp) -> Report {
    let turn = &outcome.turn;
    let duration = turn.started_at.and_then(|start| u64::try_from(at.since(start).as_millis()).ok());
    let mut report = (turn_fields(state, turn, outcome.status.as_str()).with("output", &outcome.output))
        .with("tasks", &outcome.tasks)
        .with("usage", outcome.usage)
        .with("ended_at", at.utc())
        .with("duration_ms", duration);
    report.error.clone_from(&outcome.error);
    report.warnings.extend_from_slice(&outcome.warnings);
    if !turn.unread_guidance.is_empty() {
        report.warnings.push("the turn ended before its model read all guidance: see discarded_guidance".to_owned());
        let texts: Vec<_> = turn.unread_guidance.iter().map(|guidance| &guidance.text).collect();
        report = report.with("discarded_guidance", texts);
    }
    report
}

/// The error of a turn whose outcome nobody knows.
pub(super) fn loss(turn: TurnNumber, cause: &str) -> Failure {
    Failure::new(Code::Lost, format!("the outcome of turn {turn} is unknown: {cause}"))
}

fn lost(state: &State, turn: &Turn, cause: &str) -> Report {
    let delivery = if turn.delivery == Delivery::Pending { Delivery::Unknown } else { turn.delivery };
    turn_fields(state, turn, Ending::Lost.as_str()).with("delivery", delivery).failing(loss(turn.number, cause))
}

fn open_status(state: &State, running: TurnNumber, presence: Presence) -> &'static str {
    match presence {
        Presence::Asleep => Ending::Lost.as_str(),
        Presence::Live { .. } if state.requests_of(running).next().is_some() => "waiting",
        Presence::Live { .. } => "running",
    }
}

fn turn_fields(state: &State, turn: &Turn, status: &str) -> Report {
    let report = Report::of(json!({
        "session": state.name,
        "provider": turn.provider,
        "cwd": state.cwd,
        "turn": turn.number,
        "status": status,
        "delivery": turn.delivery,
        "text": turn.text,
        "output": null,
        "requests": [],
        "denied": turn.denied,
        "discarded_guidance": [],
        "tasks": [],
        "usage": Usage::default(),
        "context": turn.context,
        "origin": turn.origin,
        "route": turn.route,
        "key": turn.key,
        "replayed": false,
        "blocked_by": null,
        "started_at": turn.started_at.map(Timestamp::utc),
        "ended_at": null,
        "duration_ms": null,
    }));
    Report { warnings: damage(state), ..report }
}

fn request(request: &Request) -> Value {
    let mut fields = Report::default().with("id", request.id()).with("type", ()).with("turn", request.turn);
    fields.fields.extend(Report::of(to_json(&request.subject)).fields);
    Value::Object(fields.with("created_at", request.created_at).with("expires_at", request.expires_at).fields)
}

fn settings(settings: &Settings) -> Value {
    let profile = settings.profile();
    json!({
        "provider": settings.provider,
        "command": profile.command,
        "model": profile.model,
        "effort": profile.effort,
        "sandbox": profile.sandbox,
        "instructions": settings.instructions,
        "title": settings.title,
        "mode": settings.mode,
        "on_approval": settings.on_approval,
        "allow": settings.allow,
        "deny": settings.deny,
        "add_dir": settings.add_dir,
        "untrusted": settings.is_untrusted(),
        "request_ttl": settings.request_ttl,
        "idle": settings.idle,
        "silence_limit": settings.silence_limit,
        "notify": settings.notify,
        "mcp_config": settings.mcp_config,
        "mcp_disabled": settings.mcp_disabled,
        "env_file": settings.env_file,
        "clean_env": settings.clean_env,
    })
}

fn damage(state: &State) -> Vec<String> {
    state.garbled.iter().chain(&state.mended).map(ToString::to_string).collect()
}
