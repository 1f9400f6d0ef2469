//! Puts an agent's request to the person at the terminal.

use std::io;
use std::os::fd::AsFd;

use serde_json::Value;

use super::style::Style;
use super::{Output, text};
use crate::client::{Changes, Client, Deadline};
use crate::model::{Choice, Code, Failure, Inspect, Op, Question, to_json};
use crate::os::{self, Interest};

/// The request's id or digest, and the choice. `Ok(None)` if it was settled elsewhere meanwhile; an error if it is left
/// open, by Ctrl-C, Ctrl-D or the timeout.
pub fn ask(
    output: &mut Output,
    client: &mut Client,
    request: &Value,
    deadline: Deadline,
) -> Result<Option<(String, Choice)>, Failure> {
    let id = request["id"].as_str().unwrap_or_default().to_owned();
    let mut dialogue = Dialogue { changes: Changes::of(client.dir()), output, client, id, deadline };
    let decision = match serde_json::from_value::<Vec<Question>>(request["questions"].clone()) {
        Ok(questions) => dialogue.questions(&questions),
        Err(_) => dialogue.approval(request),
    };
    match decision {
        Ok(decision) => Ok(Some(decision)),
        Err(Halt::Settled) => {
            output.aside("\nThat request is no longer open.");
            Ok(None)
        }
        Err(Halt::LeftOpen(failure)) => {
            output.stderr.write("\n");
            Err(failure)
        }
    }
}

struct Dialogue<'a> {
    output: &'a mut Output,
    client: &'a mut Client,
    changes: Changes,
    id: String,
    deadline: Deadline,
}

enum Halt {
    Settled,
    LeftOpen(Failure),
}

impl Dialogue<'_> {
    fn approval(&mut self, request: &Value) -> Result<(String, Choice), Halt> {
        let (mut shown, mut name) = (request.clone(), self.id.clone());
        // The digest vouches that all of it was seen, so all of it is shown, and nothing is redacted.
        if request["truncated"] == true || request["redacted"] == true {
            let mut whole = self.client.ask(Op::Inspect { subject: Inspect::Request(name) }, self.deadline);
            whole.error.map_or(Ok(()), |failure| Err(Halt::LeftOpen(failure)))?;
            let whole = whole.fields.remove("request").unwrap_or_default();
            shown["preview"] = match (&whole["preview"], whole["truncated"] == true) {
                (Value::String(start), true) => format!("{start}…\n\nThe whole input:\n{:#}", whole["input"]).into(),
                (preview, _) => preview.clone(),
            };
            name = whole["digest"].as_str().unwrap_or_default().to_owned();
        }
        let block = text::request(&shown, &self.output.stderr);
        self.output.stderr.write(block);
        let Some(lines) = shown["preview"].as_str().map(|preview| preview.lines().count()) else {
            self.read("Press Enter to deny it:")?;
            return Ok((name, Choice::Deny(None)));
        };
        // The count gives away a command that has scrolled its own start off the screen.
        let what = if lines > 1 { format!("all {lines} lines") } else { "it".to_owned() };
        loop {
            let typed = self.read(&format!("Allow {what}? [y]es, [n]o, or n REASON:"))?;
            let (word, reason) =
                typed.split_once(' ').map_or((typed.as_str(), None), |(word, rest)| (word, Some(rest)));
            match (word.to_lowercase().as_str(), reason) {
                ("y" | "yes", None) => return Ok((name, Choice::Allow)),
                ("n" | "no", reason) => return Ok((name, Choice::Deny(reason.map(str::to_owned)))),
                _ => {}
            }
        }
    }

    fn questions(&mut self, questions: &[Question]) -> Result<(String, Choice), Halt> {
        let mut answers = Vec::new();
        for question in questions {
            let block = text::question(&to_json(question), &self.output.stderr);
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
    fn read(&mut self, prompt: &str) -> Result<String, Halt> {
        let stdin = io::stdin();
        os::discard_typeahead(&stdin);
        let prompt = self.output.stderr.paint(Style::Bold, prompt);
        self.output.stderr.write(prompt + " ");
        loop {
            self.check_still_open()?;
            if self.changes.wait(stdin.as_fd(), Interest::Read, self.deadline).map_err(Halt::LeftOpen)? {
                break;
            }
        }
        let mut line = String::new();
        match stdin.read_line(&mut line) {
            Ok(0) => Err(Halt::LeftOpen(Failure::new(Code::Waiting, "the request was left open"))),
            Err(error) if error.kind() != io::ErrorKind::InvalidData => {
                Err(Halt::LeftOpen(Failure::new(Code::Waiting, error.to_string())))
            }
            _ => Ok(line.trim().to_owned()),
        }
    }

    fn check_still_open(&mut self) -> Result<(), Halt> {
        let status = self.client.ask(Op::Status, self.deadline);
        status.error.map_or(Ok(()), |failure| Err(Halt::LeftOpen(failure)))?;
        let open = status.fields.get("requests").and_then(Value::as_array);
        if open.into_iter().flatten().any(|request| request["id"] == self.id) { Ok(()) } else { Err(Halt::Settled) }
    }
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
