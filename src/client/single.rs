//! Calls to one session, each of which blocks until its reply. It knows nothing of sockets.

use std::time::{Duration, SystemTime};

use super::call::new_call;
use super::call_set::CallSet;
use super::deadline::Deadline;
use super::pending_call::PendingCall;
use super::stored::Stored;
use super::{hung, inside};
use crate::model::{
    Call, CancelTarget, Capability, Code, Creation, Entry, Event, Failure, Op, Record, Report, SessionState, Span,
    StatusView, TurnNumber,
};
use crate::store::SessionDir;

/// The 25 s that a cancel may take, and time to hear of it.
pub const CANCEL_TIMEOUT: Span = Span::seconds(30);
/// How long a sidecar that has answered a `close` gets to exit. One that stays for a `--notify` command gets less.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// Shows a call's progress.
pub trait EventSink {
    /// Takes the events that have come, which may be none. An error ends the call.
    fn show(&mut self, events: Vec<Event>) -> Result<(), Failure>;

    /// How soon `show` is wanted again even if nothing happens.
    fn redraw_interval(&self) -> Option<Duration> {
        None
    }
}

impl EventSink for () {
    fn show(&mut self, _: Vec<Event>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Makes calls to one session, and never to a later one of the same name.
pub struct Client {
    dir: SessionDir,
    session_id: Option<String>,
    /// The id of the latest call that sent a prompt to a sidecar.
    prompt_call: Option<String>,
}

/// A throwaway session or an `attach` lasts as long as this.
pub struct Lease {
    _connection: PendingCall,
}

impl Client {
    pub fn new(dir: SessionDir) -> Self {
        Self { dir, session_id: None, prompt_call: None }
    }

    pub fn dir(&self) -> &SessionDir {
        &self.dir
    }

    /// False if the session exists already.
    pub fn create(&self, creation: Creation) -> Result<bool, Failure> {
        let entry = Entry::Created(Box::new(creation));
        self.dir.create(&Record { seq: 1, at: SystemTime::now().into(), turn: None, entry })
    }

    /// A call with no key and no progress to show.
    pub fn send(&mut self, op: Op, deadline: Deadline) -> Report {
        self.call(new_call(op, None), deadline, &mut ())
    }

    pub fn call(&mut self, call: Call, deadline: Deadline, sink: &mut dyn EventSink) -> Report {
        if let Err(failure) = inside::check_call(&self.dir, &call.op) {
            return Report::from(failure).about(self.dir.name());
        }
        let (pending, mut reply) = if matches!(call.op, Op::Close { force: true, .. }) {
            let mut killed = Vec::new();
            let (pending, mut reply) = self.close_by_force(call, deadline, &mut killed);
            reply.warnings.extend(killed);
            (pending, reply)
        } else {
            self.complete_with_fitting_sidecar(call, deadline, sink)
        };
        if reply.view().is_replayed() && self.lacks_safeguards_of(pending.call()) {
            let warning = "a repeat changes no setting, and this call's --deny or --untrusted is not in force";
            reply.warnings.push(warning.to_owned());
        }
        await_exit(&pending, &reply);
        reply
    }

    /// Closes the session by force, and keeps apart the warnings about a hung sidecar that had to be killed.
    pub(super) fn close_for_removal(&mut self, deadline: Deadline, killed: &mut Vec<String>) -> Report {
        let (pending, reply) =
            self.close_by_force(new_call(Op::Close { force: true, keep: false }, None), deadline, killed);
        await_exit(&pending, &reply);
        reply
    }

    /// Kills a sidecar that is stopped or hung, and has the next one do the closing.
    fn close_by_force(&mut self, call: Call, deadline: Deadline, killed: &mut Vec<String>) -> (PendingCall, Report) {
        if hung::is_suspended(&self.dir) {
            killed.extend(hung::end(&self.dir).into_iter().flatten());
        }
        let (pending, reply) = self.complete(call, deadline, &mut ());
        let Some(warnings) = pending.met_hung_sidecar().then(|| hung::end(&self.dir)).flatten() else {
            return (pending, reply);
        };
        killed.extend(warnings);
        self.complete(pending.into_call(), Deadline::after(CANCEL_TIMEOUT), &mut ())
    }

    /// Whether the call names a `--deny` rule or `--untrusted` that the session does not have.
    fn lacks_safeguards_of(&self, call: &Call) -> bool {
        let Some(change) = call.op.change().filter(|change| !change.needs().is_empty()) else { return false };
        Stored::read(&self.dir).is_ok_and(|stored| {
            let settings = &stored.state.settings;
            change.deny.iter().flatten().any(|rule| !settings.deny.contains(rule))
                || change.untrusted == Some(true) && !settings.untrusted()
        })
    }

    pub fn lease(&mut self, deadline: Deadline) -> Result<Lease, Failure> {
        let (lease, reply) = self.call_and_stay(new_call(Op::Lease, None), deadline);
        reply.error.map_or(Ok(lease), Err)
    }

    /// Makes a call whose connection stays open after the reply.
    pub fn call_and_stay(&mut self, call: Call, deadline: Deadline) -> (Lease, Report) {
        let (pending, reply) = self.complete_with_fitting_sidecar(call, deadline, &mut ());
        (Lease { _connection: pending }, reply)
    }

    /// The `self_control` that this process would get if it waited for `turn`, or else for the turn in hand.
    pub fn refusal_to_wait(&self, turn: Option<TurnNumber>, deadline: Deadline) -> Option<Failure> {
        // With no such turn nothing is refused, and a `wait` would set a resting queue going.
        let in_hand = Stored::read(&self.dir).ok()?.state.turn_in_hand()?;
        let call = new_call(Op::Wait { turn: turn.or(Some(in_hand)) }, None);
        let mut calls = CallSet::new([PendingCall::new(self.dir.clone(), None, call, deadline).into_probe()]);
        while !calls.is_done() {
            calls.poll(None).ok()?;
        }
        calls.into_calls().pop()?.1?.error.filter(|failure| failure.code == Code::SelfControl)
    }

    pub fn has_sent_prompt(&self) -> bool {
        self.prompt_call.is_some()
    }

    /// Cancels the turn that this client sent, and returns it. `None` if it is not known to have sent one.
    pub fn cancel_own_turn(&mut self) -> Option<Report> {
        let target = CancelTarget::SentBy(self.prompt_call.clone()?);
        let reply = self.send(Op::Cancel { target, grace: None }, Deadline::after(CANCEL_TIMEOUT));
        reply.turn().is_some().then_some(reply)
    }

    /// Puts the session to sleep if nothing is lost by that, so that the next call starts a sidecar of this release.
    fn retire_idle_sidecar(&mut self, deadline: Deadline) -> bool {
        self.send(Op::Status, deadline).status().is_some_and(is_replaceable)
            && self.send(Op::Close { force: false, keep: true }, deadline).error.is_none()
    }

    fn complete_with_fitting_sidecar(
        &mut self,
        call: Call,
        deadline: Deadline,
        sink: &mut dyn EventSink,
    ) -> (PendingCall, Report) {
        let (pending, reply) = self.complete(call, deadline, sink);
        if pending.met_older_sidecar() && self.retire_idle_sidecar(deadline) {
            return self.complete(pending.into_call(), deadline, sink);
        }
        (pending, reply)
    }

    fn complete(&mut self, call: Call, deadline: Deadline, sink: &mut dyn EventSink) -> (PendingCall, Report) {
        let mut calls = CallSet::new([PendingCall::new(self.dir.clone(), self.session_id.clone(), call, deadline)]);
        let mut polled = Ok(());
        while polled.is_ok() && !calls.is_done() {
            polled = calls.poll(sink.redraw_interval()).and_then(|events| sink.show(events));
        }
        let (mut pending, reply) = calls.into_calls().swap_remove(0);
        let reply = reply.unwrap_or_else(|| {
            pending.give_up(polled.err().unwrap_or_else(|| Failure::new(Code::Internal, "the call has no reply")))
        });
        self.session_id = pending.session_id().map(str::to_owned);
        if matches!(pending.call().op, Op::Prompt { .. }) && pending.was_sent() {
            self.prompt_call = Some(pending.call().id.clone());
        }
        (pending, reply.about(self.dir.name()))
    }
}

/// After a `close` that has worked, gives its sidecar time to exit.
fn await_exit(pending: &PendingCall, reply: &Report) {
    if reply.error.is_none()
        && !reply.view().is_replayed()
        && let Some(sidecar) = pending.closed_sidecar()
    {
        let notifies = reply.status().is_some_and(StatusView::notifies);
        let _ = sidecar.wait(Some(if notifies { EXIT_TIMEOUT / 10 } else { EXIT_TIMEOUT }));
    }
}

fn is_replaceable(status: &StatusView) -> bool {
    let is_at_rest =
        matches!(status.state.known(), Some(SessionState::Idle | SessionState::Asleep | SessionState::Closed));
    let can_resume = status.capabilities.contains(&Capability::Resume.into());
    let keeps_conversation = can_resume || status.agent_pid.is_none() || status.last_turn.is_none();
    is_at_rest && status.tasks.is_empty() && keeps_conversation
}
