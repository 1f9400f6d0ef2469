//! Controls that the agent has been sent and has yet to answer, steering among them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::calls::{self, Caller, unsupported};
use super::jobs::Job;
use super::receipts::{Operation, Repeat};
use super::running::Course;
use super::starting::Want;
use super::{Step, Tick, cancel, rewind, view};
use crate::model::{
    AgentCommand, Capability, Code, Control, ControlId, ControlReply, Delivery, Entry, Failure, Guidance, Report,
    Topic, TurnNumber, head, redact, to_json,
};

/// An agent that takes longer over a control that holds up the queue is taken for hung. Any other control holds
/// off sleep for this long.
pub(super) const LONGEST_HOLD: Duration = Duration::from_secs(120);

pub(super) enum Errand {
    Configure(Box<Want>),
    Rewind(Operation, rewind::Plan),
    /// A step of an `mcp` job.
    Mcp(Job),
    Inspect(Operation, Topic),
    StopTask(Operation, String),
    Steer {
        operation: Operation,
        turn: TurnNumber,
        text: String,
        read: bool,
    },
}

#[derive(Default)]
pub(super) struct Errands {
    open: BTreeMap<ControlId, Errand>,
    last_id: ControlId,
    /// The one errand that must be done between turns, and its deadline.
    holding: Option<(ControlId, Tick)>,
}

impl Errands {
    pub fn hold_turns(&self) -> bool {
        self.holding.is_some()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.holding.map(|(_, deadline)| deadline)
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }
}

pub(super) fn out_of_turn() -> Failure {
    Failure::new(Code::AgentError, "the agent gave an answer that does not fit the question")
}

impl Step<'_> {
    pub(super) fn send_errand(&mut self, control: Control, errand: Errand) {
        self.errands.last_id += 1;
        let id = self.errands.last_id;
        if matches!(errand, Errand::Configure(_) | Errand::Rewind(..) | Errand::Mcp(_)) {
            self.errands.holding = Some((id, self.now.tick + LONGEST_HOLD));
        }
        self.errands.open.insert(id, errand);
        self.tenure.restart_idle_time();
        self.tell(AgentCommand::Control { id, control });
    }

    pub(super) fn errand_done(&mut self, id: ControlId, reply: Result<ControlReply, Failure>) {
        self.errands.holding.take_if(|(holder, _)| *holder == id);
        if let Some(errand) = self.errands.open.remove(&id) {
            self.conclude_errand(id, errand, reply);
        }
    }

    fn conclude_errand(&mut self, id: ControlId, errand: Errand, reply: Result<ControlReply, Failure>) {
        match (errand, reply) {
            (Errand::Configure(want), Ok(ControlReply::NeedsRestart)) => {
                if let Err(failure) = self.restart_for(&want) {
                    self.disappoint(&want, &failure);
                }
            }
            (Errand::Configure(want), Ok(_)) => {
                if let Some(live) = self.agent.live() {
                    live.tuning = want.tuning;
                }
            }
            (Errand::Configure(want), Err(failure)) => self.disappoint(&want, &failure),
            (Errand::Rewind(operation, plan), reply) => self.rewound(operation, plan, reply),
            (Errand::Mcp(job), reply) => self.mcp_step_done(job, reply),
            (Errand::Inspect(operation, topic), Ok(ControlReply::Inspection(found))) => {
                let mut found = to_json(found);
                redact::input(&mut found);
                self.finish(operation, view::about(self.state).with(topic.as_str(), found));
            }
            (Errand::Inspect(operation, _), reply) => self.refuse(operation, reply.err().unwrap_or_else(out_of_turn)),
            (Errand::StopTask(operation, task), Ok(_)) => {
                let report = cancel::nothing(self.state).with("cancelled", true).with("disposition", "provider_active");
                self.finish(operation, report.with("task", task));
            }
            (Errand::StopTask(operation, _), Err(failure)) => self.refuse(operation, failure),
            (Errand::Steer { operation, turn, text, read }, Ok(_)) => {
                self.record(Some(turn), Entry::Steered(Guidance { id, text }));
                if read {
                    self.record(Some(turn), Entry::GuidanceRead { id });
                }
                let report = Report { error: None, ..self.show_turn(turn) };
                self.finish(operation, report.with("delivery", Delivery::Joined));
            }
            (Errand::Steer { operation, turn, .. }, Err(failure)) => {
                let report = self.show_turn(turn).with("delivery", Delivery::Rejected).failing(failure);
                self.conclude(operation, report, false);
            }
        }
    }

    /// The agent will answer none of them. What may have been done is reported as unknown.
    pub(super) fn abandon_errands(&mut self, reason: &str) {
        let message = format!("the agent stopped before it answered: {reason}");
        let unknown = Failure::new(Code::Lost, message.clone());
        self.errands.holding = None;
        while let Some((id, errand)) = self.errands.open.pop_first() {
            match errand {
                Errand::Steer { operation, turn, .. } => {
                    let report = self.show_turn(turn).with("delivery", Delivery::Unknown);
                    self.finish(operation, report.failing(unknown.clone()));
                }
                Errand::Rewind(operation, _) => {
                    self.finish(operation, view::about(self.state).failing(unknown.clone()))
                }
                // Its turn stays in the queue for the next sidecar.
                Errand::Configure(_) if self.tenure.is_leaving() => {}
                errand => self.conclude_errand(id, errand, Err(Failure::new(Code::AgentError, message.clone()))),
            }
        }
    }

    pub(super) fn expire_errands(&mut self) {
        if self.is_due(self.errands.deadline()) {
            self.broke(Failure::new(Code::AgentSilent, "it did not answer a control in time"));
        }
    }

    pub(super) fn steer(&mut self, call: &Caller, text: String, typed_bytes: Option<usize>) -> Result<(), Failure> {
        let open = self.progress.as_ref().filter(|progress| matches!(progress.course, Course::Open));
        let turn = open.map(|progress| progress.number).ok_or_else(|| calls::no_active_turn(self.state))?;
        if !self.agent.can(Capability::Steer) {
            return Err(unsupported(&self.state.settings.provider, "steer"));
        }
        let operation = self.begin(call, Some(turn), Repeat::Harmful);
        let typed = 0..head(&text, typed_bytes.unwrap_or(usize::MAX)).len();
        let attachable = self.attachable(&self.state.settings, &text, typed);
        self.send_errand(
            Control::Steer { text: text.clone(), attachable },
            Errand::Steer { operation, turn, text, read: false },
        );
        Ok(())
    }

    pub(super) fn guidance_read(&mut self, turn: TurnNumber, id: ControlId) {
        match self.errands.open.get_mut(&id) {
            Some(Errand::Steer { read, .. }) => *read = true,
            _ => self.record(Some(turn), Entry::GuidanceRead { id }),
        }
    }
}
