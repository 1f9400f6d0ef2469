//! The lines of `events` and `--stream`.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::attempt;
use crate::model::{
    AttemptView, Capabilities, Changes, Damage, Delivery, Denial, Entry, Event, Key, NativeId, Opening, Provider,
    Purpose, RawJson, Record, RequestView, Restored, Route, SessionName, SpendingView, TurnNumber, TurnStatus, Usage,
    Utc,
};

#[derive(Serialize)]
struct EventLine<'a> {
    seq: Option<u64>,
    at: Option<Utc>,
    turn: Option<TurnNumber>,
    #[serde(flatten)]
    fields: Fields<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Fields<'a> {
    Created {
        cwd: &'a Path,
        settings: RawJson,
    },
    SettingsChanged {
        settings: RawJson,
    },
    AgentSpawned {
        pid: u32,
    },
    LeftRunning {
        pids: Vec<u32>,
    },
    Attached {
        pid: u32,
    },
    AgentReady {
        provider: &'a Provider,
        opening: &'a Opening,
        fresh: bool,
        native_id: &'a NativeId,
        capabilities: &'a Capabilities,
        version: &'a Option<String>,
        resume_command: &'a Option<Vec<String>>,
    },
    Queued {
        text: &'a str,
        images: usize,
        purpose: Purpose,
        key: &'a Option<Key>,
        route: Option<Route>,
    },
    Requested {
        request: RequestView,
    },
    Ended {
        status: TurnStatus,
        delivery: Delivery,
        text: &'a str,
        output: &'a Option<RawJson>,
        denied: &'a [Denial],
        usage: Usage,
        error: Option<Value>,
        changes: &'a Option<Changes>,
    },
    Spent(SpendingView),
    AttemptEnded {
        #[serde(flatten)]
        attempt: AttemptView,
        text: &'a str,
    },
    Validated {
        error: Option<Value>,
    },
    Paused {
        until: Utc,
    },
    Retrying {
        fallback: Option<&'a Provider>,
    },
    Rewound {
        restored: &'a Restored,
    },
    Called {
        key: &'a Option<Key>,
    },
    Answered {
        key: &'a Option<Key>,
    },
    Overruled,
    Damaged {
        message: String,
    },
    TextDelta {
        turn: TurnNumber,
        text: &'a str,
    },
    #[serde(untagged)]
    AsStored(&'a Entry),
}

/// A record as a line of `events`. It leaves out what only `inspect` may show, and what is of use to us alone.
pub fn event(record: &Record, session: &SessionName) -> Event {
    let fields = fields(&record.entry, session);
    Event::new(&EventLine { seq: Some(record.seq), at: Some(record.at.utc()), turn: record.turn, fields })
}

/// Stands in `events` for a line of the journal that cannot be read.
pub fn damage_event(damage: &Damage) -> Event {
    Event::new(&EventLine { seq: None, at: None, turn: None, fields: Fields::Damaged { message: damage.to_string() } })
}

pub fn text_delta(turn: TurnNumber, text: &str) -> Event {
    Event::new(&Fields::TextDelta { turn, text })
}

fn fields<'a>(entry: &'a Entry, session: &SessionName) -> Fields<'a> {
    match entry {
        Entry::Created(new) => Fields::Created { cwd: &new.cwd, settings: RawJson::of(&new.settings.shown()) },
        Entry::SettingsChanged { settings } => Fields::SettingsChanged { settings: RawJson::of(&settings.shown()) },
        Entry::Attached(attacher) => Fields::Attached { pid: attacher.process.pid },
        Entry::AgentSpawned { process, .. } => Fields::AgentSpawned { pid: process.pid },
        Entry::LeftRunning { remnants } => {
            Fields::LeftRunning { pids: remnants.iter().flat_map(|left| &left.roots).map(|root| root.pid).collect() }
        }
        Entry::AgentReady { provider, opening, fresh, readiness } => Fields::AgentReady {
            provider,
            opening,
            fresh: *fresh,
            native_id: &readiness.native_id,
            capabilities: &readiness.capabilities,
            version: &readiness.version,
            resume_command: &readiness.resume_command,
        },
        Entry::Queued { ticket, prompt, route, .. } => Fields::Queued {
            text: &prompt.text,
            images: prompt.images.len(),
            purpose: prompt.purpose,
            key: &ticket.key,
            route: *route,
        },
        Entry::Requested { request, .. } => Fields::Requested { request: request.as_ref().into() },
        Entry::Ended(outcome) => Fields::Ended {
            status: outcome.status.into(),
            delivery: outcome.turn.delivery,
            text: &outcome.turn.text,
            output: &outcome.output,
            denied: &outcome.turn.denied,
            usage: outcome.usage,
            error: outcome.error.as_ref().map(|error| error.to_json(Some(session.as_str()))),
            changes: &outcome.changes,
        },
        Entry::Spent { spending, .. } => Fields::Spent((*spending).into()),
        Entry::AttemptEnded(end) => {
            Fields::AttemptEnded { attempt: attempt::ended(&end.attempt, session), text: &end.text }
        }
        Entry::Validated { error } => {
            Fields::Validated { error: error.as_ref().map(|error| error.to_json(Some(session.as_str()))) }
        }
        Entry::Paused { until } => Fields::Paused { until: until.utc() },
        Entry::Retrying { fallback } => Fields::Retrying { fallback: fallback.as_ref().map(|fallback| &fallback.name) },
        Entry::Rewound { restored, .. } => Fields::Rewound { restored },
        Entry::Called { ticket } => Fields::Called { key: &ticket.key },
        Entry::Answered { ticket, .. } => Fields::Answered { key: &ticket.key },
        Entry::Overruled { .. } => Fields::Overruled,
        // These are public as they are stored.
        Entry::Closed
        | Entry::Reopened
        | Entry::AgentStarting { .. }
        | Entry::ConversationChanged { .. }
        | Entry::AgentStopped { .. }
        | Entry::Held { .. }
        | Entry::Released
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
        | Entry::Checking { .. }
        | Entry::Checked(_)
        | Entry::BranchMoved { .. }
        | Entry::Notice { .. }
        | Entry::NotifyFailed { .. }
        | Entry::Repaired { .. } => Fields::AsStored(entry),
    }
}
