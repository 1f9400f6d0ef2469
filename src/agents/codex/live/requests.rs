//! Approvals and questions. Most are requests that Codex waits on. A plan and the questions in a message are not:
//! Codex ends its turn, and ours stays open until they are decided.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{AppServer, Purpose, forms};
use crate::agents::codex::{confines, tools};
use crate::agents::json::{list, word};
use crate::agents::rpc::{METHOD_NOT_FOUND, take};
use crate::agents::{Outbox, verdict};
use crate::model::{Action, AgentEvent, Ask, Kind, Mode, Question, Target, Verdict};

pub enum Request {
    /// Codex waits for a reply to `id`.
    Waiting {
        id: Value,
        thread: String,
        form: Form,
    },
    Plan,
    InMessage(Vec<Question>),
}

/// What a reply must look like.
pub enum Form {
    Decision,
    Permissions(Value),
    ToolQuestions(Value),
    McpCall,
    /// With its schema.
    Elicitation(Value),
}

impl Form {
    /// An allow is for this once: the other ways to accept would outlast the request that was shown.
    fn reply(&self, verdict: &Verdict) -> Value {
        match (self, verdict) {
            (Self::Decision, Verdict::Allow) => json!({"decision": "accept"}),
            (Self::Decision, _) => json!({"decision": "decline"}),
            (Self::Permissions(asked), Verdict::Allow) => json!({"permissions": asked, "scope": "turn"}),
            (Self::Permissions(_), _) => json!({"permissions": {}}),
            (Self::ToolQuestions(asked), Verdict::Answer { answers }) => forms::tool_answers(list(asked), answers),
            (Self::ToolQuestions(_), _) => json!({"answers": {}}),
            (Self::McpCall, Verdict::Allow) => json!({"action": "accept", "content": {}}),
            (Self::Elicitation(schema), Verdict::Answer { answers }) => forms::server_answers(schema, answers),
            (Self::McpCall | Self::Elicitation(_), _) => json!({"action": "decline"}),
        }
    }
}

