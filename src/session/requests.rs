//! Approvals and questions, from the agent's asking to their decision, expiry or withdrawal.

use serde_json::Value;

use super::calls::Caller;
use super::lifecycle::Agent;
use super::policy::Policy;
use super::running::Course;
use super::unredacted::Original;
use super::{History, Step, history, policy, receipts};
use crate::model::{
    Action, AgentCommand, Ask, Choice, Code, Decider, Denial, Entry, Failure, Kind, Label, Mode, Question, Request,
    Subject, Until, Verdict, digest, head, limits, redact, to_json,
};

/// An agent that has more open than this is refused the rest.
const MOST_OPEN: usize = 256;
const NOBODY_TO_ASK: &str = "This is a headless run, and nobody is there to approve it.";

impl Step<'_> {
    pub(super) fn asked(&mut self, handle: String, ask: Ask, outlives_turn: bool) {
        let is_halting = self.progress.as_ref().is_some_and(|progress| !matches!(progress.course, Course::Open));
        if let (Agent::Headless, Ask::Approval(action), false) = (&*self.agent, &ask, is_halting) {
            return match self.policy().verdict(action) {
                Some(Verdict::Allow) => self.tell(AgentCommand::Decide { handle, verdict: Verdict::Allow }),
                Some(Verdict::Deny { reason }) => self.deny_unasked(handle, action, Decider::Policy, reason),
                _ => self.deny_unasked(
                    handle,
                    action,
                    Decider::Agent,
                    policy::with_rules(NOBODY_TO_ASK, &self.state.settings),
                ),
            };
        }
        if is_halting || !matches!(self.agent, Agent::Live(_)) {
            let verdict = refusal(matches!(ask, Ask::Approval(_)), "nobody can be asked now");
            return self.tell(AgentCommand::Decide { handle, verdict });
        }
        self.end_message();
        let is_one_too_many = self.state.requests.len() >= MOST_OPEN;
        let overflow = is_one_too_many.then(|| refusal(matches!(ask, Ask::Approval(_)), "too many requests are open"));
        let (by_policy, call, tool, subject, original) = match ask {
            Ask::Questions(mut questions) => {
                let original = Original { preview: None, input: to_json(&questions) };
                for question in &mut questions {
                    question.question = redact::preview(&question.question).into_owned();
                }
                (None, String::new(), String::new(), Subject::Question { questions }, original)
            }
            Ask::Approval(action) => {
                let (verdict, subject) = (self.policy().verdict(&action), approval(&action));
                (
                    verdict,
                    action.call_id,
                    action.tool,
                    subject,
                    Original { preview: action.preview, input: action.input },
                )
            }
        };
        let mut input = original.input.clone();
        // The record's number keeps two requests apart even if an agent repeats its ids.
        let (marker, seq) = (self.state.marker(), self.state.seq.to_string());
        let digest = digest([marker.as_str(), &seq, &call, &tool, &input.to_string()]);
        if redact::input(&mut input) | matches!(subject, Subject::Approval { redacted: true, .. }) {
            self.unredacted.add(&digest, original);
        }
        let ttl = self.state.settings.request_ttl.length();
        // Rounded up, so that the time shown is the time that counts and is never short.
        let expires_at = ttl.map(|ttl| self.now.wall.after(ttl + std::time::Duration::from_millis(999)).utc());
        let turn = self.state.running_turn();
        let request =
            Request { digest, turn, handle, outlives_turn, subject, created_at: self.now.wall.utc(), expires_at };
        self.record(turn, Entry::Requested { request: Box::new(request.clone()), input });
        match by_policy.or(overflow) {
            Some(verdict) => self.settle(&request, Decider::Policy, verdict),
            None => self.notify(|step| turn.map_or_else(|| step.status(), |turn| step.show_turn(turn))),
        }
    }

    pub(super) fn screen(&mut self, handle: String, action: &Action) {
        match self.policy().objection(action) {
            Some(reason) => self.deny_unasked(handle, action, Decider::Policy, reason),
            None => self.tell(AgentCommand::Decide { handle, verdict: Verdict::Allow }),
        }
    }

    fn policy(&self) -> Policy<'_> {
        Policy::of(self.state, &self.state.settings, self.world)
    }

    /// Refuses a tool call that never becomes a request.
    fn deny_unasked(&mut self, handle: String, action: &Action, by: Decider, reason: String) {
        let preview = action.preview.as_deref().map(redact::preview);
        let preview = preview.map(|preview| head(&preview, limits::PREVIEW_BYTES).to_owned());
        let (kind, tool) = (action.kind, action.tool.clone());
        let denial = Denial { id: None, kind, tool, preview, by, reason: Some(reason.clone()) };
        self.record(self.state.running_turn(), Entry::Denied(denial));
        self.tell(AgentCommand::Decide { handle, verdict: Verdict::Deny { reason } });
    }

    pub(super) fn decide_request(
        &mut self,
        call: &Caller,
        name: &str,
        choice: &Choice,
        wait: bool,
    ) -> Result<(), Failure> {
        self.expire_requests();
        let open = self.state.requests.iter().find(|request| name == request.id() || name == request.digest);
        let (request, verdict) = match open {
            Some(request) => (request.clone(), Some(checked_verdict(request, name, choice, self.state.name.as_str())?)),
            None => (repeated(self, name, choice)?, None),
        };
        if call.ticket.key.is_some() && !call.replayed {
            self.record(request.turn, Entry::Called { ticket: call.ticket.clone() });
        }
        if let Some(turn) = request.turn {
            self.wait_for_turn(call, turn, if wait { Until::Done } else { Until::Saved });
        }
        if let Some(verdict) = verdict {
            self.settle(&request, Decider::Caller, verdict);
        }
        if request.turn.is_none() {
            self.reply(call.id, receipts::mark(self.status(), call.replayed));
        }
        Ok(())
    }

    fn settle(&mut self, request: &Request, by: Decider, verdict: Verdict) {
        self.record(request.turn, Entry::Decided { request: request.id().to_owned(), by, verdict: verdict.clone() });
        if verdict == Verdict::Allow && matches!(request.subject, Subject::Approval { kind: Kind::Plan, .. }) {
            self.note_mode(Mode::Ask);
        }
        self.tell(AgentCommand::Decide { handle: request.handle.clone(), verdict });
    }

    pub(super) fn expire_requests(&mut self) {
        let is_due = |request: &&Request| request.expires_at.is_some_and(|at| at.timestamp() <= self.now.wall);
        for request in self.state.requests.iter().filter(is_due).cloned().collect::<Vec<_>>() {
            let reason = policy::with_rules("nobody approved it in time", &self.state.settings);
            let verdict = refusal(matches!(request.subject, Subject::Approval { .. }), &reason);
            self.settle(&request, Decider::Expiry, verdict);
        }
    }

    pub(super) fn withdraw_requests(&mut self, which: impl Fn(&Request) -> bool) {
        let withdrawn = self.state.requests.iter().filter(|request| which(request));
        for (turn, request) in withdrawn.map(|request| (request.turn, request.id().to_owned())).collect::<Vec<_>>() {
            self.record(turn, Entry::Withdrawn { request });
        }
    }
}

