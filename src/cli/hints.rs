//! Hints that can be pasted as they are, where the caller knows more than the error does.

use crate::model::{Code, Failure, Reason, Report, SessionName, View};
use crate::store::Home;

/// Replaces an error's hint with one for this very case, if there is one.
pub fn refine(report: &mut Report) {
    let view = report.body.view();
    let (Some(failure), Some(session)) = (&mut report.error, view.session()) else { return };
    let Ok(home) = Home::from_env() else { return };
    let specific = match (failure.code, view, &failure.hint) {
        (Code::UnknownSession, _, None) => similar_name(&home, session.as_str())
            .map(|name| format!("Did you mean {name}? See: sidecall status {name}")),
        (Code::UnknownSession, ..) => None,
        _ if !home.session(session).exists() => without_session(failure, session).map(str::to_owned),
        (Code::Interrupted, View::Turn(turn), None) if turn.goes_on() => {
            Some(format!("The turn goes on; wait for it: sidecall wait {session}:{}", turn.turn))
        }
        (Code::Timeout, View::Status(_) | View::Inspection(_) | View::Bare(_), None) => {
            Some(format!("See what became of it: sidecall status {session}"))
        }
        _ => None,
    };
    failure.hint = specific.or(failure.hint.take());
}

/// A hint cannot send anyone to a session that is gone: a throwaway one, or one that never got started.
fn without_session(failure: &Failure, session: &SessionName) -> Option<&'static str> {
    let hint = failure.hint_for(Some(session.as_str()));
    let words: Vec<_> = hint.split([' ', ':']).collect();
    words.windows(3).find(|call| match call {
        ["sidecall", "launch", _] => false,
        ["sidecall", _, name] | [_, "--fork", name] => *name == session.as_str(),
        _ => false,
    })?;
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
        Code::CheckFailed => "`attempts` has what the check said; allow more of them: --tries N",
        Code::OverBudget => "Allow more: --budget AMOUNT or --turn-budget AMOUNT",
        Code::TooLarge => "Save it as a file, and send a prompt that names it",
        _ => "No session is left to look into. To keep one, launch it first: sidecall launch --help",
    })
}

/// The session whose name `typed` is most likely a typo of.
fn similar_name(home: &Home, typed: &str) -> Option<SessionName> {
    let names = home.names().ok()?;
    let distance = |name: &SessionName| strsim::osa_distance(&name.as_str().to_lowercase(), &typed.to_lowercase());
    let nearest = names.into_iter().filter(|name| name.as_str() != typed).min_by_key(distance)?;
    (distance(&nearest) <= typed.len() / 3).then_some(nearest)
}
