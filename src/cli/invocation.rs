//! What every verb is given: the common flags, the way to a session, and where its result goes.

use super::attend::Attendant;
use super::hints;
use super::input::KeyFlag;
use super::output::Output;
use crate::client::{Client, Deadline, interrupt, new_call};
use crate::model::{Call, Delivery, Failure, Op, Report, Rule, SessionName, Span};
use crate::session::rule_flaw;
use crate::store::Home;

/// The defaults of `--timeout`.
pub mod patience {
    use crate::model::Span;

    pub const TURN: Span = Span::seconds(3600);
    pub const AGENT_START: Span = Span::seconds(60);
    pub const STEER: Span = Span::seconds(30);
    pub const BRIEF: Span = Span::seconds(8);
}

/// A verb's result. `Ok(None)` is a success that has printed all that it has to say.
pub type Outcome = Result<Option<Report>, Failure>;

pub struct Invocation {
    pub output: Output,
    pub warnings: Vec<String>,
    /// `--timeout`, counted from the start of the command.
    pub timeout: Option<Deadline>,
    session: Option<SessionName>,
    sends_prompt: bool,
}

impl Invocation {
    pub fn new(output: Output, timeout: Option<Span>) -> Self {
        let timeout = timeout.map(Deadline::after);
        Self { output, warnings: Vec::new(), timeout, session: None, sends_prompt: false }
    }

    pub fn deadline(&self, default: Span) -> Deadline {
        self.timeout.unwrap_or_else(|| Deadline::after(default))
    }

    /// The deadline of a call that may take long, so that Ctrl-C is to end it with a report.
    pub fn begin_waiting(&self, default: Span) -> Deadline {
        interrupt::catch();
        self.deadline(default)
    }

    /// From here on, errors name this session.
    pub fn client(&mut self, name: &SessionName) -> Result<Client, Failure> {
        self.session = Some(name.clone());
        Ok(Client::new(Home::from_env()?.session(name)))
    }

    /// All of a verb that is one call with no turn to watch.
    pub fn call(&mut self, name: &SessionName, op: Op, key: KeyFlag, patience: Span) -> Result<Report, Failure> {
        Ok(self.client(name)?.call(new_call(op, key.key), self.begin_waiting(patience), &mut ()))
    }

    /// Makes a call that waits for a turn.
    pub fn attend(&mut self, client: &mut Client, call: Call, patience: Span) -> Report {
        let deadline = self.begin_waiting(patience);
        Attendant::new(&mut self.output, client, deadline).attend(call)
    }

    /// From here on, an error that does not say what became of the prompt came before it was sent.
    pub fn will_send_prompt(&mut self) {
        self.sends_prompt = true;
    }

    /// Warns of the allow rules that cannot fit as meant.
    pub fn warn_of_rules<'a>(&mut self, allow: impl IntoIterator<Item = &'a Rule>) {
        self.warnings.extend(allow.into_iter().filter_map(rule_flaw));
    }

    /// Prints the result and returns the exit status.
    pub fn finish(mut self, outcome: Outcome) -> u8 {
        let mut report = match outcome {
            Ok(None) => return self.output.status(0),
            Ok(Some(report)) => report,
            Err(failure) => {
                self.session.iter().fold(failure.into(), |report: Report, name| report.with("session", name))
            }
        };
        if self.sends_prompt && report.error.is_some() && !report.fields.contains_key("delivery") {
            report = report.with("delivery", Delivery::NotDispatched);
        }
        for warning in std::mem::take(&mut self.warnings) {
            if !report.warnings.contains(&warning) {
                report.warnings.push(warning);
            }
        }
        hints::sharpen(&mut report);
        self.output.finish(report)
    }
}