/// A request that is no longer open, if `choice` is how it was decided.
pub(super) fn repeated(history: &dyn History, name: &str, choice: &Choice) -> Result<Request, Failure> {
    let (request, _) = history::request(history, name)?;
    let id = request.id();
    let record = history.find(&Label::Decision(id.to_owned()))?;
    let turn = record.as_ref().and_then(|record| record.turn);
    let earlier = match record.map(|record| record.entry) {
        Some(Entry::Decided { by: Decider::Expiry, .. }) => {
            return Err(Failure::new(Code::RequestExpired, format!("request {id} expired, and the agent was told no")));
        }
        Some(Entry::Decided { verdict, .. }) => verdict,
        _ => return Err(Failure::new(Code::RequestExpired, format!("request {id} was withdrawn undecided"))),
    };
    match (verdict(&request, choice)?, earlier) {
        (Verdict::Deny { .. }, Verdict::Deny { .. }) => Ok(Request { turn, ..request }),
        (now, earlier) if now == earlier => Ok(Request { turn, ..request }),
        _ => Err(Failure::new(Code::RequestDecided, format!("request {id} has been decided otherwise"))),
    }
}

fn refusal(is_approval: bool, reason: &str) -> Verdict {
    if is_approval { Verdict::Deny { reason: reason.to_owned() } } else { Verdict::Dismiss }
}

