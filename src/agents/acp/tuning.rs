//! Sets the model, the effort and the mode, one request at a time, and undoes them all if one is refused.

use std::collections::VecDeque;

use super::dialect::{Dialect, Response};
use super::driver::Acp;
use super::link::Purpose;
use super::offers::Setting;
use super::turn::failure;
use crate::agents::Outbox;
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, Mode, Tuning};

type Step = (Setting, String);

pub struct Retuning {
    wanted: Tuning,
    /// The first is the one that the agent is being asked for.
    steps: VecDeque<Step>,
    cause: Cause,
}

enum Cause {
    Start,
    Configure { id: ControlId, undo: VecDeque<Step> },
    Undo { id: ControlId, failure: Failure },
}

impl<D: Dialect> Acp<D> {
    /// The asking mode is set whatever the agent reports, and before plan mode: a resumed conversation may have a
    /// stored approval of everything that it does not mention.
    pub(super) fn tune_at_start(&mut self, out: &mut Outbox) {
        let (wanted, offers) = (self.link.tuning.clone(), &self.link.offers);
        if let (Some(modes), None) = (offers.knob(Setting::Mode), offers.asking_mode()) {
            let mode = modes.current.as_deref().unwrap_or("its default");
            out.emit(AgentEvent::Notice(format!(
                "none of the agent's modes is known to ask first; it stays in {mode}"
            )));
        }
        let steps = [
            (Setting::Model, wanted.model.as_deref()),
            (Setting::Effort, wanted.effort.as_deref()),
            (Setting::Mode, offers.asking_mode()),
            (Setting::Mode, offers.plan_mode().filter(|_| wanted.mode == Mode::Plan)),
        ];
        self.proceed(Retuning { steps: given(steps), wanted, cause: Cause::Start }, out);
    }

