//! Hints that can be pasted as they are, where the caller knows more than the error does.

use serde_json::Value;

use crate::model::{Code, Report, SessionName};
use crate::store::Home;

/// Replaces an error's usual hint with one for this very case, if there is one.
pub fn sharpen(report: &mut Report) {
    let Some(failure) = report.error.as_mut().filter(|failure| failure.hint.is_none()) else { return };
    let Some(session) = report.fields.get("session").and_then(Value::as_str) else { return };
    let goes_on = report.fields.get("status").is_some_and(|status| status == "queued" || status == "running");
    failure.hint = match (failure.code, report.fields.get("turn")) {
        (Code::UnknownSession, _) => {
            namesake(session).map(|name| format!("Did you mean {name}? See: sidecall status {name}"))
        }
        (Code::Interrupted, Some(turn)) if goes_on => {
            Some(format!("The turn goes on; wait for it: sidecall wait {session}:{turn}"))
        }
        _ => None,
    };
}

/// The session whose name is a slip of the fingers away.
fn namesake(typed: &str) -> Option<SessionName> {
    let names = Home::from_env().ok()?.names().ok()?;
    let distance = |name: &SessionName| strsim::osa_distance(&name.as_str().to_lowercase(), &typed.to_lowercase());
    let nearest = names.into_iter().filter(|name| name.as_str() != typed).min_by_key(distance)?;
    (distance(&nearest) <= typed.len() / 3).then_some(nearest)
}
