//! What the journals say of one turn, over ACP or headless: its last message, its tokens and the tasks that it awaits.
//!
//! A turn of ours can span several of Kimi's runs, since Kimi answers a subagent's result in a run of its own.

use serde_json::Value;

use super::ending;
use super::journal::is_main;
use super::tasks::BackgroundTasks;
use super::usage::KimiUsage;
use crate::agents::Outbox;
use crate::agents::shared::classify::{self, StopReason};
use crate::agents::shared::json::string;
use crate::model::{Reason, TurnEnd};

#[derive(Default)]
pub struct TurnLog {
    pub tasks: BackgroundTasks,
    pub usage: KimiUsage,
    /// The text of the main agent's latest step, and that step's `step.end` once it has one.
    last_message: String,
    last_step: Value,
    /// The wire has run the last message together with a failed try or with an earlier message.
    is_garbled_on_wire: bool,
    /// What a hook said as it blocked the prompt.
    hook_message: String,
}

impl TurnLog {
    /// Takes in any record, whether or not a turn is open. Its tokens are counted apart, by [`KimiUsage::count`].
    pub fn note(&mut self, record: &Value, out: &mut Outbox) {
        if !is_main(record) {
            return;
        }
        self.tasks.note(record, out);
        let (event, message) = (&record["event"], &record["message"]);
        match string(&record["type"]) {
            "turn.prompt" => (self.last_message, self.last_step, self.is_garbled_on_wire) = Default::default(),
            "context.append_loop_event" if event["type"] == "step.begin" => {
                let finish = self.last_step.take()["finishReason"].take();
                // What follows a message that was cut off is the rest of it.
                if finish != "max_tokens" {
                    self.is_garbled_on_wire |= !finish.is_null() && finish != "tool_use";
                    self.last_message.clear();
                }
            }
            "context.append_loop_event" if event["type"] == "step.end" => self.last_step = event.clone(),
            "context.append_loop_event" => self.last_message.push_str(string(&event["part"]["text"])),
            "turn.step.retrying" => self.is_garbled_on_wire = true,
            "context.append_message" if message["origin"]["blocked"] == true => {
                let lines = string(&message["content"][0]["text"]).lines();
                let words = lines.filter(|line| !line.starts_with("<hook_result") && *line != "</hook_result>");
                self.hook_message = words.collect::<Vec<_>>().join("\n");
            }
            _ => {}
        }
    }

    pub fn last_message(&self) -> &str {
        &self.last_message
    }

    pub fn is_garbled_on_wire(&self) -> bool {
        self.is_garbled_on_wire
    }

    /// How the run ended that this `turn.ended` record closes.
    pub fn run_end(&self, record: &Value, interrupted: bool) -> TurnEnd {
        ending::of_run(record, &self.last_step, interrupted)
    }

    /// The end of a prompt that a hook blocked before any run began, if `record` is that.
    pub fn blocked_prompt(&mut self, record: &Value, out: &mut Outbox) -> Option<TurnEnd> {
        if record["type"] != "prompt.completed" || record["reason"] != "blocked" {
            return None;
        }
        self.usage.count_nothing(out);
        Some(classify::ending(StopReason::Early(Reason::Blocked, &self.hook_message)))
    }

    pub fn end_turn(&mut self) {
        self.tasks.end_turn();
        *self = Self { tasks: std::mem::take(&mut self.tasks), ..Self::default() };
    }
}
