//! Claude Code's requests to us: approvals and questions, from `can_use_tool` to the answer.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::tools::{self, Before};
use super::{list, owned, word};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Ask, Kind, Question, Verdict};

/// A larger file is not compared with what would be written to it.
const COMPARED_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Asks {
    /// By request id, which is also the handle.
    open: BTreeMap<String, Open>,
    /// The calls that were asked about and not allowed. A result lists them among its own refusals.
    not_allowed: BTreeSet<String>,
    /// Why it refused each call, until the result lists them.
    reasons: BTreeMap<String, String>,
}

struct Open {
    request: Value,
    /// The session is told once this file has been read.
    awaits: Option<PathBuf>,
}

impl Asks {
    pub fn request(&mut self, id: &str, request: &Value, out: &mut Outbox) {
        match word(&request["subtype"]) {
            "can_use_tool" if self.open.contains_key(id) => {}
            "can_use_tool" => {
                let awaits = tools::edited_file(word(&request["tool_name"]), &request["input"]);
                match &awaits {
                    Some(path) => out.read_tail(path.clone(), COMPARED_BYTES as u64 + 1),
                    None => out.emit(asked(id, request, Before::Unknown)),
                }
                self.not_allowed.insert(word(&request["tool_use_id"]).to_owned());
                self.open.insert(id.to_owned(), Open { request: request.clone(), awaits });
            }
            "elicitation" => {
                out.emit(AgentEvent::Notice("an MCP server asked for input, and was declined".to_owned()));
                respond(id, json!({"action": "decline"}), out);
            }
            other => {
                let error = format!("sidecall does not handle {other}");
                let response = json!({"subtype": "error", "request_id": id, "error": error});
                out.send(&json!({"type": "control_response", "response": response}));
                out.log(error);
            }
        }
    }

    pub fn file_read(&mut self, path: &Path, content: io::Result<Vec<u8>>, out: &mut Outbox) {
        let before = match &content {
            Ok(bytes) if bytes.len() <= COMPARED_BYTES => str::from_utf8(bytes).map_or(Before::Unknown, Before::Text),
            Err(error) if error.kind() == ErrorKind::NotFound => Before::Missing,
            _ => Before::Unknown,
        };
        for (id, open) in &mut self.open {
            if open.awaits.take_if(|awaited| awaited == path).is_some() {
                out.emit(asked(id, &open.request, before));
            }
        }
    }

    pub fn withdraw(&mut self, id: &str, out: &mut Outbox) {
        if self.open.remove(id).is_some_and(|open| open.awaits.is_none()) {
            out.emit(AgentEvent::Withdrawn { handle: id.to_owned() });
        }
    }

    pub fn decide(&mut self, id: &str, verdict: Verdict, out: &mut Outbox) {
        let Some(Open { request, .. }) = self.open.remove(id) else { return };
        let allow = |input: &Value| json!({"behavior": "allow", "updatedInput": input});
        let deny = |message: &str| json!({"behavior": "deny", "message": message});
        let mut answer = match verdict {
            Verdict::Allow => allow(&request["input"]),
            Verdict::Answer { answers } => allow(&with_answers(&request["input"], &answers)),
            Verdict::Deny { reason } if !reason.trim().is_empty() => deny(&reason),
            Verdict::Deny { .. } => deny("The user did not allow this."),
            Verdict::Dismiss => deny("The user dismissed the question. Go on without an answer."),
        };
        if answer["behavior"] == "allow" {
            self.not_allowed.remove(word(&request["tool_use_id"]));
            if tools::kind(word(&request["tool_name"])) == Kind::Plan {
                // By itself it would go back to whichever mode came before, which need not ask.
                answer["updatedPermissions"] =
                    json!([{"type": "setMode", "mode": "default", "destination": "session"}]);
            }
        }
        respond(id, answer, out);
    }

    /// Takes in a `permission_denied`, which lacks the call's input.
    pub fn note_refusal(&mut self, frame: &Value) {
        self.reasons.extend(owned(&frame["tool_use_id"]).zip(owned(&frame["message"])));
    }

    /// Reports those of a result's denials that were its own decision.
    pub fn report_refusals(&mut self, result: &Value, out: &mut Outbox) {
        let reasons = std::mem::take(&mut self.reasons);
        for denial in list(&result["permission_denials"]) {
            let (call, tool) = (word(&denial["tool_use_id"]), word(&denial["tool_name"]));
            if !self.not_allowed.remove(call) {
                let preview = tools::preview(tool, &denial["tool_input"], Before::Unknown);
                let reason = reasons.get(call).map(String::as_str);
                out.emit(AgentEvent::Denied(verdict::denial(tools::kind(tool), tool, preview.as_deref(), reason)));
            }
        }
    }
}

fn asked(id: &str, request: &Value, before: Before<'_>) -> AgentEvent {
    let ask = match list(&request["input"]["questions"]) {
        questions @ [_, ..] if request["tool_name"] == "AskUserQuestion" => {
            Ask::Questions(questions.iter().map(question).collect())
        }
        _ => Ask::Approval(tools::action(request, before)),
    };
    AgentEvent::Asked { handle: id.to_owned(), ask, outlives_turn: request["agent_id"].is_string() }
}

fn question(asked: &Value) -> Question {
    Question {
        topic: owned(&asked["header"]),
        question: word(&asked["question"]).to_owned(),
        options: list(&asked["options"]).iter().filter_map(|option| owned(&option["label"])).collect(),
        multiple: asked["multiSelect"] == true,
        free_text: true,
    }
}

fn with_answers(input: &Value, answers: &[Vec<String>]) -> Value {
    let pairs = list(&input["questions"]).iter().zip(answers);
    let answers = pairs.map(|(asked, chosen)| (word(&asked["question"]).to_owned(), chosen.join(", ").into()));
    let mut input = input.as_object().cloned().unwrap_or_default();
    input.insert("answers".to_owned(), answers.collect::<Map<_, _>>().into());
    input.into()
}

fn respond(id: &str, answer: Value, out: &mut Outbox) {
    let response = json!({"subtype": "success", "request_id": id, "response": answer});
    out.send(&json!({"type": "control_response", "response": response}));
}
