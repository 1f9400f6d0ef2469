//! Taking a call: the checks that all calls pass, and the way to the rule for each.

use super::jobs::{self, Work};
use super::mcp::McpJob;
use super::receipts::{self, Precedent};
use super::rewind::Rewind;
use super::waiters::Awaited;
use super::{CallerId, State, Step, Tick, cancel, view};
use crate::model::{Call, Change, Code, Delivery, Failure, Inspect, Op, Report, Span, Ticket, TurnNumber, Until};

/// All of a call but what it asks for.
pub(super) struct Caller {
    pub id: CallerId,
    pub ticket: Ticket,
    pub deadline: Option<Tick>,
    pub stream: bool,
    pub replayed: bool,
}

/// Refuses a new call that does not fit the session.
pub(super) fn check(state: &State, op: &Op) -> Result<(), Failure> {
    if let Some(change) = op.change() {
        check_identity(state, change)?;
    }
    let needs_agent = match op {
        Op::Prompt { .. } | Op::Rewind { .. } | Op::Mcp { .. } | Op::Inspect { subject: Inspect::Agent(_) } => true,
        Op::Set { change } => jobs::concerns_agent(&state.settings, change),
        _ => false,
    };
    if state.closed && needs_agent {
        return Err(closed(state));
    }
    Ok(())
}

fn check_identity(state: &State, change: &Change) -> Result<(), Failure> {
    let name = &state.name;
    if let Some(cwd) = change.cwd.as_ref().filter(|cwd| **cwd != state.cwd) {
        let message = format!("session {name} is in {}, not {}", state.cwd.display(), cwd.display());
        return Err(Failure::new(Code::CwdMismatch, message));
    }
    let provider = change.provider.as_ref().unwrap_or(&state.settings.provider);
    let own = state.conversations.get(provider).map(|own| &own.native_id);
    match &change.native_id {
        Some(id) if own != Some(id) => {
            let own = own.map_or("none".to_owned(), ToString::to_string);
            let message = format!("the {provider} conversation of session {name} is {own}, not {id}");
            Err(Failure::new(Code::NativeIdMismatch, message))
        }
        _ => Ok(()),
    }
}

pub(super) fn closed(state: &State) -> Failure {
    Failure::new(Code::SessionClosed, format!("session {} is closed", state.name))
}

pub(super) fn no_active_turn(state: &State) -> Failure {
    Failure::new(Code::NoActiveTurn, format!("session {} has no running turn", state.name))
}

pub(super) fn unsupported(provider: impl std::fmt::Display, what: &str) -> Failure {
    Failure::new(Code::Unsupported, format!("this {provider} agent does not support {what}"))
}

pub(super) fn awaited_turn(state: &State, named: Option<TurnNumber>) -> Result<TurnNumber, Failure> {
    named.or(state.last_sent).ok_or_else(|| {
        Failure::new(Code::UnknownTurn, format!("session {} has had no prompt yet", state.name))
            .with_hint(format!("Send one: sidecall prompt {} TEXT", state.name))
    })
}

/// The report of a call that was turned away.
pub(super) fn refusal(state: &State, op: &Op, failure: Failure) -> Report {
    refusal_of(state, op.sends_text(), failure)
}

pub(super) fn refusal_of(state: &State, sends_text: bool, failure: Failure) -> Report {
    // If the journal cannot be read, an earlier try of the call may be in it.
    let delivery = if failure.code == Code::StorageFailed { Delivery::Unknown } else { Delivery::NotDispatched };
    let report = view::about(state).failing(failure);
    if sends_text { report.with("delivery", delivery) } else { report }
}

