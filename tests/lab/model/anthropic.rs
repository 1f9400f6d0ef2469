//! The Anthropic Messages API.

use serde_json::{Value, json};

use super::conversation::{Conversation, Item, Tool, count_parts, list, string, text_of};
use super::{Api, Ending, INPUT_TOKENS, OUTPUT_TOKENS, new_id};

#[derive(Default)]
pub struct Messages {
    has_text: bool,
}

impl Api for Messages {
    fn read(&self, body: &Value) -> Conversation {
        let mut conversation = Conversation {
            model: string(&body["model"]),
            effort: body["output_config"]["effort"].clone(),
            schema: body["output_config"]["format"]["schema"].clone(),
            system: vec![text_of(&body["system"])],
            tools: list(&body["tools"]).iter().map(|tool| Tool::new(tool, "input_schema")).collect(),
            housekeeping: list(&body["tools"]).is_empty(),
            ..Conversation::default()
        };
        for message in list(&body["messages"]) {
            let (role, content) = (&message["role"], &message["content"]);
            conversation.images += count_parts(content, "image");
            if content.is_string() {
                conversation.add(role, string(content));
            }
            // Prompts with no reply between them share a message, so each block counts by itself.
            for block in list(content) {
                match block["type"].as_str() {
                    Some("text") => conversation.add(role, string(&block["text"])),
                    Some("tool_result") => conversation.items.push(Item::ToolResult(text_of(&block["content"]))),
                    _ => {}
                }
            }
        }
        conversation
    }

    fn begin(&mut self, model: &str, input_tokens: u64) -> Vec<Value> {
        vec![json!({"type": "message_start", "message": message(model, json!([]), None, input_tokens)})]
    }

    fn text(&mut self, delta: &str) -> Vec<Value> {
        let start = json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}});
        let delta = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": delta}});
        if std::mem::replace(&mut self.has_text, true) { vec![delta] } else { vec![start, delta] }
    }

    fn end(&mut self, ending: &Ending) -> Vec<Value> {
        let mut events = Vec::from_iter(self.has_text.then(|| json!({"type": "content_block_stop", "index": 0})));
        let reason = match ending {
            Ending::Done => "end_turn",
            Ending::Refusal => "refusal",
            Ending::Stop(reason) => reason,
            Ending::Call(call) => {
                let index = events.len();
                let block = json!({"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": {}});
                let delta = json!({"type": "input_json_delta", "partial_json": call.input.to_string()});
                events.extend([
                    json!({"type": "content_block_start", "index": index, "content_block": block}),
                    json!({"type": "content_block_delta", "index": index, "delta": delta}),
                    json!({"type": "content_block_stop", "index": index}),
                ]);
                "tool_use"
            }
        };
        events.extend([
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
            json!({"type": "message_stop"}),
        ]);
        events
    }

    fn whole(&self, model: &str, text: &str) -> Option<Value> {
        Some(message(model, json!([{"type": "text", "text": text}]), Some("end_turn"), INPUT_TOKENS))
    }
}

fn message(model: &str, content: Value, stop_reason: Option<&str>, input_tokens: u64) -> Value {
    json!({
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": stop_reason,
        "usage": {"input_tokens": input_tokens, "output_tokens": OUTPUT_TOKENS},
    })
}
