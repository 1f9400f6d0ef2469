//! What the demo does with a prompt: the first word picks one of a few acts, and anything else is echoed.

use std::io;
use std::time::Duration;

use serde_json::{Value, json};

use super::connection::{Cancelled, ClientConnection, ErrorReply};
use super::notes::Notes;
use crate::agents::rpc::INTERNAL_ERROR;

const INTRODUCTION: &str = "This is sidecall's demo agent. It is no model, and it runs no commands.";
/// Each act's word, what may follow it, and what it does.
const ACTS: [(&str, &str, &str); 8] = [
    ("help", "", "List these words"),
    ("echo", "TEXT", "Answer with exactly that text"),
    ("slow", "[SECONDS]", "Count aloud for that long (5 seconds)"),
    ("run", "[COMMAND]", "Ask for approval of a command, and then not run it"),
    ("ask", "", "Ask a question"),
    ("fail", "[rate|auth]", "Fail the turn: plainly, at a rate limit, or for want of a login"),
    ("remember", "TEXT", "Keep a note, across sleep and resume"),
    ("recall", "", "Say the notes"),
];
const TICK: Duration = Duration::from_millis(250);
const TICKS_PER_SECOND: f64 = 4.0;

pub struct DemoTurn<'a> {
    pub client: &'a mut ClientConnection,
    pub notes: &'a Notes,
}

pub fn commands() -> Value {
    ACTS.iter().map(|(name, _, description)| json!({"name": name, "description": description})).collect()
}

impl DemoTurn<'_> {
    /// Returns the reason why the turn stopped.
    pub fn run(mut self, prompt: &str) -> Result<&'static str, ErrorReply> {
        let (word, rest) = prompt.trim_start().split_once(char::is_whitespace).unwrap_or((prompt.trim(), ""));
        let answer = match word.strip_prefix('/').unwrap_or(word) {
            "help" => Ok(help()),
            "echo" => Ok(rest.to_owned()),
            "slow" => self.count(rest.trim().parse().unwrap_or(5.0)),
            "run" => self.seek_approval(if rest.trim().is_empty() { "make test" } else { rest.trim() }),
            "ask" => self.ask(),
            "fail" => {
                // As with a real agent, the prompt is taken first and fails afterwards.
                self.chunk("agent_thought_chunk", "Failing, as asked.");
                return Err(requested_failure(rest.trim()));
            }
            "remember" => Ok(self.notes.add(rest.trim()).map(|()| "Noted.".to_owned()).map_err(notes_error)?),
            "recall" => match self.notes.read().map_err(notes_error)? {
                notes if notes.is_empty() => Ok("There are no notes yet.".to_owned()),
                notes => Ok(notes.trim_end().to_owned()),
            },
            _ => Ok(format!("{INTRODUCTION} Send \"help\" to see what it can act out. You said: {prompt}")),
        };
        let Ok(answer) = answer else { return Ok("cancelled") };
        self.chunk("agent_message_chunk", &answer);
        Ok("end_turn")
    }

    fn chunk(&mut self, kind: &str, text: &str) {
        self.client.update(json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}}));
    }

    fn count(&mut self, seconds: f64) -> Result<String, Cancelled> {
        for tick in 1..=(seconds * TICKS_PER_SECOND).ceil() as u64 {
            self.chunk("agent_message_chunk", &format!("{tick} "));
            self.client.listen(TICK)?;
        }
        Ok("done.".to_owned())
    }

    fn seek_approval(&mut self, command: &str) -> Result<String, Cancelled> {
        let id = uuid::Uuid::new_v4().to_string();
        let mut call = json!({"toolCallId": id, "title": "Shell", "kind": "execute", "rawInput": {"command": command}});
        let options = json!([
            {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
            {"optionId": "deny", "name": "Deny", "kind": "reject_once"},
        ]);
        let params = json!({"toolCall": call, "options": options});
        call["sessionUpdate"] = "tool_call".into();
        self.client.update(call);
        let (status, answer) =
            match self.client.ask("session/request_permission", params)?["outcome"]["optionId"].as_str() {
                Some("allow") => ("completed", format!("Approved. A real agent would now have run: {command}")),
                _ => ("failed", format!("Denied, so this was not run: {command}")),
            };
        self.client.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "status": status}));
        Ok(answer)
    }

    fn ask(&mut self) -> Result<String, Cancelled> {
        let color = json!({"type": "string", "title": "Color", "enum": ["Red", "Blue"]});
        let schema = json!({"type": "object", "properties": {"color": color}, "required": ["color"]});
        let params = json!({"mode": "form", "message": "Which color?", "requestedSchema": schema});
        Ok(match self.client.ask("elicitation/create", params)?["content"]["color"].as_str() {
            Some(color) => format!("You chose {color}."),
            None => "You did not answer.".to_owned(),
        })
    }
}

pub fn notes_error(error: io::Error) -> ErrorReply {
    (INTERNAL_ERROR, format!("the demo cannot reach its notes: {error}"))
}

fn help() -> String {
    let acts = ACTS.map(|(word, argument, description)| format!("  {:18}{description}", format!("{word} {argument}")));
    format!("{INTRODUCTION} Start a prompt with one of these words:\n\n{}", acts.join("\n"))
}

fn requested_failure(how: &str) -> ErrorReply {
    let cause = match how {
        _ if how.starts_with("rate") || how == "429" => "rate limit exceeded",
        "auth" | "login" | "401" => "not logged in",
        _ => "something went wrong",
    };
    (INTERNAL_ERROR, format!("{cause} (the demo was asked to fail)"))
}
