//! Hints that can be pasted as they are, where the caller knows more than the error does.

use serde_json::Value;

use crate::model::{Code, Failure, Reason, Report, SessionName};
use crate::store::Home;

/// Replaces an error's hint with one for this very case, if there is one.
pub fn sharpen(report: &mut Report) {
    let session = report.fields.get("session").and_then(Value::as_str);
    let (Some(failure), Some(Ok(session))) = (&mut report.error, session.map(str::parse::<SessionName>)) else {
        return;
    };
    let Ok(home) = Home::from_env() else { return };
    let goes_on = report.fields.get("status").is_some_and(|status| status == "queued" || status == "running");
    let sharper = match (failure.code, report.fields.get("turn"), &failure.hint) {
        (Code::UnknownSession, _, None) => {
            namesake(&home, session.as_str()).map(|name| format!("Did you mean {name}? See: sidecall status {name}"))
        }
        (Code::UnknownSession, ..) => None,
        _ if !home.session(&session).exists() => without_session(failure, &session).map(str::to_owned),
        (Code::Interrupted, Some(turn), None) if goes_on => {
            Some(format!("The turn goes on; wait for it: sidecall wait {session}:{turn}"))
        }
        (Code::Timeout, None, None) => Some(format!("See what became of it: sidecall status {session}")),
        _ => None,
    };
    failure.hint = sharper.or(failure.hint.take());
}

/// A hint cannot send anyone to a session that is gone: a throwaway one, or one that never got started.
fn without_session(failure: &Failure, session: &SessionName) -> Option<&'static str> {
    let error = failure.to_json(Some(session.as_str()));
    let words: Vec<_> = error["hint"].as_str()?.split([' ', ':']).collect();
    words
        .windows(3)
        .find(|call| matches!(call, ["sidecall", verb, name] if *verb != "launch" && *name == session.as_str()))?;
    Some(match failure.code {
        _ if failure.reason == Some(Reason::AnswerCut) => "`text` has the start; ask for a shorter answer",
        _ if failure.reason == Some(Reason::ContextFull) => "Send less at once, or use a larger model: --model MODEL",
        _ if failure.reason == Some(Reason::Overloaded) => "Try again later, or with another model: --model MODEL",
        Code::Timeout => "Allow more time: --timeout 2h",
        Code::StartTimeout => "Run the agent once by hand in that directory, or launch it with: --timeout 5m",
        Code::TurnLimit => "Allow a longer turn: --turn-limit 1h",
        Code::AgentSilent => "Allow a longer silence: --silence-limit 1h",
        Code::Denied | Code::Waiting => "Allow what is safe: --allow RULE",
        Code::AuthRequired => "Log in with the agent's own client, or add: --env-file FILE",
        Code::RateLimited => "Try again later, or with another agent: --provider PROVIDER",
        Code::Unsupported => "Leave that out, or use another agent: --provider PROVIDER",
        Code::ConversationLost => "See the agent's own conversations: sidecall list --native --provider PROVIDER",
        Code::TooLarge => "Save it as a file, and send a prompt that names it",
        _ => "No session is left to look into. To keep one, launch it first: sidecall launch --help",
    })
}

/// The session whose name is a slip of the fingers away.
fn namesake(home: &Home, typed: &str) -> Option<SessionName> {
    let names = home.names().ok()?;
    let distance = |name: &SessionName| strsim::osa_distance(&name.as_str().to_lowercase(), &typed.to_lowercase());
    let nearest = names.into_iter().filter(|name| name.as_str() != typed).min_by_key(distance)?;
    (distance(&nearest) <= typed.len() / 3).then_some(nearest)
}
