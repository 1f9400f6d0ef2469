//! Routes what callers do: their calls, their hanging up, and signals.

use super::parts::Coordinator;
use crate::model::{Attacher, Call, Control, Decider, Failure, Inspect, Op, Purpose, Span, Until, check_call_size};
use crate::session::calls::waiting::wait_for_turn;
use crate::session::calls::{admission, deadlock, idempotency};
use crate::session::commands::{
    AfterCancel, Command, Mcp, PendingControl, QueuedCommand, Rewind, Set, SetVerb, Steer, approve,
};
use crate::session::output::{Awaited, Caller, Operation, Repeat, Transaction, mark_replayed};
use crate::session::ports::{CallerId, Effect, Sender};
use crate::session::shutdown::{CLOSE_TIMEOUT, close_session};
use crate::session::turns::{CANCEL_GRACE, HaltReason, SHORT_GRACE, queue};
use crate::session::view;

impl Coordinator {
    pub fn call(&mut self, tx: &mut Transaction, caller: CallerId, call: Call, sender: Sender) {
        let sends_text = call.op.traits().sends_text;
        if let Err(failure) = self.admit(tx, caller, call, sender) {
            tx.reply(caller, view::refusal(tx.state(), sends_text, failure));
        }
    }

    fn admit(&mut self, tx: &mut Transaction, id: CallerId, call: Call, sender: Sender) -> Result<(), Failure> {
        check_call_size(&call)?;
        let (ticket, deadline) = (idempotency::ticket(&call), tx.now.after(call.timeout));
        let mut caller = Caller { id, ticket, deadline, stream: call.stream, attended: call.attended, replayed: false };
        let prior = idempotency::prior_call(tx, &call)?;
        let was_awake = self.runs_queue;
        let only_looks = matches!(call.op, Op::Wait { .. }) && call.timeout == Span::seconds(0);
        if !only_looks {
            self.idle.called(&call.op);
            if call.op.traits().runs_queue {
                self.runs_queue = true;
                self.cancels.set_just_lost(None);
            }
        }
        if let Some(refusal) = deadlock::refusal(tx, &self.agent, self.shutdown.is_leaving(), sender, &call, &prior) {
            tx.reply(id, refusal);
            return Ok(());
        }
        if admission::replay(tx, self.turn.as_ref(), &mut caller, &call.op, prior) {
            return Ok(());
        }
        admission::check(tx.state(), &call.op)?;
        if sender != Sender::Outsider {
            admission::check_from_agent(tx.state(), &call.op)?;
        }
        admission::check_fitness(tx, &call.op)?;
        self.route(tx, &caller, call.op, was_awake)
    }

