//! What the agent of a further attempt is told, beside the task or in its place.

use crate::model::{Attempt, Delivery, Provider, Settings, tail};
use crate::session::state::Running;

const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// Stands in for the task, which the conversation holds already.
pub(super) fn go_on(running: &Running, settings: &Settings) -> String {
    let mut note = String::new();
    let last = last_sent(running);
    if last.is_some_and(|last| last.provider != settings.provider) {
        note += "Another agent has worked on your last task in the meantime, so look at the files again. ";
    }
    if last.is_some_and(Attempt::met_limit) {
        note += "A usage limit interrupted the work. ";
    }
    note += "Go on with that task until it is done, then give your final answer.";
    note + &failed_check(running, settings)
}

/// Goes ahead of the task, for a conversation that has not had it. It is empty if no agent has.
pub(super) fn preamble(running: &Running, settings: &Settings) -> String {
    if last_sent(running).is_none() {
        return String::new();
    }
    let note = "Work on the task below was begun elsewhere and is not finished. The files may hold part of it.";
    let last_message = match tail(&running.turn.text, MAX_MESSAGE_BYTES) {
        "" => String::new(),
        text => format!(" This was the last message of that work:\n<assistant>{text}</assistant>"),
    };
    format!("{note}{last_message}{}\n\n", failed_check(running, settings))
}

/// Whether this provider was sent the task and never said that it has it.
pub(super) fn is_unconfirmed(running: &Running, provider: &Provider) -> bool {
    !running.attempts.iter().any(|attempt| attempt.provider == *provider && attempt.delivery == Delivery::Accepted)
}

fn last_sent(running: &Running) -> Option<&Attempt> {
    running.attempts.iter().rfind(|attempt| attempt.delivery.may_have_run())
}

/// A check that passes ends the turn, so the last one has failed.
fn failed_check(running: &Running, settings: &Settings) -> String {
    let (Some(result), Some(command)) = (running.checks().last(), running.turn.settings.check(settings)) else {
        return String::new();
    };
    let status = result.exit_status.map(|status| format!(" with exit status {status}")).unwrap_or_default();
    format!(
        "\n\nThe task is done when this command passes, and it last failed{status}: {}\n\
         This is the end of its output:\n<check_output>\n{}\n</check_output>",
        shell_words::join(command),
        result.output
    )
}
