//! The status of a session.

use crate::model::{
    Attention, Code, Concern, Detached, DetachedView, LastTurn, RawJson, Report, RequestView, SessionState, StatusView,
    Task, Timestamp, TurnNumber, TurnStatus,
};
use crate::session::state::{Hold, Running, State};

/// Whether a sidecar has the session. Without one, whatever the state shows an agent doing has died.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Presence {
    Asleep,
    Live { sidecar_pid: u32 },
}

pub fn status(state: &State, presence: Presence, detached: &[Detached]) -> Report {
    let (sidecar_pid, agent, requests, tasks) = match presence {
        Presence::Live { sidecar_pid } => {
            (Some(sidecar_pid), state.agent_process(), state.requests.as_slice(), state.tasks.as_slice())
        }
        Presence::Asleep => Default::default(),
    };
    let conversation = state.conversation();
    let capabilities = conversation.iter().flat_map(|own| own.capabilities.iter().flatten());
    let mut report = Report::of(StatusView {
        session: state.name.clone(),
        state: session_state(state, presence).into(),
        provider: state.settings.provider.clone().into(),
        native_id: conversation.map(|own| own.native_id.clone()),
        cwd: state.cwd.clone(),
        settings: RawJson::of(&state.settings.shown()),
        capabilities: capabilities.map(|&capability| capability.into()).collect(),
        last_turn: last_turn(state, presence),
        queued: state.queue.len() - state.maybe_sent().count(),
        requests: requests.iter().map(RequestView::from).collect(),
        tasks: tasks.iter().map(|task| task.clone().into()).collect(),
        sidecar_pid,
        agent_pid: agent.map(|process| process.pid),
        agent_version: conversation.and_then(|own| own.version.clone()),
        usage: state.usage.total(),
        spent: state.spent().into(),
        paused_until: state.paused_until().map(Timestamp::utc),
        branch: state.worktree.as_ref().map(|worktree| worktree.branch.clone()),
        fallback: state
            .running
            .as_ref()
            .map_or_else(|| state.last_fallback.clone(), Running::fallback_name)
            .map(Into::into),
        setbacks: Some(setbacks(state, presence).map(Into::into).collect()),
        detached: detached.iter().map(|it| DetachedView { pid: it.process.pid, command: it.command.clone() }).collect(),
        attached: state.is_attached(),
        held_by: if let Some(Hold::Client { pid }) = state.hold { Some(pid) } else { None },
        resume_command: conversation.and_then(|own| own.resume_command.clone()),
        updated_at: state.updated_at.utc().into(),
        replayed: None,
    });
    report.warnings = damage_warnings(state);
    if !state.closed {
        report.warnings.extend(stopped_tasks(state));
    }
    report
}

/// A warning for each background task that ended only because its agent did.
pub fn stopped_tasks(state: &State) -> impl Iterator<Item = String> {
    state.stopped_tasks.iter().map(Task::stopped_warning)
}

pub(super) fn damage_warnings(state: &State) -> Vec<String> {
    state.garbled.iter().chain(&state.mended).map(ToString::to_string).collect()
}

/// The status of the turn that has been dispatched and has not ended.
pub(super) fn running_status(state: &State, running: TurnNumber, presence: Presence) -> TurnStatus {
    match presence {
        Presence::Asleep if state.between_attempts().is_some() => TurnStatus::Running,
        Presence::Asleep => TurnStatus::Lost,
        Presence::Live { .. } if state.requests_of(running).next().is_some() => TurnStatus::Waiting,
        Presence::Live { .. } => TurnStatus::Running,
    }
}

/// Those that are on record, and then the losses that the next sidecar will record.
fn setbacks(state: &State, presence: Presence) -> impl Iterator<Item = Concern> {
    let abandoned = state.running_turn().filter(|&turn| running_status(state, turn, presence) == TurnStatus::Lost);
    let unrecorded = abandoned.into_iter().chain(state.maybe_sent().map(|turn| turn.number));
    let loss = |turn| Concern::ongoing(Attention::Lost, Some(turn), Some(Code::Lost));
    state.setbacks.iter().cloned().chain(unrecorded.map(loss))
}

fn last_turn(state: &State, presence: Presence) -> Option<LastTurn> {
    let running = state.running_turn().map(|turn| (turn, running_status(state, turn, presence)));
    let ended = state.last_ended.map(|(turn, ending)| (turn, ending.into()));
    let queued = state.queue.front().map(|turn| (turn.number, TurnStatus::Queued));
    running.or(ended).or(queued).map(|(turn, status)| LastTurn { turn, status: status.into() })
}

fn session_state(state: &State, presence: Presence) -> SessionState {
    let (live, has_queue) = (presence != Presence::Asleep, !state.queue.is_empty());
    if live && !state.requests.is_empty() {
        SessionState::Waiting
    } else if live && state.running.is_some() {
        SessionState::Running
    } else if state.closed {
        SessionState::Closed
    } else if !live {
        SessionState::Asleep
    } else if state.hold.is_some() {
        SessionState::Idle
    } else if state.process.as_ref().map_or(has_queue, |process| !process.ready) {
        SessionState::Starting
    } else if has_queue {
        SessionState::Running
    } else {
        SessionState::Idle
    }
}