    fn route(&mut self, tx: &mut Transaction, caller: &Caller, op: Op, was_awake: bool) -> Result<(), Failure> {
        let active = self.turn.as_ref();
        match op {
            // A sidecar takes these calls even while it is leaving.
            Op::Status | Op::Revive => tx.reply(caller.id, tx.status()),
            Op::Wait { turn } => wait_for_turn(tx, active, caller, view::awaited_turn(tx.state(), turn)?, Until::Done),
            Op::Inspect { subject: Inspect::History } => {
                tx.effect(Effect::ReplyWithHistory { caller: caller.id, turns: tx.state().turns() });
            }
            Op::Inspect { subject: Inspect::Request(name) } => {
                let original = |digest: &str| self.approvals.original(digest);
                let always = |digest: &str| self.approvals.narrowest_rules(tx, digest).ok();
                tx.reply(caller.id, view::stored_request(tx.state(), tx, &name, tx.presence(), original, always)?);
            }
            Op::Decide { request, choice, wait } => {
                let (request, ruling) = approve::admit(tx, &self.approvals, active, caller, &request, &choice, wait)?;
                if let Some(ruling) = ruling {
                    self.decide_request(tx, &request, Decider::Caller, ruling);
                }
                if request.turn.is_none() {
                    tx.reply(caller.id, mark_replayed(tx.status(), caller.replayed));
                }
            }
            Op::Steer { text, typed_bytes } => {
                let (control, steer) = Steer::begin(tx, &self.agent, active, caller, text, typed_bytes)?;
                self.send_control(tx, control, PendingControl::Steer(steer));
            }
            Op::Cancel { target, grace } => {
                let after = self.cancels.cancel(tx, &self.agent, caller, target)?;
                self.after_cancel(tx, caller, after, grace.unwrap_or(CANCEL_GRACE));
            }
            Op::Close { force, keep } => {
                let operation = Operation::begin(tx, caller, None, Repeat::Harmless);
                self.close(tx, force, keep, Some(operation));
            }
            Op::Lease => {
                self.idle.grant_lease(caller.id);
                tx.reply(caller.id, tx.status());
            }
            Op::Detach { attach } => {
                self.holds.detach(tx, &attach);
                tx.reply(caller.id, tx.status());
            }

            // The rest bring new work, which a leaving sidecar leaves to the next one.
            _ if self.shutdown.is_leaving() => {
                tx.waiters_mut().add(caller, Awaited::NextSidecar { sends_text: op.traits().sends_text });
            }
            Op::Prompt { prompt, change, until, .. } => {
                let woke_the_session = prompt.purpose == Purpose::Wake && !was_awake;
                queue::push(tx, caller, prompt, change, until, was_awake)?;
                if woke_the_session {
                    self.idle.make_brief();
                }
            }
            Op::Attach { process } => {
                self.holds.attach(tx, caller.id, Attacher { call: caller.ticket.call.clone(), process })?
            }
            // The prompt that follows brings the same settings, and is to wait like any other.
            Op::Open { overrules: false, .. } if tx.state().is_attached() && !tx.state().closed => {
                tx.reply(caller.id, tx.status());
            }
            Op::Open { change, overrules } => {
                self.queue_command(tx, caller, Command::Set(Set::new(tx.state(), SetVerb::Open, change, overrules)));
            }
            Op::Set { change } => {
                self.queue_command(tx, caller, Command::Set(Set::new(tx.state(), SetVerb::Set, change, true)));
            }
            Op::Inspect { subject: Inspect::Agent(topic) } => self.queue_command(tx, caller, Command::Inspect(topic)),
            Op::Rewind { turn, files, conversation, dry_run } => {
                // This refuses a turn that does not exist or cannot be read.
                view::turn(tx.state(), tx, turn, tx.presence())?;
                self.queue_command(tx, caller, Command::Rewind(Rewind { turn, files, conversation, dry_run }));
            }
            Op::Mcp { action, server } => self.queue_command(tx, caller, Command::Mcp(Mcp::new(action, server))),
        }
        Ok(())
    }

    fn queue_command(&mut self, tx: &mut Transaction, caller: &Caller, command: Command) {
        self.commands.push(QueuedCommand::begin(tx, caller, command));
    }

    fn after_cancel(&mut self, tx: &mut Transaction, caller: &Caller, after: AfterCancel, grace: Span) {
        match after {
            AfterCancel::Answered => {}
            AfterCancel::EndDetached(operation, report) => {
                self.detached.end(tx);
                self.detached.answer(tx, operation, *report);
            }
            AfterCancel::HaltTurn => {
                self.detached.end(tx);
                self.halt_turn(tx, HaltReason::Cancel, grace);
            }
            AfterCancel::HaltAndWait(turn) => {
                if tx.state().running_turn() == Some(turn) {
                    self.halt_turn(tx, HaltReason::Cancel, grace);
                }
                wait_for_turn(tx, self.turn.as_ref(), caller, turn, Until::Done);
            }
            AfterCancel::StopTask(stop) => {
                self.send_control(tx, Control::StopTask(stop.task.clone()), PendingControl::StopTask(stop));
            }
        }
    }

    fn close(&mut self, tx: &mut Transaction, force: bool, keep: bool, operation: Option<Operation>) {
        if !keep {
            close_session(tx);
        }
        if force {
            self.halt_turn(tx, HaltReason::Cancel, CANCEL_GRACE);
        }
        self.shutdown.begin(Some(tx.now.tick + CLOSE_TIMEOUT), operation);
    }

    pub fn hung_up(&mut self, tx: &mut Transaction, caller: CallerId) {
        tx.waiters_mut().remove(caller);
        self.commands.drop_abandoned(tx);
        self.holds.hung_up(tx, caller);
        if self.idle.end_lease(caller) {
            self.close(tx, true, false, None);
        }
    }

    pub fn signalled(&mut self, tx: &mut Transaction, signal: &'static str) {
        self.halt_turn(tx, HaltReason::Signal(signal), SHORT_GRACE);
        self.jobs.abandon_check(tx);
        self.shutdown.begin_urgently();
    }
}
