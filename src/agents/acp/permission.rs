//! `session/request_permission`: an allow is for this call alone, and a denial too. No lasting option is ever chosen.

use serde_json::{Value, json};

use super::action;
use super::dialect::Dialect;
use super::driver::Acp;
use super::link::Link;
use super::tools::ToolCall;
use crate::agents::Outbox;
use crate::agents::json::{list, owned};
use crate::agents::rpc::take;
use crate::model::{Ask, Kind, Question, Verdict};

pub struct Permission {
    id: Value,
    pub call: ToolCall,
    /// False for a subagent's, which may go on after the turn.
    pub of_turn: bool,
    /// The member of `_meta` in which the agent takes a message for its model beside a denial.
    pub reason_member: Option<&'static str>,
    /// The options that allow once. More than one, and they are really the answers to a question.
    allows: Vec<Offered>,
    rejection: Option<String>,
}

struct Offered {
    id: String,
    name: String,
}

impl<D: Dialect> Acp<D> {
    pub(super) fn permission(&mut self, id: Value, mut params: Value, out: &mut Outbox) {
        let of_turn = self.link.is_ours(&params);
        let call = self.tool_asked_about(take(&mut params, "toolCall"), of_turn, out);
        let once = |kind: &'static str| {
            let offered =
                list(&params["options"]).iter().filter(move |option| option["kind"] == kind).filter_map(|option| {
                    let id = owned(&option["optionId"])?;
                    Some(Offered { name: owned(&option["name"]).unwrap_or_else(|| id.clone()), id })
                });
            // One agent gives its switch for approving everything the kind `allow_once`.
            offered.filter(|option| !option.id.contains("always"))
        };
        let mut allows: Vec<_> = once("allow_once").collect();
        if let Some(plain) = allows.iter().position(|option| option.id.ends_with("once")) {
            allows = vec![allows.swap_remove(plain)];
        }
        let rejection = once("reject_once").next().map(|option| option.id);
        let permission = Permission { id, call, of_turn, reason_member: None, allows, rejection };
        self.dialect.permission(permission, &mut self.link, out);
    }
}

impl Permission {
    pub fn ask<C>(self, link: &mut Link<C>, out: &mut Outbox) {
        let ask = self.subject();
        let Self { id, of_turn, reason_member, allows, rejection, .. } = self;
        let word = move |verdict: Option<Verdict>| {
            let chosen = match &verdict {
                Some(Verdict::Allow) => allows.into_iter().next().map(|option| option.id),
                Some(Verdict::Answer { answers }) => {
                    let answer = answers.iter().flatten().next();
                    allows.into_iter().find(|option| Some(&option.name) == answer).map(|option| option.id)
                }
                Some(Verdict::Deny { .. } | Verdict::Dismiss) => rejection,
                None => None,
            };
            let mut result = match chosen {
                Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option}}),
                None => json!({"outcome": {"outcome": "cancelled"}}),
            };
            if let (Some(member), Some(Verdict::Deny { reason })) = (reason_member, verdict) {
                result["_meta"] = json!({member: format!("The call was denied: {reason}")});
            }
            result
        };
        link.ask(id, ask, of_turn, word, out);
    }

    fn subject(&self) -> Ask {
        let mut action = action::of(&self.call);
        match self.allows.as_slice() {
            // It could only be allowed for good.
            [] => action.preview = None,
            [_] => {}
            [first, ..] if action.kind == Kind::Plan => {
                action.preview = action.preview.map(|plan| format!("{plan}\n\nAllowing it chooses: {}", first.name));
            }
            several => {
                let said = (!self.call.texts.is_empty()).then(|| self.call.texts.join("\n"));
                return Ask::Questions(vec![Question {
                    question: said.or(action.preview).unwrap_or_else(|| action.tool.clone()),
                    topic: Some(action.tool),
                    options: several.iter().map(|option| option.name.clone()).collect(),
                    multiple: false,
                    free_text: false,
                }]);
            }
        }
        Ask::Approval(action)
    }
}