impl AppServer {
    pub(super) fn asked(&mut self, id: Value, method: &str, mut params: Value, out: &mut Outbox) {
        let thread = word(&params["threadId"]).to_owned();
        let (form, ask) = match method {
            "item/commandExecution/requestApproval" => (Form::Decision, Ask::Approval(self.command_action(&params))),
            "item/fileChange/requestApproval" => (Form::Decision, Ask::Approval(self.patch_action(&params))),
            "item/permissions/requestApproval" => {
                let action =
                    self.action("request_permissions", Kind::Other, &params, &["permissions", "cwd", "reason"]);
                let action = Action { preview: Some(action.input.to_string()), ..action };
                (Form::Permissions(take(&mut params, "permissions")), Ask::Approval(action))
            }
            "item/tool/requestUserInput" => {
                let questions = forms::of_tool(list(&params["questions"]));
                (Form::ToolQuestions(take(&mut params, "questions")), Ask::Questions(questions))
            }
            "mcpServer/elicitation/request" if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" => {
                (Form::McpCall, Ask::Approval(self.mcp_action(&params)))
            }
            "mcpServer/elicitation/request" => {
                let questions = forms::of_server(word(&params["message"]), &params["requestedSchema"]);
                (Form::Elicitation(take(&mut params, "requestedSchema")), Ask::Questions(questions))
            }
            _ => {
                out.log(format!("Codex called {method}, which we do not have"));
                return self.rpc.refuse(&id, METHOD_NOT_FOUND, "not supported by this client", out);
            }
        };
        if ask == Ask::Questions(Vec::new()) {
            out.emit(AgentEvent::Notice(format!("declined a request with no question that can be shown: {method}")));
            return self.rpc.reply(&id, form.reply(&Verdict::Dismiss), out);
        }
        // Codex's plan mode is only words to its model, and a policy that allows edits must not end it.
        if let (Ask::Approval(Action { kind: Kind::Edit, tool, preview, .. }), Mode::Plan) = (&ask, self.tuning.mode) {
            let reason = "nothing is edited in plan mode";
            out.emit(AgentEvent::Denied(verdict::denial(Kind::Edit, tool, preview.as_deref(), Some(reason))));
            return self.reply(id, &thread, &form, &Verdict::Deny { reason: reason.to_owned() }, out);
        }
        self.open_request(Request::Waiting { id, thread, form }, ask, self.turn.is_none(), out);
    }

    fn open_request(&mut self, request: Request, ask: Ask, outlives_turn: bool, out: &mut Outbox) {
        let handle = self.next_serial().to_string();
        self.requests.insert(handle.clone(), request);
        out.emit(AgentEvent::Asked { handle, ask, outlives_turn });
    }

    /// An action with no preview yet, whose input is those members of `params` that are set.
    fn action(&self, tool: &str, kind: Kind, params: &Value, members: &[&str]) -> Action {
        let set = members.iter().filter(|name| !params[name].is_null());
        Action {
            tool: tool.to_owned(),
            kind,
            call_id: word(&params["itemId"]).to_owned(),
            input: set.map(|name| (*name, params[name].clone())).collect(),
            preview: None,
            target: Target::Unknown,
            // Inside a sandbox Codex asks about nothing else, and no MCP server is inside it.
            leaves_sandbox: confines(self.tuning.sandbox),
            is_safety_check: params["kind"] == "humanCommand"
                || ["codex_sensitive_action", "codex_requires_user_input"]
                    .iter()
                    .any(|mark| params["_meta"][mark] == true),
        }
    }

    fn command_action(&mut self, params: &Value) -> Action {
        const MEMBERS: [&str; 7] =
            ["command", "cwd", "kind", "reason", "environmentId", "networkApprovalContext", "additionalPermissions"];
        self.work.asked_about(word(&params["itemId"]));
        let mut action = self.action(tools::SHELL, Kind::Shell, params, &MEMBERS);
        let (command, directory) = (params["command"].as_str(), params["cwd"].as_str());
        let mut lines: Vec<_> = command.iter().map(|line| tools::command_preview(line, directory, &self.cwd)).collect();
        let (network, permissions) = (&params["networkApprovalContext"], &params["additionalPermissions"]);
        if let Some(host) = network["host"].as_str() {
            let url = format!("{}://{host}", word(&network["protocol"]));
            lines.insert(0, format!("# network access to {url}"));
            (action.kind, action.target) = (Kind::Fetch, Target::Name(url));
        } else if let Some(kind) = params["kind"].as_str().filter(|kind| *kind != "command") {
            lines.insert(0, format!("# {kind}"));
        } else if let (Some(line), true) = (command, permissions.is_null()) {
            action.target = Target::Command { line: line.to_owned(), cwd: directory.map(PathBuf::from) };
        }
        if !permissions.is_null() {
            lines.insert(0, format!("# with the permissions {permissions}"));
        }
        action.preview = (command.is_some() || action.kind == Kind::Fetch).then(|| lines.join("\n"));
        action
    }

    /// The request names only an item, which came earlier with the changes.
    fn patch_action(&mut self, params: &Value) -> Action {
        let mut action = self.action(tools::PATCH, Kind::Edit, params, &["reason", "grantRoot"]);
        let changes = self.work.asked_about(&action.call_id).map(|call| call.input["changes"].clone());
        action.input["changes"] = changes.unwrap_or_default();
        if let Some((mut preview, mut paths)) = tools::patch(list(&action.input["changes"])) {
            if let Some(root) = params["grantRoot"].as_str() {
                preview.insert_str(0, &format!("# and from now on, any write under {root}\n"));
                paths.push(root.into());
            }
            (action.preview, action.target) = (Some(preview), Target::Paths(paths));
        }
        action
    }

    fn mcp_action(&self, params: &Value) -> Action {
        let (tool, arguments) = (params["_meta"]["tool_name"].as_str(), &params["_meta"]["tool_params"]);
        let name = format!("{}/{}", word(&params["serverName"]), tool.unwrap_or_default());
        let what = if tool.is_some() { &name } else { word(&params["message"]) };
        Action {
            input: arguments.clone(),
            preview: Some(if arguments.is_null() { what.to_owned() } else { format!("{what} {arguments}") }),
            target: tool.map_or(Target::Unknown, |_| Target::Name(name.clone())),
            ..self.action(&name, Kind::Mcp, params, &[])
        }
    }

    /// Asks to leave plan mode, as Codex's own client does when a turn has ended with a plan.
    pub(super) fn propose(&mut self, plan: String, native_turn: &str, out: &mut Outbox) {
        self.withdraw(|request| matches!(request, Request::Plan), out);
        let action = Action {
            tool: "plan".to_owned(),
            kind: Kind::Plan,
            call_id: native_turn.to_owned(),
            input: json!({"plan": plan}),
            preview: Some(plan),
            target: Target::Name("plan".to_owned()),
            leaves_sandbox: false,
            is_safety_check: false,
        };
        self.open_request(Request::Plan, Ask::Approval(action), false, out);
    }

    pub(super) fn asked_in_passing(&mut self, questions: &[Value], out: &mut Outbox) {
        if !questions.is_empty() {
            let questions = forms::of_message(questions);
            self.open_request(Request::InMessage(questions.clone()), Ask::Questions(questions), false, out);
        }
    }

    pub(super) fn decide(&mut self, handle: &str, verdict: Verdict, out: &mut Outbox) {
        let Some(request) = self.requests.remove(handle) else { return self.screened(handle, &verdict, out) };
        match (request, &verdict) {
            (Request::Waiting { id, thread, form }, _) => self.reply(id, &thread, &form, &verdict, out),
            (Request::Plan, Verdict::Allow) => {
                self.tuning.mode = Mode::Ask;
                out.emit(AgentEvent::ModeChanged(Mode::Ask));
                self.follow_up("Implement the plan.".to_owned(), out);
            }
            // The turn ends here. Asking for another plan would never end under a policy that denies.
            (Request::Plan, Verdict::Deny { reason }) => {
                self.note(&self.thread.clone(), &format!("The plan was not approved: {reason}"), Purpose::Nothing, out);
            }
            (Request::InMessage(questions), Verdict::Answer { answers }) => {
                self.follow_up(forms::message_answers(&questions, answers), out);
            }
            (Request::Plan | Request::InMessage(_), _) => {}
        }
        self.settle(out);
    }

    fn reply(&mut self, id: Value, thread: &str, form: &Form, verdict: &Verdict, out: &mut Outbox) {
        let reply = form.reply(verdict);
        match verdict {
            // Codex's refusals have no place for a reason.
            Verdict::Deny { reason } if !reason.is_empty() => {
                self.note(thread, &format!("A tool call was denied: {reason}"), Purpose::DenialNote { id, reply }, out);
            }
            _ => self.rpc.reply(&id, reply, out),
        }
    }

    /// Codex no longer waits for `resolved`.
    pub(super) fn resolved(&mut self, resolved: &Value, out: &mut Outbox) {
        self.withdraw(|request| matches!(request, Request::Waiting { id, .. } if id == resolved), out);
    }

    /// Answers what a thread still asked when its turn ended.
    pub(super) fn close_requests(&mut self, of: &str, out: &mut Outbox) {
        for request in self.withdraw(|request| matches!(request, Request::Waiting { thread, .. } if thread == of), out)
        {
            if let Request::Waiting { id, form, .. } = request {
                self.rpc.reply(&id, form.reply(&Verdict::Dismiss), out);
            }
        }
    }

    fn withdraw(&mut self, unwanted: impl Fn(&Request) -> bool, out: &mut Outbox) -> Vec<Request> {
        let (gone, kept): (BTreeMap<_, _>, _) =
            std::mem::take(&mut self.requests).into_iter().partition(|(_, request)| unwanted(request));
        self.requests = kept;
        gone.keys().for_each(|handle| out.emit(AgentEvent::Withdrawn { handle: handle.clone() }));
        gone.into_values().collect()
    }

    pub(super) fn awaits_follow_up(&self) -> bool {
        self.requests.values().any(|request| !matches!(request, Request::Waiting { .. }))
    }

    pub(super) fn drop_follow_ups(&mut self) {
        self.requests.retain(|_, request| matches!(request, Request::Waiting { .. }));
    }
}
