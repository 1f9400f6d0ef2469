//! Hints that can be pasted as they are, where the caller knows more than the error does.

use serde_json::Value;

use crate::model::{Code, Report, SessionName};
use crate::store::Home;

/// Replaces an error's usual hint with one for this very case, if there is one.
pub fn sharpen(report: &mut Report) {
    let Some(failure) = report.error.as_mut().filter(|failure| failure.hint.is_none()) else { return };
    let Some(session) = report.fields.get("session").and_then(Value::as_str) else { return };
    let request = || report.fields.get("requests")?.get(0);
    let turn = report.fields.get("turn").and_then(Value::as_u64);
    failure.hint = match failure.code {
        Code::UnknownSession => {
            namesake(session).map(|name| format!("Did you mean {name}? See: sidecall status {name}"))
        }
        Code::Waiting => request().map(|request| how_to_decide(session, request)),
        Code::Timeout | Code::Interrupted if report.fields.get("ended_at").is_some_and(Value::is_null) => {
            turn.map(|turn| format!("The turn goes on; wait for it: sidecall wait {session}:{turn}"))
        }
        _ => None,
    };
}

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
        None => format!("Allow it, or add --deny: sidecall approve {session} {id}"),
    }
}

/// The session whose name is a slip of the fingers away.
fn namesake(typed: &str) -> Option<SessionName> {
    let names = Home::from_env().ok()?.names().ok()?;
    let distance = |name: &SessionName| strsim::osa_distance(&name.as_str().to_lowercase(), &typed.to_lowercase());
    let nearest = names.into_iter().filter(|name| name.as_str() != typed).min_by_key(distance)?;
    (distance(&nearest) <= typed.len() / 3).then_some(nearest)
}
