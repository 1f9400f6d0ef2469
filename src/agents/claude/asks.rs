//! Claude Code's requests to us: approvals and questions, from `can_use_tool` to the answer.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::tools::{self, Before};
use super::{hooks, list, owned, word};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Ask, Kind, Question, Verdict};

/// A larger file is not compared with what would be written to it.
const COMPARED_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Asks {
    /// By request id, which is also the handle.
    open: BTreeMap<String, Open>,
    /// The input of each hook that waits for the deny rules, by request id.
    screened: BTreeMap<String, Value>,
    /// The directory of each call that is made outside the session's own, by the call's id.
    directories: BTreeMap<String, PathBuf>,
    /// The calls that were asked about and not allowed. A result lists them among its own refusals.
    not_allowed: BTreeSet<String>,
    /// Why it refused each call, until the result lists them.
    reasons: BTreeMap<String, String>,
}

struct Open {
    request: Value,
    cwd: Option<PathBuf>,
    outlives_turn: bool,
    /// The session is told once this file has been read.
    awaits: Option<PathBuf>,
}

impl Asks {
    pub fn request(&mut self, id: &str, request: &Value, is_in_turn: bool, out: &mut Outbox) {
        match word(&request["subtype"]) {
            "can_use_tool" if self.open.contains_key(id) => {}
            "can_use_tool" => {
                let awaits = tools::edited_file(word(&request["tool_name"]), &request["input"]);
                let call = word(&request["tool_use_id"]);
                let outlives_turn = request["agent_id"].is_string() && !is_in_turn;
                let open = Open { request: request.clone(), cwd: self.directories.remove(call), outlives_turn, awaits };
                match &open.awaits {
                    Some(path) => out.read_tail(path.clone(), COMPARED_BYTES as u64 + 1),
                    None => out.emit(open.asked(id, Before::Unknown)),
                }
                self.not_allowed.insert(call.to_owned());
                self.open.insert(id.to_owned(), open);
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

    /// Puts the call in a hook's `input` before the deny rules.
    pub fn screen(&mut self, id: &str, input: &Value, cwd: &Path, out: &mut Outbox) {
        let mut call = input.clone();
        call["input"] = call["tool_input"].take();
        let action = tools::action(&call, Some(cwd), Before::Unknown);
        out.emit(AgentEvent::Screen { handle: id.to_owned(), action });
        self.screened.insert(id.to_owned(), call);
    }

    pub fn note_directory(&mut self, call: &str, cwd: &Path) {
        self.directories.insert(call.to_owned(), cwd.to_owned());
    }

    /// For the end of a turn, when the calls that were never asked about have run.
    pub fn forget_directories(&mut self) {
        self.directories.clear();
    }

    pub fn file_read(&mut self, path: &Path, content: io::Result<Vec<u8>>, out: &mut Outbox) {
        let before = match &content {
            Ok(bytes) if bytes.len() <= COMPARED_BYTES => str::from_utf8(bytes).map_or(Before::Unknown, Before::Text),
            Err(error) if error.kind() == ErrorKind::NotFound => Before::Missing,
            _ => Before::Unknown,
        };
        for (id, open) in &mut self.open {
            if open.awaits.take_if(|awaited| awaited == path).is_some() {
                out.emit(open.asked(id, before));
            }
        }
    }

    pub fn withdraw(&mut self, id: &str, out: &mut Outbox) {
        if self.open.remove(id).is_some_and(|open| open.awaits.is_none()) {
            out.emit(AgentEvent::Withdrawn { handle: id.to_owned() });
        }
    }

    pub fn decide(&mut self, id: &str, verdict: Verdict, out: &mut Outbox) {
        if let Some(call) = self.screened.remove(id) {
            // An answer with no decision leaves it to ask, or not, as it would have.
            let Verdict::Deny { reason } = verdict else { return respond(id, json!({}), out) };
            self.not_allowed.insert(word(&call["tool_use_id"]).to_owned());
            return respond(id, hooks::denial(word(&call["hook_event_name"]), &reason), out);
        }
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

impl Open {
    fn asked(&self, id: &str, before: Before<'_>) -> AgentEvent {
        let ask = match list(&self.request["input"]["questions"]) {
            questions @ [_, ..] if self.request["tool_name"] == "AskUserQuestion" => {
                Ask::Questions(questions.iter().map(question).collect())
            }
            _ => Ask::Approval(tools::action(&self.request, self.cwd.as_deref(), before)),
        };
        AgentEvent::Asked { handle: id.to_owned(), ask, outlives_turn: self.outlives_turn }
    }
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

pub fn respond(id: &str, answer: Value, out: &mut Outbox) {
    let response = json!({"subtype": "success", "request_id": id, "response": answer});
    out.send(&json!({"type": "control_response", "response": response}));
}
