//! Kimi's turns as its journal tells them.
//!
//! On the wire, a failed turn ends like a good one. A turn that Kimi begins itself is not on the wire at all, and a
//! prompt that is sent during one is answered at once and runs later, unseen too.

use serde_json::Value;

use super::journal::is_main;
use super::kind_of;
use super::tally::Tally;
use crate::agents::Outbox;
use crate::agents::acp::link::Link;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{owned, word};
use crate::model::{AgentEvent, Failure, TurnEnd};

#[derive(Default)]
pub struct Runs {
    pub prompt: Option<Prompt>,
    /// Whose turn the journal is in the midst of.
    pub running: Option<Whose>,
    /// How the open turn's latest run ended. The turn ends so, unless its subagents lead to another run.
    pub outcome: Option<TurnEnd>,
    pub tally: Tally,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    Ours,
    Its,
}

/// Our open prompt, which ends when both the wire and the journal have said so.
#[derive(Default)]
pub struct Prompt {
    /// Some of its output has come over the wire.
    pub heard: bool,
    pub begun: bool,
    pub on_wire: Option<TurnEnd>,
    pub in_journal: Option<TurnEnd>,
    /// Why we cancelled it.
    pub given_up: Option<Failure>,
}

impl Runs {
    pub fn note<C>(&mut self, record: &Value, link: &mut Link<C>, out: &mut Outbox) {
        self.tally.note(record, out);
        let counts = !is_main(record) || self.running == Some(Whose::Its) || self.is_current(link);
        if counts
            && link.turn.is_some()
            && let Some(failure) = self.tally.count(record, out)
        {
            self.give_up(failure, is_main(record), link, out);
        }
        if !is_main(record) {
            return;
        }
        match word(&record["type"]) {
            "turn.prompt" => self.begin(record, link, out),
            "turn.ended" => {
                let end = self.tally.ending(record, link.is_interrupted());
                match (self.running.take(), &mut self.prompt) {
                    (Some(Whose::Ours), Some(prompt)) if prompt.begun => prompt.in_journal = Some(end),
                    (Some(Whose::Its), None) if link.is_own_turn() => self.outcome = Some(end),
                    _ => {}
                }
            }
            "context.append_loop_event" if self.is_current(link) && self.is_unseen() => relay(&record["event"], out),
            _ => {
                if let Some(prompt) = self.prompt.as_mut().filter(|prompt| !prompt.begun) {
                    prompt.in_journal = self.tally.refusal(record, out);
                }
            }
        }
    }

    /// Whether Kimi is at work on something that `session/cancel` does not reach.
    pub fn is_unseen(&self) -> bool {
        let is_put_off = |prompt: &Prompt| prompt.on_wire.is_some() && !prompt.heard;
        self.running.is_some() && self.prompt.as_ref().is_none_or(is_put_off)
    }

    /// Whether the journal's turn is the one that the session has open.
    fn is_current<C>(&self, link: &Link<C>) -> bool {
        match self.running {
            Some(Whose::Ours) => self.prompt.as_ref().is_some_and(|prompt| prompt.begun),
            Some(Whose::Its) => link.is_own_turn(),
            None => false,
        }
    }

    /// A cancel reaches only our prompt's own run. Anything else would wait on, so the process has to go.
    fn give_up<C>(&mut self, failure: Failure, is_main: bool, link: &mut Link<C>, out: &mut Outbox) {
        let is_cancellable = is_main && self.running == Some(Whose::Ours) && !self.is_unseen();
        match &mut self.prompt {
            Some(prompt) if is_cancellable => {
                prompt.given_up = Some(failure);
                link.notify("session/cancel", out);
            }
            _ => out.emit(AgentEvent::Failed(failure)),
        }
    }

    fn begin<C>(&mut self, record: &Value, link: &mut Link<C>, out: &mut Outbox) {
        let is_prompted = matches!(record["origin"]["kind"].as_str(), Some("user" | "skill_activation"));
        self.running = Some(if is_prompted { Whose::Ours } else { Whose::Its });
        match &mut self.prompt {
            Some(prompt) if is_prompted => {
                prompt.begun = true;
                link.accept(None, out);
            }
            None if !is_prompted && link.turn.is_none() => link.begin_turn(out),
            None if !is_prompted => self.outcome = None,
            _ => {}
        }
    }
}

fn relay(event: &Value, out: &mut Outbox) {
    let id = owned(&event["toolCallId"]).unwrap_or_default();
    match word(&event["type"]) {
        "step.begin" => out.emit(AgentEvent::MessageBreak),
        "content.part" if event["part"]["type"] == "text" => out.text(word(&event["part"]["text"])),
        "tool.call" => {
            let name = word(&event["name"]);
            out.emit(ToolCall::new(id, name, kind_of(name), event["args"].clone()).started());
        }
        "tool.result" => {
            let result = &event["result"];
            let output = owned(&result["output"]).unwrap_or_default();
            out.emit(AgentEvent::ToolEnded { id, ok: result["isError"] != true, output });
        }
        _ => {}
    }
}
