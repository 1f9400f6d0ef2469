//! Follows a call until its turn ends: shows its progress, handles Ctrl-C, and at a terminal asks its requests.

use super::default_timeout;
use super::output::{Output, Progress, ask};
use crate::client::{Client, Deadline, new_call};
use crate::model::{Call, Choice, Code, Failure, Op, Report, RequestType, RequestView, Span, TurnNumber, Until};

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
        let mut report = self.call_through_queue(call);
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
            if let Some(late) = reply.error.take_if(|error| is_late(error)) {
                self.output.remark(&late.message);
                reply = self.call(new_call(wait, None), streamed);
            }
            report = if reply.turn().is_some() { reply } else { Report { error: reply.error, ..report } };
        }
        if report.fails_with(Code::Interrupted) { self.interrupted(report) } else { report }
    }

    /// Asks each request that a session's `status` shows as open. With `wait`, it then follows their turn.
    pub fn ask_each(&mut self, status: Report, wait: bool, streamed: bool) -> Report {
        let requests = status.view().requests().to_vec();
        let turn = requests.iter().find_map(|request| request.turn);
        let mut last_reply = None;
        for (number, request) in (1..).zip(&requests) {
            // The last decision is followed from its start, so that nothing of the turn's progress is missed.
            let is_followed = wait && number == requests.len() && request.turn.is_some();
            let decided = match ask(self.output, self.client, request, self.deadline) {
                Ok(Some((request, choice))) if is_followed => {
                    return self
                        .follow(Call { stream: streamed, ..new_call(Op::Decide { request, choice, wait }, None) });
                }
                Ok(decision) => self.send_decision(decision),
                Err(failure) => Err(failure),
            };
            match decided {
                Ok(reply) => last_reply = reply,
                Err(failure) => {
                    let again = || format!("Be asked again: sidecall approve {}", self.client.dir().name());
                    let hint = failure.hint.clone().unwrap_or_else(again);
                    return self.look_at(turn).failing(failure.with_hint(hint));
                }
            }
        }
        match turn {
            Some(_) if wait => self.follow(Call { stream: streamed, ..new_call(Op::Wait { turn }, None) }),
            _ => last_reply.unwrap_or_else(|| self.look_at(turn)),
        }
    }

    /// The turn as it stands, or the session if the requests belong to no turn.
    fn look_at(&mut self, turn: Option<TurnNumber>) -> Report {
        if turn.is_none() {
            return self.client.send(Op::Status, Deadline::after(default_timeout::SHORT));
        }
        let mut report = self.client.send(Op::Wait { turn }, Deadline::after(Span::seconds(0)));
        if report.turn().is_some() {
            report.error.take_if(|error| [Code::Timeout, Code::Waiting].contains(&error.code));
        }
        report
    }

    /// Makes the call. While its turn is queued, a person at a terminal is asked the requests of the turn ahead.
    fn call_through_queue(&mut self, mut call: Call) -> Report {
        let streamed = call.stream;
        // Only the prompt's own call can wait for it to be accepted. Sent again, it reattaches.
        let reattach = matches!(call.op, Op::Prompt { until: Until::Accepted, .. }).then(|| call.clone());
        let (mut attended, mut replayed) = (self.output.can_ask(), false);
        loop {
            let report = self.call(Call { attended, ..call }, streamed);
            let report = if replayed { report.with_replayed(true) } else { report };
            let is_early = attended && report.fails_with(Code::Timeout) && !self.deadline.has_passed();
            let blocked = report.turn().and_then(|turn| Some((turn.turn, turn.blocking_requests.first()?)));
            let Some((turn, request)) = blocked.filter(|_| is_early) else { return report };
            let ahead = request.turn.unwrap_or_default();
            self.output.remark(&format!("Turn {turn} is queued behind turn {ahead}, which is waiting for you."));
            match self.decide(request).and_then(|decision| self.send_decision(decision)) {
                Ok(_) => {}
                Err(failure) if failure.code == Code::Interrupted => return report.failing(failure),
                Err(failure) => {
                    self.output.remark(&format!("Turn {turn} stays queued: {failure}."));
                    attended = false;
                }
            }
            replayed = report.view().is_replayed();
            call = reattach.clone().unwrap_or_else(|| new_call(Op::Wait { turn: Some(turn) }, None));
        }
    }

    /// Sends what [`ask`] came to, and does not wait for the request's turn. Returns the reply if it has that turn.
    fn send_decision(&mut self, decision: Option<(String, Choice)>) -> Result<Option<Report>, Failure> {
        let Some((request, choice)) = decision else { return Ok(None) };
        let reply = self.client.send(Op::Decide { request, choice, wait: false }, self.deadline);
        // A turn that has ended meanwhile comes with its own error, which says nothing of the decision.
        let is_taken = reply.turn().is_some();
        match reply.error {
            Some(late) if is_late(&late) => {
                self.output.remark(&late.message);
                Ok(None)
            }
            Some(failure) if !is_taken => Err(failure),
            _ => Ok(is_taken.then_some(reply)),
        }
    }

    fn call(&mut self, mut call: Call, streamed: bool) -> Report {
        let mut progress = Progress::new(self.output, streamed);
        progress.catch_up(self.client.dir(), &call.op);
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

/// Another caller was quicker, or the request expired while it was being read.
fn is_late(failure: &Failure) -> bool {
    [Code::RequestExpired, Code::RequestDecided].contains(&failure.code)
}
