//! `session/update` notifications as events, with a shortcut for the text chunks that are nearly all of them.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::dialect::Dialect;
use super::driver::{Acp, Life};
use super::link::Link;
use super::offers::Setting;
use crate::agents::Outbox;
use crate::agents::json::{list, owned, word};
use crate::agents::rpc::take;
use crate::model::{AgentEvent, Mode, Named, Usage};

const CHUNK: &str = "agent_message_chunk";

impl<D: Dialect> Acp<D> {
    /// The first chunk of a turn takes the long way, which reports the acceptance.
    pub(super) fn delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        let turn = self.link.turn.as_ref().filter(|turn| turn.accepted)?;
        let text = self.shortcut.text(line, |line| chunk_text(line, &self.link.session, turn.message.as_deref()))?;
        if text.is_empty() || self.dialect.claims(&text) {
            return None;
        }
        self.link.note_output(true);
        Some(text)
    }

    pub(super) fn update(&mut self, mut params: Value, out: &mut Outbox) {
        let (ours, update) = (self.link.is_ours(&params), take(&mut params, "update"));
        match word(&update["sessionUpdate"]) {
            // What `session/load` replays comes before `Ready`.
            "tool_call" | "tool_call_update" if self.life == Life::Ready => self.tool_update(update, ours, out),
            _ if !ours => {}
            CHUNK => self.chunk(&update, out),
            "agent_thought_chunk" | "plan" => self.link.accept(None, out),
            "available_commands_update" => {
                self.link.offers.commands =
                    Some(list(&update["availableCommands"]).iter().filter_map(command).collect());
                if self.life == Life::Ready {
                    self.link.announce_commands(out);
                }
            }
            "current_mode_update" => {
                self.link.offers.set_current(Setting::Mode, word(&update["currentModeId"]));
                self.mode_reported(out);
            }
            "config_option_update" => {
                self.link.offers.learn(&update);
                if list(&update["configOptions"]).iter().any(|option| option["category"] == "mode") {
                    self.mode_reported(out);
                }
            }
            "usage_update" => {
                self.link.offers.used_tokens = update["used"].as_u64();
                self.link.offers.max_tokens = update["size"].as_u64();
                let cost_usd = update["cost"]["amount"].as_f64().filter(|_| update["cost"]["currency"] == "USD");
                if cost_usd.is_some() {
                    out.emit(AgentEvent::Totals(Usage { cost_usd, ..Usage::default() }));
                }
            }
            _ => {}
        }
    }

    fn chunk(&mut self, update: &Value, out: &mut Outbox) {
        let Some(piece) = update["content"]["text"].as_str() else { return };
        if update["messageId"].as_str().is_some_and(|id| self.link.late.continues_previous_turn(id)) {
            return self.link.late.text(piece, out);
        }
        if let (Some(turn), Some(message)) = (&mut self.link.turn, owned(&update["messageId"]))
            && turn.message.as_ref() != Some(&message)
        {
            self.shortcut.forget();
            turn.first_message.get_or_insert_with(|| message.clone());
            if turn.message.replace(message).is_some() {
                out.emit(AgentEvent::MessageBreak);
            }
        }
        match self.dialect.claims(piece) {
            true => self.dialect.overhear(piece, &mut self.link, out),
            false => self.link.say(piece, out),
        }
    }

    /// Only a turn can change the mode by itself. Between turns, a report is the echo of what we set.
    fn mode_reported(&mut self, out: &mut Outbox) {
        let offers = &self.link.offers;
        let Some(mode) = offers.knob(Setting::Mode).and_then(|modes| modes.current.as_deref()) else { return };
        if self.link.turn.as_ref().is_some_and(|turn| turn.accepted) {
            let mode = if offers.plan_mode() == Some(mode) { Mode::Plan } else { Mode::Ask };
            self.link.mode_changed(mode, out);
        }
    }
}

impl<C> Link<C> {
    pub fn announce_commands(&self, out: &mut Outbox) {
        if let Some(commands) = &self.offers.commands {
            out.emit(AgentEvent::Commands(commands.iter().map(|command| command.name.clone()).collect()));
        }
    }
}

fn command(listed: &Value) -> Option<Named> {
    let name = listed["name"].as_str()?.trim_start_matches('/').to_owned();
    Some(Named { name, description: owned(&listed["description"]) })
}

/// The JSON string in `line` that holds its text, if it is a chunk of this message and no more.
fn chunk_text<'a>(line: &'a str, session: &str, message: Option<&str>) -> Option<&'a RawValue> {
    #[derive(Deserialize)]
    struct Frame<'a> {
        id: Option<IgnoredAny>,
        method: &'a str,
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params<'a> {
        session_id: &'a str,
        update: Update<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Update<'a> {
        session_update: &'a str,
        message_id: Option<&'a str>,
        content: Content<'a>,
    }
    #[derive(Deserialize)]
    struct Content<'a> {
        #[serde(borrow)]
        text: &'a RawValue,
    }

    let Frame { id, method, params: Params { session_id, update } } = serde_json::from_str(line).ok()?;
    let is_chunk = id.is_none() && method == "session/update" && update.session_update == CHUNK;
    let continues = session_id == session && update.message_id.is_none_or(|id| Some(id) == message);
    (is_chunk && continues).then_some(update.content.text)
}
