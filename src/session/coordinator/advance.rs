//! What happens next without anybody asking: timers, queued work, sleep and shutdown.

use super::parts::Coordinator;
use crate::model::{Code, Control, Failure, Route, TurnNumber};
use crate::session::agent::{AgentSpec, Preparation, Stop};
use crate::session::approvals;
use crate::session::calls::waiting;
use crate::session::commands::{self, PendingControl, QueuedCommand};
use crate::session::idle::Workload;
use crate::session::output::Transaction;
use crate::session::ports::Tick;
use crate::session::state::State;
use crate::session::turns::dispatch::{HeadlessDispatch, NextTurn};
use crate::session::turns::{CANCEL_GRACE, HaltReason, queue};

impl Coordinator {
    pub fn deadline(&self, state: &State) -> Option<Tick> {
        let leave_at = if self.shutdown.is_leaving() { self.shutdown.deadline() } else { self.idle.deadline() };
        let turn = self.turn.as_ref().and_then(|turn| turn.deadline(state));
        let deadlines = [self.agent.deadline(), turn, self.commands.deadline(), self.controls.deadline(), leave_at];
        deadlines.into_iter().flatten().min()
    }

    pub fn expire_commands(&mut self, tx: &mut Transaction) {
        if let Some(failure) = self.commands.expire(tx, &self.agent, self.has_turns_to_run(tx.state())) {
            self.agent.fail_start(tx, failure);
        }
    }

    pub fn timer(&mut self, tx: &mut Transaction) {
        approvals::expire(tx);
        if let Some(stop) = self.turn.as_mut().and_then(|turn| turn.expire(tx, &self.agent)) {
            self.stop_agent(tx, stop);
        }
        if tx.is_due(self.controls.deadline()) {
            self.agent_broke(tx, Failure::new(Code::AgentSilent, "it did not answer a control in time"));
        }
        self.agent.expire_start(tx);
        self.agent.sweep_if_due(tx);
    }

    /// This runs after each input, and looks only at how things stand, so that no part need know what follows it.
    pub fn advance(&mut self, tx: &mut Transaction) {
        if !self.shutdown.is_leaving() {
            self.start_work(tx);
        }
        if let Some(turn) = &mut self.turn {
            turn.update_clock(tx);
        }
        waiting::answer_due(tx, self.turn.as_ref());
        if self.shutdown.is_leaving() {
            self.continue_shutdown(tx)
        } else {
            self.sleep_if_idle(tx)
        }
        self.approvals.forget_closed(tx.state());
    }

    fn has_turns_to_run(&self, state: &State) -> bool {
        self.runs_queue && !state.queue.is_empty()
    }

    fn has_work(&self, state: &State) -> bool {
        !self.commands.is_empty() || self.has_turns_to_run(state)
    }

    /// No turn is active, and the agent is neither changing nor being changed.
    fn is_between_turns(&self) -> bool {
        self.turn.is_none() && (self.agent.is_down() || self.agent.live().is_some()) && !self.controls.blocks_turns()
    }

    fn start_work(&mut self, tx: &mut Transaction) {
        while let Some(command) = self.commands.pop_immediate(tx, &self.agent) {
            self.carry_out(tx, command);
        }
        // The loop ends, because each round takes a command or a turn off its queue, or makes the agent busy.
        while self.is_between_turns() {
            if let Some(command) = self.commands.pop() {
                self.start_command(tx, command);
            } else if self.runs_queue
                && let Some(turn) = tx.state().queue.front()
            {
                let (number, route) = (turn.number, turn.route);
                self.start_turn(tx, number, route).unwrap_or_else(|failure| queue::fail(tx, number, failure));
            } else {
                break;
            }
        }
        if let Some(stop) = self.agent.unwanted(tx, self.has_work(tx.state()), self.is_between_turns()) {
            self.stop_agent(tx, stop);
        }
    }

    /// Carries out the command, or puts it back while the agent is made ready for it.
    fn start_command(&mut self, tx: &mut Transaction, command: QueuedCommand) {
        let spec = command.spec(&tx.state().settings, &self.agent);
        match self.agent.prepare(tx, &spec) {
            Ok(Preparation::Ready) => self.carry_out(tx, command),
            unready => {
                self.commands.put_back(command);
                self.prepare_agent(tx, spec, unready);
            }
        }
    }

    fn carry_out(&mut self, tx: &mut Transaction, command: QueuedCommand) {
        let follow_up = commands::carry_out(tx, &self.agent, command);
        self.follow_up(tx, follow_up);
    }

    /// Dispatches the turn, or leaves it queued while the agent is made ready for it.
    fn start_turn(&mut self, tx: &mut Transaction, number: TurnNumber, route: Option<Route>) -> Result<(), Failure> {
        let next = NextTurn::read(tx, number)?;
        if route == Some(Route::Headless) {
            return self.start_headless_turn(tx, next);
        }
        match self.agent.prepare(tx, &next.spec) {
            Ok(Preparation::Ready) => {
                self.turn = Some(next.send(tx, &self.agent)?);
                self.agent.prompted();
            }
            unready => self.prepare_agent(tx, next.spec, unready),
        }
        Ok(())
    }

    fn start_headless_turn(&mut self, tx: &mut Transaction, next: NextTurn) -> Result<(), Failure> {
        next.check_headless(tx)?;
        if self.agent.live().is_some() {
            self.stop_agent(tx, Stop::to_restart(&next.spec, tx.state())?);
        } else {
            let HeadlessDispatch { turn, spec, opening, command } = next.send_headless(tx)?;
            self.agent.start_headless(tx, &spec, opening, command);
            self.turn = Some(turn);
        }
        Ok(())
    }

    fn prepare_agent(&mut self, tx: &mut Transaction, spec: AgentSpec, needed: Result<Preparation, Failure>) {
        match needed {
            Ok(Preparation::Ready | Preparation::Starting) => {}
            Ok(Preparation::NeedsRestart(stop)) => self.stop_agent(tx, stop),
            Ok(Preparation::NeedsConfiguring) => {
                let control = Control::Configure(spec.tuning.clone());
                self.send_control(tx, control, PendingControl::Configure(Box::new(spec)));
            }
            Err(failure) => self.fail_dependents(tx, &spec, &failure),
        }
    }

    fn sleep_if_idle(&mut self, tx: &mut Transaction) {
        let workload = if !self.is_between_turns() || self.has_work(tx.state()) {
            Workload::Busy
        } else if self.controls.is_empty() {
            Workload::Nothing
        } else {
            Workload::OnlyControls
        };
        if !self.idle.update(tx, &self.agent, workload) {
            return;
        }
        self.agent.distrust_environment();
        if self.agent.is_down() && !tx.is_notifying() {
            self.shutdown.leave(tx, &self.agent);
        } else {
            self.stop_agent(tx, Stop::ask("the session went to sleep"));
        }
    }

    fn continue_shutdown(&mut self, tx: &mut Transaction) {
        if self.shutdown.expire(tx) {
            self.halt_turn(tx, HaltReason::Cancel, CANCEL_GRACE);
        }
        if self.turn.is_some() {
            return;
        }
        if !self.agent.is_down() {
            let reason = if tx.state().closed { "the session was closed" } else { "the session was put to sleep" };
            return self.stop_agent(tx, Stop::ask(reason));
        }
        if let Some(failure) = self.shutdown.refusal(tx.state()) {
            self.commands.refuse_all(tx, &failure);
            waiting::turn_away(tx, &failure);
        }
        self.shutdown.answer_closes(tx, self.agent.take_survivors_warning());
        self.shutdown.leave(tx, &self.agent);
    }
}
