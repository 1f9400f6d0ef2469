//! Holds an agent's events to the limits on what the state keeps of them.

use crate::model::{AgentEvent, Ask, Code, Failure, Question, digest, head, limits};
use crate::session::output::storable;

/// An id that we must be able to give back.
const MAX_ID_BYTES: usize = 64 << 10;
/// A name, a version, or an id that is only shown.
const MAX_NAME_BYTES: usize = 1 << 10;
const MAX_TASKS: usize = 1_000;
const MAX_QUESTIONS: usize = 100;
const MAX_OPTIONS: usize = 1_000;
const MAX_QUESTION_BYTES: usize = 1 << 20;

/// The event with its names cut to size, or else the failure of an agent that is past a limit.
pub fn bounded(mut event: AgentEvent) -> AgentEvent {
    match bound(&mut event) {
        Ok(()) => event,
        Err(excess) => AgentEvent::Failed(Failure::new(Code::AgentError, format!("the agent {excess}"))),
    }
}

/// Why these questions cannot be put to a caller, if they cannot.
pub fn excess_of(questions: &[Question]) -> Option<String> {
    let texts = questions.iter().flat_map(|one| one.options.iter().chain(&one.topic).chain([&one.question]));
    let limit = if questions.len() > MAX_QUESTIONS {
        format!("{MAX_QUESTIONS} at once")
    } else if questions.iter().any(|question| question.options.len() > MAX_OPTIONS) {
        format!("{MAX_OPTIONS} options each")
    } else if texts.map(String::len).sum::<usize>() > MAX_QUESTION_BYTES {
        limits::size(MAX_QUESTION_BYTES)
    } else {
        return None;
    };
    Some(format!("the agent's questions were dismissed, since they are past the limit of {limit}"))
}

fn bound(event: &mut AgentEvent) -> Result<(), String> {
    match event {
        AgentEvent::Ready(readiness) => readiness.version.iter_mut().for_each(shorten),
        AgentEvent::ToolStarted { id, tool, .. } => [id, tool].into_iter().for_each(shorten),
        AgentEvent::ToolEnded { id, .. } => shorten(id),
        AgentEvent::Denied(denial) => {
            denial.id.iter_mut().chain([&mut denial.tool]).for_each(shorten);
            denial.reason = denial.reason.as_deref().map(storable::text);
        }
        AgentEvent::Accepted { native_turn: Some(id) } => check_id(id)?,
        AgentEvent::Asked { handle, ask, .. } => {
            check_id(handle)?;
            if let Ask::Approval(action) = ask {
                shorten(&mut action.tool);
            }
        }
        AgentEvent::Screen { action, .. } => shorten(&mut action.tool),
        AgentEvent::Tasks(tasks) if tasks.len() > MAX_TASKS => {
            return Err(format!("is past the limit of {MAX_TASKS} background tasks and subagents"));
        }
        AgentEvent::Tasks(tasks) => tasks.iter().try_for_each(|task| check_id(&task.id))?,
        _ => {}
    }
    Ok(())
}

fn check_id(id: &str) -> Result<(), String> {
    if id.len() <= MAX_ID_BYTES {
        Ok(())
    } else {
        Err(format!("sent an id past the limit of {}", limits::size(MAX_ID_BYTES)))
    }
}

/// A digest stands for the rest, so that ids stay apart. What has been shortened once stays as it is.
fn shorten(name: &mut String) {
    if name.len() > MAX_NAME_BYTES {
        *name = format!("{}…{}", head(name, MAX_NAME_BYTES / 2), digest([name.as_str()]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Task, TaskKind};

    #[test]
    fn an_agent_past_a_limit_fails_with_its_name() {
        let task =
            |id: &str| Task { id: id.into(), kind: TaskKind::Shell, description: String::new(), scheduled: false };
        let most = AgentEvent::Tasks(vec![task("t"); MAX_TASKS]);
        assert_eq!(bounded(most.clone()), most);
        let long = "x".repeat(MAX_ID_BYTES + 1);
        for (event, limit) in [
            (AgentEvent::Tasks(vec![task("t"); MAX_TASKS + 1]), "1000 background tasks"),
            (AgentEvent::Tasks(vec![task(&long)]), "64 KiB"),
            (AgentEvent::Accepted { native_turn: Some(long) }, "64 KiB"),
        ] {
            assert!(matches!(bounded(event), AgentEvent::Failed(failure) if failure.message.contains(limit)));
        }
    }
}
