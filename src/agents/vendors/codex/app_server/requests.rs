//! Owns the open approvals and questions. Most are requests that Codex waits on. A plan and the questions in a message
//! are not: Codex ends its turn, and ours stays open until they are decided. This part sends no message to the model
//! itself, but returns the follow-up that a decision calls for.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::connection::{Connection, Purpose};
use super::settings::ThreadSettings;
use super::tool_calls::ToolCalls;
use super::{actions, questions};
use crate::agents::Outbox;
use crate::agents::shared::json::{list, string};
use crate::agents::shared::rpc::take;
use crate::agents::shared::{classify, elicitation};
use crate::model::{Action, AgentEvent, Ask, Kind, Mode, Question, Verdict};

#[derive(Default)]
pub struct Requests {
    /// By handle.
    open: BTreeMap<String, OpenRequest>,
}

enum OpenRequest {
    Rpc(RpcRequest),
    Plan,
    InMessage(Vec<Question>),
}

/// A request whose reply Codex waits for.
pub struct RpcRequest {
    id: Value,
    thread: String,
    format: ReplyFormat,
}

enum ReplyFormat {
    Decision,
    Permissions(Value),
    ToolQuestions(Value),
    McpCall,
    /// Holds the form's schema.
    Elicitation(Value),
}

/// What the model must be told in the user's name after a decision.
pub enum FollowUp {
    ImplementPlan,
    Answers(String),
}

impl ReplyFormat {
    /// An allow is for this once: the other ways to accept would outlast the request that was shown.
    fn reply(&self, verdict: &Verdict) -> Value {
        match (self, verdict) {
            (Self::Decision, Verdict::Allow) => json!({"decision": "accept"}),
            (Self::Decision, _) => json!({"decision": "decline"}),
            (Self::Permissions(asked), Verdict::Allow) => json!({"permissions": asked, "scope": "turn"}),
            (Self::Permissions(_), _) => json!({"permissions": {}}),
            (Self::ToolQuestions(asked), Verdict::Answer { answers }) => questions::tool_answers(list(asked), answers),
            (Self::ToolQuestions(_), _) => json!({"answers": {}}),
            (Self::McpCall, Verdict::Allow) => elicitation::accept([]),
            (Self::Elicitation(schema), Verdict::Answer { answers }) => questions::server_answers(schema, answers),
            (Self::McpCall | Self::Elicitation(_), _) => elicitation::decline(),
        }
    }
}

impl RpcRequest {
    /// Reads a request, and what it asks. `None` if it needs nobody's decision and has been answered already.
    pub fn read(
        id: Value,
        method: &str,
        mut params: Value,
        calls: &mut ToolCalls,
        settings: &ThreadSettings,
        connection: &mut Connection,
        out: &mut Outbox,
    ) -> Option<(Self, Ask)> {
        let (format, ask) = match method {
            "item/commandExecution/requestApproval" => {
                calls.mark_asked_about(string(&params["itemId"]));
                (ReplyFormat::Decision, Ask::Approval(actions::command(&params, settings)))
            }
            "item/fileChange/requestApproval" => {
                let item = calls.mark_asked_about(string(&params["itemId"]));
                (ReplyFormat::Decision, Ask::Approval(actions::patch(&params, item, settings)))
            }
            "item/permissions/requestApproval" => {
                let action = actions::permissions(&params, settings);
                (ReplyFormat::Permissions(take(&mut params, "permissions")), Ask::Approval(action))
            }
            "item/tool/requestUserInput" => {
                let questions = questions::of_tool(list(&params["questions"]));
                (ReplyFormat::ToolQuestions(take(&mut params, "questions")), Ask::Questions(questions))
            }
            "mcpServer/elicitation/request" if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" => {
                (ReplyFormat::McpCall, Ask::Approval(actions::mcp_call(&params, settings)))
            }
            "mcpServer/elicitation/request" => {
                let questions = questions::of_server(string(&params["message"]), &params["requestedSchema"]);
                (ReplyFormat::Elicitation(take(&mut params, "requestedSchema")), Ask::Questions(questions))
            }
            _ => {
                out.log(format!("Codex called {method}, which we do not have"));
                connection.refuse_unknown_method(&id, out);
                return None;
            }
        };
        let request = Self { id, thread: string(&params["threadId"]).to_owned(), format };
        let verdict = match &ask {
            Ask::Questions(questions) if questions.is_empty() => {
                let notice = format!("declined a request with no question that can be shown: {method}");
                out.emit(AgentEvent::Notice(notice));
                Verdict::Dismiss
            }
            // Codex's plan mode is only words to its model, and a policy that allows edits must not end it.
            Ask::Approval(Action { kind: Kind::Edit, tool, preview, .. }) if settings.tuning().mode == Mode::Plan => {
                let reason = "nothing is edited in plan mode";
                out.emit(AgentEvent::Denied(classify::denial(Kind::Edit, tool, preview.as_deref(), Some(reason))));
                Verdict::Deny { reason: reason.to_owned() }
            }
            _ => return Some((request, ask)),
        };
        request.answer(&verdict, connection, out);
        None
    }

    fn answer(self, verdict: &Verdict, connection: &mut Connection, out: &mut Outbox) {
        let reply = self.format.reply(verdict);
        match verdict {
            // Codex's refusals have no place for a reason.
            Verdict::Deny { reason } if !reason.is_empty() => {
                let note = format!("A tool call was denied: {reason}");
                connection.inject_note(self.thread, &note, Purpose::DenialNote { id: self.id, reply }, out);
            }
            _ => connection.reply(&self.id, reply, out),
        }
    }
}

