//! Cursor's dialect: two blocking requests of its own, and failures that arrive as the end of the answer.

use serde_json::{Value, json};

use super::complaint;
use crate::agents::Outbox;
use crate::agents::acp::action;
use crate::agents::acp::dialect::{Dialect, Response};
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::acp::offers::Setting;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{list, owned};
use crate::model::{Ask, Capabilities, Capability, Mode, Question, TurnEnd, Verdict};

#[derive(Default)]
pub struct Live {
    /// A chunk that reads like a failure. It is one if the turn ends next, and part of the answer if it goes on.
    withheld: Option<String>,
}

impl Dialect for Live {
    type Call = ();

    const LOGIN: Option<&'static str> = Some("cursor_login");

    /// Its MCP servers come from its own files. Its headless command cannot continue an ACP session.
    fn amend(&self, capabilities: &mut Capabilities) {
        use Capability::{InspectContext, InspectMcp, Mcp};
        capabilities.retain(|capability| ![Mcp, InspectMcp, InspectContext].contains(capability));
    }

    fn may_send_late(&self) -> bool {
        true
    }

    fn claims(&self, text: &str) -> bool {
        self.withheld.is_some() || complaint(text).is_some()
    }

    fn overhear(&mut self, text: &str, link: &mut Link<()>, out: &mut Outbox) {
        self.release(link, out);
        match complaint(text) {
            Some(_) if link.turn.is_some() => self.withheld = Some(text.to_owned()),
            _ => link.say(text, out),
        }
    }

    fn notification(&mut self, _method: &str, params: &Value, link: &mut Link<()>, out: &mut Outbox) {
        if params["update"]["sessionUpdate"] == "tool_call" && link.is_ours(params) {
            self.release(link, out);
        }
    }

    fn answered(&mut self, response: Response, link: &mut Link<()>, out: &mut Outbox) {
        let end = match (link.ending(response, out), self.withheld.take().as_deref().and_then(complaint)) {
            (TurnEnd::Completed(_), Some(_)) if link.is_interrupted() => TurnEnd::Cancelled,
            (TurnEnd::Completed(_), Some(failure)) => TurnEnd::Failed(failure),
            (end, _) => end,
        };
        leave_plan_mode(link, out);
        link.end_turn(end, out);
    }

    /// An empty input stands for one that it has not told, as with some MCP calls.
    fn complete(&mut self, call: &mut ToolCall) -> bool {
        if call.input == json!({}) {
            call.input = Value::Null;
        }
        if let (Some(server), Some(tool)) = (owned(&call.input["providerIdentifier"]), owned(&call.input["toolName"])) {
            call.mcp = Some(format!("{server}/{tool}"));
        }
        true
    }

    fn response(&mut self, (): (), modes: Response, link: &mut Link<()>, _out: &mut Outbox) {
        link.offers.learn(&modes.unwrap_or_default());
    }

    fn request(&mut self, id: Value, method: &str, params: Value, link: &mut Link<()>, out: &mut Outbox) {
        match method {
            "cursor/ask_question" => {
                let questions =
                    list(&params["questions"]).iter().map(|asked| question(asked, &params["title"])).collect();
                link.ask(id, Ask::Questions(questions), true, move |verdict| answers(&params, verdict), out);
            }
            "cursor/create_plan" => {
                let call = ToolCall::plan(&params["toolCallId"], "create_plan", &params["plan"]);
                link.ask(id, Ask::Approval(action::of(&call)), true, plan_outcome, out);
            }
            _ => link.refuse(&id, method, out),
        }
    }
}

impl Live {
    fn release(&mut self, link: &mut Link<()>, out: &mut Outbox) {
        if let Some(text) = self.withheld.take() {
            link.say(&text, out);
        }
    }
}

/// Its documents do not say that an accepted plan ends plan mode.
fn leave_plan_mode(link: &mut Link<()>, out: &mut Outbox) {
    let offers = &link.offers;
    let (Some(modes), Some(asking)) = (offers.knob(Setting::Mode), offers.asking_mode()) else { return };
    if link.tuning.mode == Mode::Ask && modes.current.as_deref() != Some(asking) {
        let (method, params) = modes.request(asking);
        link.request(method, params, Purpose::Dialect(()), out);
    }
}

fn question(asked: &Value, title: &Value) -> Question {
    Question {
        topic: owned(title),
        question: owned(&asked["prompt"]).unwrap_or_default(),
        options: list(&asked["options"]).iter().filter_map(|option| owned(&option["label"])).collect(),
        multiple: asked["allowMultiple"] == true,
        free_text: false,
    }
}

fn answers(params: &Value, verdict: Option<Verdict>) -> Value {
    let answer = |(asked, labels): (&Value, Vec<String>)| {
        let chosen = labels.iter().filter_map(|label| list(&asked["options"]).iter().find(|it| it["label"] == **label));
        json!({"questionId": asked["id"], "selectedOptionIds": chosen.map(|it| it["id"].clone()).collect::<Value>()})
    };
    let outcome = match verdict {
        Some(Verdict::Answer { answers }) => {
            let answers: Value = list(&params["questions"]).iter().zip(answers).map(answer).collect();
            json!({"outcome": "answered", "answers": answers})
        }
        Some(_) => json!({"outcome": "skipped"}),
        None => json!({"outcome": "cancelled"}),
    };
    json!({"outcome": outcome})
}

fn plan_outcome(verdict: Option<Verdict>) -> Value {
    let outcome = match verdict {
        Some(Verdict::Allow) => json!({"outcome": "accepted"}),
        Some(Verdict::Deny { reason }) => json!({"outcome": "rejected", "reason": reason}),
        _ => json!({"outcome": "cancelled"}),
    };
    json!({"outcome": outcome})
}
