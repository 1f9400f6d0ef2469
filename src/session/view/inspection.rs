//! The replies to `inspect`, `mcp` and `rewind`.

use serde_json::Value;

use super::status::Presence;
use super::turn;
use crate::model::{
    Failure, Finding, HistoryEntry, Inspection, InspectionView, Report, RequestDetail, RequestView, Restored,
    RewindView, Rule, SubjectView, Topic, TurnNumber, TurnView, redact, to_json,
};
use crate::session::state::{History, State, history};

/// An open request as it was before redaction.
pub struct Original {
    pub preview: Option<String>,
    pub input: Value,
}

/// `inspect request`. If `original` finds the request by its digest, that is shown in place of what is stored.
pub fn stored_request<'a>(
    state: &State,
    history: &dyn History,
    name: &str,
    presence: Presence,
    original: impl FnOnce(&str) -> Option<&'a Original>,
    always: impl FnOnce(&str) -> Option<Vec<Rule>>,
) -> Result<Report, Failure> {
    let mut detail = request_detail(state, history, name, presence)?;
    detail.always = always(&detail.digest);
    if let Some(original) = original(&detail.digest) {
        reveal(&mut detail, original);
    }
    Ok(report(state, Finding::Request(Box::new(detail))))
}

/// What the agent said about `topic`, redacted.
pub fn agent_answer(state: &State, topic: Topic, answer: Inspection) -> Report {
    let mut answer = to_json(answer);
    redact::input(&mut answer);
    report(state, Finding::of_agent(topic, answer))
}

pub fn rewound(state: &State, turn: TurnNumber, dry_run: bool, restored: Restored) -> Report {
    Report::of(RewindView { session: state.name.clone(), turn, dry_run, restored, replayed: None })
}

fn report(state: &State, finding: Finding) -> Report {
    Report::of(InspectionView { session: state.name.clone(), finding, replayed: None })
}

/// One turn of `inspect history`. The whole is never in memory, since it grows without bound.
pub fn history_entry(
    state: &State,
    history: &dyn History,
    number: TurnNumber,
    presence: Presence,
) -> Result<HistoryEntry, Failure> {
    let prompt = history::prompt(history, number)?.map(|(prompt, _)| prompt.text);
    let TurnView { provider, turn, status, text, usage, origin, started_at, ended_at, .. } =
        turn::find(state, history, number, presence)?.body;
    let rewound = state.is_rewound(number);
    Ok(HistoryEntry { provider, turn, status, text, usage, origin, started_at, ended_at, prompt, rewound })
}

fn request_detail(
    state: &State,
    history: &dyn History,
    name: &str,
    presence: Presence,
) -> Result<RequestDetail, Failure> {
    let (stored, input) = history::request(history, name)?;
    let open = state.requests.iter().find(|open| open.digest == stored.digest && presence != Presence::Asleep);
    let request = RequestView::from(open.unwrap_or(&stored));
    Ok(RequestDetail { request, open: open.is_some(), digest: stored.digest, input, always: None })
}

fn reveal(detail: &mut RequestDetail, original: &Original) {
    detail.input.clone_from(&original.input);
    if let (SubjectView::Approval(approval), Some(preview)) = (&mut detail.request.subject, &original.preview) {
        (approval.preview, approval.truncated, approval.redacted) = (Some(preview.clone()), false, false);
    }
}