fn approval(action: &Action) -> Subject {
    let whole = action.preview.as_deref();
    let shown = whole.map(redact::preview);
    Subject::Approval {
        kind: action.kind,
        tool: action.tool.clone(),
        preview: shown.as_deref().map(|shown| head(shown, limits::PREVIEW_BYTES).to_owned()),
        truncated: shown.as_ref().is_some_and(|shown| shown.len() > limits::PREVIEW_BYTES),
        redacted: shown.as_deref() != whole,
    }
}

/// Nobody allows what they cannot have seen whole.
fn checked_verdict(request: &Request, name: &str, choice: &Choice, session: &str) -> Result<Verdict, Failure> {
    let id = request.id();
    match (verdict(request, choice)?, &request.subject) {
        (Verdict::Allow, Subject::Approval { preview: None, .. }) => {
            Err(Failure::new(Code::PreviewTruncated, format!("the agent did not say what request {id} would do"))
                .with_hint(format!("It can only be denied: sidecall approve {session} {id} --deny")))
        }
        (Verdict::Allow, Subject::Approval { truncated: true, .. }) if name != request.digest => {
            Err(Failure::new(Code::PreviewTruncated, format!("the preview of request {id} is cut short"))
                .with_hint(format!("Read it whole, then approve its digest: sidecall inspect {session} request {id}")))
        }
        (verdict, _) => Ok(verdict),
    }
}

fn verdict(request: &Request, choice: &Choice) -> Result<Verdict, Failure> {
    let id = request.id();
    let invalid =
        |message| Failure::new(Code::InvalidInput, message).with_hint("See the request: sidecall status NAME");
    match (&request.subject, choice) {
        (Subject::Approval { .. }, Choice::Allow) => Ok(Verdict::Allow),
        (Subject::Approval { .. }, Choice::Deny(reason)) => {
            Ok(refusal(true, reason.as_deref().unwrap_or("the user denied it")))
        }
        (Subject::Approval { .. }, _) => Err(invalid(format!("request {id} is an approval: use `approve`"))),
        (Subject::Question { .. }, Choice::Dismiss) => Ok(Verdict::Dismiss),
        (Subject::Question { questions }, Choice::Answers(typed)) if typed.len() == questions.len() => {
            let answers = questions.iter().zip(typed).map(|(question, typed)| answer(question, typed));
            Ok(Verdict::Answer { answers: answers.collect::<Result<_, _>>().map_err(invalid)? })
        }
        (Subject::Question { questions }, Choice::Answers(typed)) => {
            Err(invalid(format!("request {id} takes {} answers, one a question, not {}", questions.len(), typed.len())))
        }
        (Subject::Question { .. }, _) => Err(invalid(format!("request {id} is a question: use `answer`"))),
    }
}

fn answer(question: &Question, typed: &str) -> Result<Vec<String>, String> {
    let is_offered = |choice: &str| question.options.iter().any(|option| option == choice);
    let list = serde_json::from_str::<Vec<Value>>(typed).ok().filter(|_| !is_offered(typed));
    let list =
        list.and_then(|list| list.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<Vec<_>>>());
    let choices = list.unwrap_or_else(|| vec![typed.to_owned()]);
    if choices.len() > 1 && !question.multiple {
        return Err(format!("{:?} takes one choice, not {}", question.question, choices.len()));
    }
    if choices.is_empty() || choices.iter().any(|choice| choice.trim().is_empty()) {
        return Err(format!("the answer to {:?} is blank; to give none, use --dismiss", question.question));
    }
    match choices.iter().find(|choice| !question.free_text && !is_offered(choice)) {
        Some(other) => Err(format!("{other:?} was not offered; the options are: {}", question.options.join(", "))),
        None => Ok(choices),
    }
}
