//! Puts an agent's request to the person at the terminal.

use std::io;
use std::os::fd::AsFd;

use super::printer::Output;
use super::rules::{rule_caveat, rule_lines};
use super::style::Style;
use super::text;
use crate::client::{Client, Deadline, JournalWatch};
use crate::model::{
    ApprovalView, Body, Choice, Code, Failure, Finding, Inspect, Op, Question, RequestDetail, RequestView, SubjectView,
    to_json,
};
use crate::os::{self, Interest};

/// The request's id or digest, and the choice. `Ok(None)` if it was decided elsewhere meanwhile; an error if it is left
/// open, by Ctrl-C, Ctrl-D or the timeout.
pub fn ask(
    output: &mut Output,
    client: &mut Client,
    request: &RequestView,
    deadline: Deadline,
) -> Result<Option<(String, Choice)>, Failure> {
    let id = request.id.clone();
    let mut dialogue = Dialogue { journal: JournalWatch::of(client.dir()), output, client, id, deadline };
    let decision = match &request.subject {
        SubjectView::Questions { questions } => dialogue.questions(questions),
        SubjectView::Approval(approval) => dialogue.approval(approval),
    };
    match decision {
        Ok(decision) => Ok(Some(decision)),
        Err(NoDecision::NoLongerOpen) => {
            output.remark("\nThat request is no longer open.");
            Ok(None)
        }
        Err(NoDecision::LeftOpen(failure)) => {
            output.stderr.write("\n");
            Err(failure)
        }
    }
}

struct Dialogue<'a> {
    output: &'a mut Output,
    client: &'a mut Client,
    journal: JournalWatch,
    id: String,
    deadline: Deadline,
}

enum NoDecision {
    NoLongerOpen,
    LeftOpen(Failure),
}

impl Dialogue<'_> {
    fn approval(&mut self, approval: &ApprovalView) -> Result<(String, Choice), NoDecision> {
        let (mut shown, mut name) = (approval.clone(), self.id.clone());
        let whole = self.inspect()?;
        let rules = whole.as_ref().and_then(|whole| whole.always.clone()).unwrap_or_default();
        // The digest vouches that all of it was seen, so all of it is shown, and nothing is redacted.
        if approval.truncated || approval.redacted {
            (name, shown.preview) = whole.map(|whole| (whole.digest.clone(), whole_preview(whole))).unwrap_or_default();
        }
        let block = text::approval(&shown, &self.output.stderr);
        self.output.stderr.write(block);
        let Some(lines) = shown.preview.map(|preview| preview.lines().count()) else {
            self.read("Press Enter to deny it:")?;
            return Ok((name, Choice::Deny(None)));
        };
        // The count gives away a command that has scrolled its own start off the screen.
        let what = if lines > 1 { format!("all {lines} lines") } else { "it".to_owned() };
        self.output.stderr.write(rule_lines("[a]lways adds the rule", &rules));
        if let Some(caveat) = rule_caveat(&rules) {
            self.output.stderr.write(format!("({caveat})\n"));
        }
        let always = if rules.is_empty() { "" } else { "[a]lways, " };
        loop {
            let typed = self.read(&format!("Allow {what}? [y]es, {always}[n]o, or n REASON:"))?;
            let (word, reason) =
                typed.split_once(' ').map_or((typed.as_str(), None), |(word, rest)| (word, Some(rest)));
            match (word.to_lowercase().as_str(), reason) {
                ("y" | "yes", None) => return Ok((name, Choice::Allow)),
                ("a" | "always", None) if !rules.is_empty() => return Ok((name, Choice::Always)),
                ("n" | "no", reason) => return Ok((name, Choice::Deny(reason.map(str::to_owned)))),
                _ => {}
            }
        }
    }

    fn inspect(&mut self) -> Result<Option<RequestDetail>, NoDecision> {
        Ok(match self.call(Op::Inspect { subject: Inspect::Request(self.id.clone()) })?.view().finding() {
            Some(Finding::Request(whole)) => Some((**whole).clone()),
            _ => None,
        })
    }

    fn questions(&mut self, questions: &[Question]) -> Result<(String, Choice), NoDecision> {
        let mut answers = Vec::new();
        for question in questions {
            let block = text::question(question, &self.output.stderr);
            self.output.stderr.write(block);
            let how = match (question.options.is_empty(), question.multiple, question.free_text) {
                (true, ..) => "Your answer",
                (_, true, true) => "Numbers with commas between, or your own words",
                (_, true, false) => "Numbers with commas between",
                (_, false, true) => "A number, or your own words",
                (_, false, false) => "A number",
            };
            answers.push(loop {
                let typed = self.read(&format!("{how} (- dismisses):"))?;
                if typed == "-" {
                    return Ok((self.id.clone(), Choice::Dismiss));
                }
                if let Some(answer) = interpret(question, &typed) {
                    break answer;
                }
            });
        }
        Ok((self.id.clone(), Choice::Answers(answers)))
    }

    /// One line. What was typed before the question showed is no answer to it.
    fn read(&mut self, prompt: &str) -> Result<String, NoDecision> {
        let stdin = io::stdin();
        os::discard_typeahead(&stdin);
        let prompt = self.output.stderr.paint(Style::Bold, prompt);
        self.output.stderr.write(prompt + " ");
        loop {
            self.check_still_open()?;
            if self.journal.wait(stdin.as_fd(), Interest::Read, self.deadline).map_err(NoDecision::LeftOpen)? {
                break;
            }
        }
        let mut line = String::new();
        match stdin.read_line(&mut line) {
            Ok(0) => Err(NoDecision::LeftOpen(Failure::new(Code::Waiting, "the request was left open"))),
            Err(error) if error.kind() != io::ErrorKind::InvalidData => {
                Err(NoDecision::LeftOpen(Failure::new(Code::Waiting, error.to_string())))
            }
            _ => Ok(line.trim().to_owned()),
        }
    }

    fn check_still_open(&mut self) -> Result<(), NoDecision> {
        let is_open = self.call(Op::Status)?.view().requests().iter().any(|request| request.id == self.id);
        if is_open { Ok(()) } else { Err(NoDecision::NoLongerOpen) }
    }

    fn call(&mut self, op: Op) -> Result<Body, NoDecision> {
        let reply = self.client.send(op, self.deadline);
        reply.error.map_or(Ok(reply.body), |failure| Err(NoDecision::LeftOpen(failure)))
    }
}

/// The preview, and the input too if even this preview is cut short.
fn whole_preview(whole: RequestDetail) -> Option<String> {
    let SubjectView::Approval(ApprovalView { preview, truncated, .. }) = whole.request.subject else { return None };
    let preview = preview?;
    Some(if truncated { format!("{preview}…\n\nThe whole input:\n{:#}", whole.input) } else { preview })
}

/// What was typed, as `sidecall answer` takes it.
fn interpret(question: &Question, typed: &str) -> Option<String> {
    let option = |word: &str| {
        let by_number = || question.options.get(word.parse::<usize>().ok()?.checked_sub(1)?);
        by_number().or_else(|| question.options.iter().find(|option| option.eq_ignore_ascii_case(word)))
    };
    let chosen = match question.multiple {
        true => typed
            .split(',')
            .map(|word| option(word.trim()))
            .collect::<Option<Vec<_>>>()
            .map(|all| to_json(all).to_string()),
        false => option(typed).cloned(),
    };
    chosen.or_else(|| (question.free_text && !typed.is_empty()).then(|| typed.to_owned()))
}