impl Requests {
    pub fn add(
        &mut self,
        request: RpcRequest,
        ask: Ask,
        outlives_turn: bool,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        let handle = self.insert(OpenRequest::Rpc(request), connection);
        out.emit(AgentEvent::Asked { handle, ask, outlives_turn });
    }

    /// Asks to leave plan mode, as Codex's own client does when a turn has ended with a plan.
    pub fn add_plan(&mut self, plan: String, native_turn: &str, connection: &mut Connection, out: &mut Outbox) {
        self.withdraw(|request| matches!(request, OpenRequest::Plan), out);
        let (handle, action) = (self.insert(OpenRequest::Plan, connection), actions::plan(plan, native_turn));
        out.emit(AgentEvent::Asked { handle, ask: Ask::Approval(action), outlives_turn: false });
    }

    /// Asks the questions that a message carries, if it has any.
    pub fn add_from_message(&mut self, message: &Value, connection: &mut Connection, out: &mut Outbox) {
        let questions = questions::of_message(list(&message["questions"]));
        if !questions.is_empty() {
            let handle = self.insert(OpenRequest::InMessage(questions.clone()), connection);
            out.emit(AgentEvent::Asked { handle, ask: Ask::Questions(questions), outlives_turn: false });
        }
    }

    pub fn contains(&self, handle: &str) -> bool {
        self.open.contains_key(handle)
    }

    pub fn decide(
        &mut self,
        handle: &str,
        verdict: &Verdict,
        connection: &mut Connection,
        out: &mut Outbox,
    ) -> Option<FollowUp> {
        match (self.open.remove(handle)?, verdict) {
            (OpenRequest::Rpc(request), _) => request.answer(verdict, connection, out),
            (OpenRequest::Plan, Verdict::Allow) => return Some(FollowUp::ImplementPlan),
            // The turn ends here. Asking for another plan would never end under a policy that denies.
            (OpenRequest::Plan, Verdict::Deny { reason }) => {
                let note = format!("The plan was not approved: {reason}");
                connection.inject_note(connection.thread().to_owned(), &note, Purpose::Ignored, out);
            }
            (OpenRequest::InMessage(asked), Verdict::Answer { answers }) => {
                return Some(FollowUp::Answers(questions::message_answers(&asked, answers)));
            }
            (OpenRequest::Plan | OpenRequest::InMessage(_), _) => {}
        }
        None
    }

    /// Codex no longer waits for a reply to `id`.
    pub fn resolved(&mut self, id: &Value, out: &mut Outbox) {
        self.withdraw(|request| matches!(request, OpenRequest::Rpc(request) if request.id == *id), out);
    }

    /// Dismisses what `thread` still asked when its turn ended.
    pub fn native_turn_ended(&mut self, thread: &str, connection: &mut Connection, out: &mut Outbox) {
        let is_of_thread =
            |request: &OpenRequest| matches!(request, OpenRequest::Rpc(request) if request.thread == thread);
        for request in self.withdraw(is_of_thread, out) {
            if let OpenRequest::Rpc(request) = request {
                request.answer(&Verdict::Dismiss, connection, out);
            }
        }
    }

    /// Whether a plan or a message's questions are undecided.
    pub fn awaits_follow_up(&self) -> bool {
        self.open.values().any(|request| !matches!(request, OpenRequest::Rpc(_)))
    }

    pub fn drop_follow_ups(&mut self) {
        self.open.retain(|_, request| matches!(request, OpenRequest::Rpc(_)));
    }

    fn insert(&mut self, request: OpenRequest, connection: &mut Connection) -> String {
        let handle = connection.next_serial().to_string();
        self.open.insert(handle.clone(), request);
        handle
    }

    fn withdraw(&mut self, is_unwanted: impl Fn(&OpenRequest) -> bool, out: &mut Outbox) -> Vec<OpenRequest> {
        let (gone, kept): (BTreeMap<_, _>, _) =
            std::mem::take(&mut self.open).into_iter().partition(|(_, request)| is_unwanted(request));
        self.open = kept;
        gone.keys().for_each(|handle| out.emit(AgentEvent::Withdrawn { handle: handle.clone() }));
        gone.into_values().collect()
    }
}