impl Step<'_> {
    pub(super) fn call(&mut self, caller: CallerId, call: Call, from_agent: bool) {
        let sends_text = call.op.sends_text();
        if let Err(failure) = self.admit(caller, call, from_agent) {
            let report = refusal_of(self.state, sends_text, failure);
            self.reply(caller, report);
        }
    }

    fn admit(&mut self, id: CallerId, call: Call, from_agent: bool) -> Result<(), Failure> {
        let (ticket, deadline) = (receipts::ticket(&call), self.now.after(call.timeout));
        let mut caller = Caller { id, ticket, deadline, stream: call.stream, replayed: false };
        let precedent = receipts::precedent(self, &call)?;
        let only_looks = matches!(call.op, Op::Wait { .. }) && call.timeout == Span::seconds(0);
        let was_awake = self.tenure.runs_queue;
        if !only_looks {
            self.tenure.called(&call.op);
        }
        if self.repeat(&mut caller, &call.op, precedent) {
            return Ok(());
        }
        check(self.state, &call.op)?;
        if from_agent && self.controls_itself(&call.op) {
            let message = "an agent cannot decide its own session's requests or change its settings";
            return Err(Failure::new(Code::SelfControl, message));
        }
        self.route(&caller, call.op, was_awake)
    }

    /// Treats a call like the one that it repeats. False if it is still to be done.
    fn repeat(&mut self, caller: &mut Caller, op: &Op, precedent: Precedent) -> bool {
        match precedent {
            Precedent::None => return false,
            Precedent::Answered(report) => self.reply(caller.id, report),
            Precedent::Turn { number, replayed } => {
                caller.replayed = replayed;
                let until = if let Op::Prompt { until, .. } = op { *until } else { Until::Done };
                self.wait_for_turn(caller, number, until);
            }
            Precedent::Begun { call: first, turn, replayed } => {
                caller.replayed = replayed;
                if self.waiters.is_under_way(&first) {
                    self.waiters.add(caller, Awaited::Operation(first));
                } else if let Some(report) = self.cut_short(op, turn) {
                    self.reply(caller.id, receipts::mark(report, replayed));
                } else {
                    return false;
                }
            }
        }
        true
    }

    fn route(&mut self, caller: &Caller, op: Op, was_awake: bool) -> Result<(), Failure> {
        if let Op::Inspect { subject } = &op
            && let Some(mut report) = view::inspection(self.state, self, subject, self.presence())?
        {
            self.unredacted.reveal(&mut report);
            self.reply(caller.id, report);
            return Ok(());
        }
        match op {
            Op::Status => self.reply(caller.id, self.status()),
            Op::Wait { turn } => self.wait_for_turn(caller, awaited_turn(self.state, turn)?, Until::Done),
            Op::Decide { request, choice, wait } => self.decide_request(caller, &request, &choice, wait)?,
            Op::Steer { text, typed_bytes } => self.steer(caller, text, typed_bytes)?,
            Op::Cancel { target, grace } => self.cancel(caller, target, grace)?,
            Op::Close { force, keep } => self.close(caller, force, keep),
            Op::Lease => self.lease(caller.id),
            _ if self.tenure.is_leaving() => {
                self.waiters.add(caller, Awaited::Departure { sends_text: op.sends_text() });
            }
            Op::Prompt { prompt, change, until, .. } => self.enqueue(caller, prompt, change, until, was_awake)?,
            Op::Open { change, overrules } => self.add_change(caller, Work::Open(change), overrules),
            Op::Set { change } => self.add_change(caller, Work::Set(change), true),
            Op::Inspect { subject: Inspect::Agent(topic) } => self.add_job(caller, Work::Inspect(topic)),
            Op::Inspect { .. } => {}
            Op::Rewind { turn, files, conversation, dry_run } => {
                self.add_rewind(caller, Rewind { turn, files, conversation, dry_run })?;
            }
            Op::Mcp { action, server } => self.add_job(caller, Work::Mcp(McpJob::new(action, server))),
        }
        Ok(())
    }

    /// The reply to a call that an earlier sidecar began and never answered. `None` if it can just be done again.
    fn cut_short(&self, op: &Op, turn: Option<TurnNumber>) -> Option<Report> {
        let unknown = |what| Failure::new(Code::Lost, format!("the sidecar died, and it is not known whether {what}"));
        match (op, turn) {
            (Op::Cancel { .. }, Some(turn)) if !self.state.is_open(turn) => Some(cancel::past(self.state, self, turn)),
            (Op::Steer { .. }, Some(turn)) => Some(
                self.show_turn(turn).with("delivery", Delivery::Unknown).failing(unknown("the agent got the guidance")),
            ),
            (Op::Rewind { dry_run: false, .. }, _) => {
                Some(view::about(self.state).failing(unknown("the rewind was done")))
            }
            _ => None,
        }
    }

    fn controls_itself(&self, op: &Op) -> bool {
        let settings = &self.state.settings;
        let changes = |change: &Change| change.context.is_some() || settings.changed(change) != *settings;
        matches!(op, Op::Decide { .. } | Op::Mcp { .. }) || op.change().is_some_and(changes)
    }
}