    pub(super) fn configure(&mut self, id: ControlId, wanted: Tuning, out: &mut Outbox) {
        match self.steps_to(&wanted) {
            Ok(Some(steps)) => {
                let current = |setting| (setting, self.link.offers.knob(setting).and_then(|it| it.current.as_deref()));
                let undo = given([Setting::Model, Setting::Effort].map(current));
                self.proceed(Retuning { wanted, steps, cause: Cause::Configure { id, undo } }, out);
            }
            Ok(None) => out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::NeedsRestart) }),
            Err(failure) => out.emit(AgentEvent::Done { id, reply: Err(failure) }),
        }
    }

    /// ACP can switch only the servers that the client passed in.
    pub(super) fn check_server(&self, name: &str) -> Result<(), Failure> {
        if self.link.mcp_servers.iter().any(|server| server.name == name) {
            return Ok(());
        }
        let message = format!("{name} is not in --mcp-config, and this agent lets no other server be switched");
        Err(Failure::new(Code::UnknownServer, message))
    }

    /// The agent has answered the first step.
    pub(super) fn turned(&mut self, response: Response, out: &mut Outbox) {
        let Some(mut retuning) = self.retuning.take() else { return };
        let Some((setting, value)) = retuning.steps.pop_front() else { return };
        match response {
            Ok(news) => {
                self.link.offers.set_current(setting, &value);
                self.link.offers.learn(&news);
                self.proceed(retuning, out);
            }
            Err(error) => {
                let failure = match failure(&error) {
                    Failure { code: Code::AgentError, message, .. } => self.no_such(setting, &value, &message),
                    other => other,
                };
                self.abort(retuning.cause, failure, out);
            }
        }
    }

    /// `None` if only a new process can get there.
    fn steps_to(&self, wanted: &Tuning) -> Result<Option<VecDeque<Step>>, Failure> {
        let (now, offers) = (&self.link.tuning, &self.link.offers);
        wanted.mcp_disabled.difference(&now.mcp_disabled).try_for_each(|name| self.check_server(name))?;
        let mode = match wanted.mode {
            Mode::Plan => offers.plan_mode(),
            Mode::Ask => offers.asking_mode().or(offers.initial(Setting::Mode)),
        };
        let mode_changes = wanted.mode != now.mode;
        if (wanted.sandbox, &wanted.instructions, &wanted.mcp_disabled, wanted.untrusted, &wanted.add_dirs)
            != (now.sandbox, &now.instructions, &now.mcp_disabled, now.untrusted, &now.add_dirs)
            || (mode_changes && mode.is_none())
        {
            return Ok(None);
        }
        let cleared = |setting, was: &Option<String>| was.as_ref().and(offers.initial(setting));
        Ok(Some(given([
            (Setting::Model, wanted.model.as_deref().or(cleared(Setting::Model, &now.model))),
            (Setting::Effort, wanted.effort.as_deref().or(cleared(Setting::Effort, &now.effort))),
            (Setting::Mode, mode.filter(|_| mode_changes)),
        ])))
    }

    fn proceed(&mut self, mut retuning: Retuning, out: &mut Outbox) {
        while let Some((setting, wanted)) = retuning.steps.pop_front() {
            let knob = self.link.offers.knob(setting);
            let Some((knob, value)) = knob.and_then(|knob| Some((knob, knob.resolve(&wanted)?.to_owned()))) else {
                // Nobody asked for this effort: it is the old model's, and the new one need not have it.
                if setting == Setting::Effort && retuning.wanted.effort.is_none() {
                    continue;
                }
                return self.abort(retuning.cause, self.no_such(setting, &wanted, "it is not listed"), out);
            };
            if setting == Setting::Mode || knob.current.as_ref() != Some(&value) {
                let (method, params) = knob.request(&value);
                self.link.request(method, params, Purpose::Tuning, out);
                retuning.steps.push_front((setting, value));
                self.retuning = Some(retuning);
                return;
            }
        }
        let before = std::mem::replace(&mut self.link.tuning, retuning.wanted);
        if matches!(retuning.cause, Cause::Start) || before.denied_kinds != self.link.tuning.denied_kinds {
            self.dialect.denying(&mut self.link, out);
        }
        match retuning.cause {
            Cause::Start => self.ready(out),
            Cause::Configure { id, .. } => out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::Done) }),
            Cause::Undo { id, failure } => out.emit(AgentEvent::Done { id, reply: Err(failure) }),
        }
    }

    fn abort(&mut self, cause: Cause, failure: Failure, out: &mut Outbox) {
        match cause {
            Cause::Start => out.emit(AgentEvent::Failed(failure)),
            Cause::Configure { id, undo } => {
                let wanted = self.link.tuning.clone();
                self.proceed(Retuning { wanted, steps: undo, cause: Cause::Undo { id, failure } }, out);
            }
            // The process is on settings that nobody chose, so it has to go.
            Cause::Undo { id, failure: first } => {
                out.emit(AgentEvent::Done { id, reply: Err(first) });
                out.emit(AgentEvent::Failed(failure));
            }
        }
    }

    fn no_such(&self, setting: Setting, value: &str, why: &str) -> Failure {
        let noun = setting.noun();
        let Some(knob) = self.link.offers.knob(setting) else {
            let whose = if setting == Setting::Effort { "this agent's model" } else { "this agent" };
            return Failure::new(Code::Unsupported, format!("{whose} has no --{noun} to choose"));
        };
        let choices = knob.choices.iter().map(|choice| choice.id.as_str()).collect::<Vec<_>>().join(", ");
        let message = format!("the agent refuses the {noun} {value} ({why}); it has: {choices}");
        match setting {
            Setting::Mode => Failure::new(Code::AgentError, message),
            _ => Failure::new(Code::InvalidInput, message).with_hint(format!("Give --{noun} one of: {choices}")),
        }
    }
}

fn given<const N: usize>(steps: [(Setting, Option<&str>); N]) -> VecDeque<Step> {
    steps.into_iter().filter_map(|(setting, value)| Some((setting, value?.to_owned()))).collect()
}
