//! Follows a call until its turn ends: shows its progress, handles Ctrl-C, and at a terminal asks its requests.

use super::output::{Output, Progress, ask};
use crate::client::{Client, Deadline, new_call};
use crate::model::{Call, Choice, Code, Failure, Op, Report, RequestType, RequestView};

/// A caller that waits for a turn.
pub struct Follower<'a> {
    output: &'a mut Output,
    client: &'a mut Client,
    deadline: Deadline,
    /// Where there is no terminal to ask at, dismiss questions instead of returning them.
    pub dismisses_questions: bool,
}

impl<'a> Follower<'a> {
    pub fn new(output: &'a mut Output, client: &'a mut Client, deadline: Deadline) -> Self {
        Self { output, client, deadline, dismisses_questions: false }
    }

    pub fn follow(&mut self, call: Call) -> Report {
        let streamed = call.stream;
        let mut report = self.call(call, streamed);
        while let Some(request) = report.turn().and_then(|turn| turn.requests.first()) {
            if !report.fails_with(Code::Waiting) {
                break;
            }
            let wait = Op::Wait { turn: report.turn().map(|turn| turn.turn) };
            let next = match self.decide(request) {
                Ok(Some((request, choice))) => Op::Decide { request, choice, wait: true },
                Ok(None) => wait.clone(),
                Err(failure) if failure.code == Code::Interrupted => return self.interrupted(report.failing(failure)),
                Err(_) => return report,
            };
            let mut reply = self.call(new_call(next, None), streamed);
            // Another caller was quicker, or the request expired while it was being read.
            if let Some(late) =
                reply.error.take_if(|error| [Code::RequestExpired, Code::RequestDecided].contains(&error.code))
            {
                self.output.remark(&late.message);
                reply = self.call(new_call(wait, None), streamed);
            }
            report = if reply.turn().is_some() { reply } else { Report { error: reply.error, ..report } };
        }
        if report.fails_with(Code::Interrupted) { self.interrupted(report) } else { report }
    }

    fn call(&mut self, mut call: Call, streamed: bool) -> Report {
        let mut progress = Progress::new(self.output, streamed);
        call.stream = progress.wants_events();
        let report = self.client.call(call, self.deadline, &mut progress);
        progress.finish(&report);
        report
    }

    /// `Ok(None)` if the request was decided elsewhere; an error if it is left open.
    fn decide(&mut self, request: &RequestView) -> Result<Option<(String, Choice)>, Failure> {
        if self.output.can_ask() {
            ask(self.output, self.client, request, self.deadline)
        } else if self.dismisses_questions && request.request_type == RequestType::Question {
            Ok(Some((request.id.clone(), Choice::Dismiss)))
        } else {
            Err(Failure::new(Code::Waiting, "there is nobody to ask"))
        }
    }

    /// Ctrl-C cancels the turn that this command sent, and no other.
    fn interrupted(&mut self, report: Report) -> Report {
        if !self.client.has_sent_prompt() {
            return report;
        }
        self.output.remark("Cancelling the turn; press Ctrl-C again to leave at once.");
        let Some(turn) = self.client.cancel_own_turn() else { return report };
        let status = turn.turn().map(|turn| turn.status.to_string()).unwrap_or_default();
        let failure = Failure::new(Code::Interrupted, format!("interrupted; the turn is {status}"));
        turn.failing(failure)
    }
}
