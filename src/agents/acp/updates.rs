//! Reads the `session/update` notifications that are neither text nor a tool call, and recognises the text chunks that
//! are nearly all of a stream.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::AcpClient;
use super::options::OptionKind;
use super::quirks::Quirks;
use crate::agents::Outbox;
use crate::agents::shared::json::{list, string};
use crate::model::{AgentEvent, Mode, Usage};

pub const CHUNK: &str = "agent_message_chunk";

/// Takes in an update of our conversation. The session hears of commands only once the agent `is_ready`.
pub fn apply<P>(update: &Value, is_ready: bool, client: &mut AcpClient<P>, out: &mut Outbox) {
    match string(&update["sessionUpdate"]) {
        "agent_thought_chunk" | "plan" => client.turn.accept(None, out),
        "available_commands_update" => {
            client.options.set_commands(list(&update["availableCommands"]));
            if is_ready {
                client.options.announce_commands(out);
            }
        }
        "current_mode_update" => {
            client.options.set_current(OptionKind::Mode, string(&update["currentModeId"]));
            mode_reported(client, out);
        }
        "config_option_update" => {
            client.options.update(update);
            if list(&update["configOptions"]).iter().any(|option| option["category"] == "mode") {
                mode_reported(client, out);
            }
        }
        "notice" => {
            let parts: Vec<_> = ["title", "description"].iter().filter_map(|part| update[part].as_str()).collect();
            out.emit(AgentEvent::Notice(parts.join(": ")));
        }
        "usage_update" => {
            client.options.set_context(update["used"].as_u64(), update["size"].as_u64());
            let cost_usd = update["cost"]["amount"].as_f64();
            if cost_usd.is_some() && update["cost"]["currency"] == "USD" && !client.turn.dialect_counts_usage {
                out.emit(AgentEvent::Totals(Usage { cost_usd, ..Usage::default() }));
            }
        }
        _ => {}
    }
}

/// Only a turn can change the mode by itself. Between turns, a report is the echo of what we set.
fn mode_reported<P>(client: &mut AcpClient<P>, out: &mut Outbox) {
    if client.turn.is_accepted()
        && let Some(mode) = client.options.current(OptionKind::Mode)
    {
        let mode = if client.options.plan_mode() == Some(mode) { Mode::Plan } else { Mode::Ask };
        client.settings.mode_changed(mode, out);
    }
}

/// The JSON string in `line` that holds its text, if it is a chunk of this message and no more.
pub fn chunk_text<'a>(line: &'a str, session: &str, message: Option<&str>, quirks: &Quirks) -> Option<&'a RawValue> {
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
        #[serde(rename = "_meta", borrow)]
        meta: Option<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct Content<'a> {
        #[serde(borrow)]
        text: &'a RawValue,
    }

    let Frame { id, method, params: Params { session_id, update } } = serde_json::from_str(line).ok()?;
    let is_chunk = id.is_none() && method == "session/update" && update.session_update == CHUNK;
    let continues = session_id == session && update.message_id.is_none_or(|id| Some(id) == message);
    let is_notice = (quirks.is_notice.zip(update.meta))
        .is_some_and(|(is_notice, meta)| serde_json::from_str(meta.get()).is_ok_and(|meta| is_notice(&meta)));
    (is_chunk && continues && !is_notice).then_some(update.content.text)
}
