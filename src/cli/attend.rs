//! Seeing a call through: its progress shown, Ctrl-C honoured, and at a terminal its requests asked on the spot.

use serde_json::Value;

use super::output::{Output, Progress, ask};
use crate::client::{Client, Deadline, new_call};
use crate::model::{Call, Choice, Code, Failure, Op, Report};

/// A caller that waits for a turn.
pub struct Attendant<'a> {
    pub output: &'a mut Output,
    pub client: &'a mut Client,
    pub deadline: Deadline,
    /// Where there is no terminal to ask at, dismiss questions instead of returning them.
    pub dismisses_questions: bool,
}

impl<'a> Attendant<'a> {
    pub fn new(output: &'a mut Output, client: &'a mut Client, deadline: Deadline) -> Self {
        Self { output, client, deadline, dismisses_questions: false }
    }

    pub fn attend(&mut self, call: Call) -> Report {
        let streamed = call.stream;
        let mut report = self.watch(call, streamed);
        while let Some(request) = report.fields.get("requests").and_then(|requests| requests.get(0)) {
            if !report.fails_with(Code::Waiting) {
                break;
            }
            let wait = Op::Wait { turn: report.fields.get("turn").and_then(Value::as_u64) };
            let next = match self.decide(request) {
                Ok(Some((request, choice))) => Op::Decide { request, choice, wait: true },
                Ok(None) => wait.clone(),
                Err(failure) if failure.code == Code::Interrupted => return self.interrupted(report.failing(failure)),
                Err(_) => return report,
            };
            let mut reply = self.watch(new_call(next, None), streamed);
            // Another caller was quicker, or the request expired while it was being read.
            if let Some(late) =
                reply.error.take_if(|error| [Code::RequestExpired, Code::RequestDecided].contains(&error.code))
            {
                self.output.aside(&late.message);
                reply = self.watch(new_call(wait, None), streamed);
            }
            report = if reply.fields.contains_key("status") { reply } else { Report { error: reply.error, ..report } };
        }
        if report.fails_with(Code::Interrupted) { self.interrupted(report) } else { report }
    }

    fn watch(&mut self, mut call: Call, streamed: bool) -> Report {
        let mut progress = Progress::new(self.output, streamed);
        call.stream = progress.wants_events();
        let report = self.client.call(call, self.deadline, &mut progress);
        progress.finish(&report);
        report
    }

    /// `Ok(None)` if the request was settled elsewhere; an error if it is left open.
    fn decide(&mut self, request: &Value) -> Result<Option<(String, Choice)>, Failure> {
        match request["id"].as_str() {
            _ if self.output.can_ask() => ask(self.output, self.client, request, self.deadline),
            Some(id) if self.dismisses_questions && request["type"] == "question" => {
                Ok(Some((id.to_owned(), Choice::Dismiss)))
            }
            _ => Err(Failure::new(Code::Waiting, "there is nobody to ask")),
        }
    }

    /// Ctrl-C cancels the turn that this command sent, and no other.
    fn interrupted(&mut self, report: Report) -> Report {
        if !self.client.has_sent_prompt() {
            return report;
        }
        self.output.aside("Cancelling the turn; press Ctrl-C again to leave at once.");
        let Some(turn) = self.client.cancel_own_turn() else { return report };
        let status = turn.fields.get("status").and_then(Value::as_str).unwrap_or_default();
        let failure = Failure::new(Code::Interrupted, format!("interrupted; the turn is {status}"));
        turn.failing(failure)
    }
}
