//! The OpenAI Responses API.

use serde_json::{Value, json};

use super::conversation::{Conversation, Item, Tool, count_parts, list, string, text_of};
use super::{Api, Ending, OUTPUT_TOKENS, new_id};

#[derive(Default)]
pub struct Responses {
    id: String,
    input_tokens: u64,
    /// The id and text of the message, once there is one.
    message: Option<(String, String)>,
}

impl Api for Responses {
    fn read(&self, body: &Value) -> Conversation {
        let metadata = string(&body["client_metadata"]["x-codex-turn-metadata"]);
        let metadata: Value = serde_json::from_str(&metadata).unwrap_or_default();
        let mut conversation = Conversation {
            model: string(&body["model"]),
            effort: body["reasoning"]["effort"].clone(),
            schema: body["text"]["format"]["schema"].clone(),
            system: vec![string(&body["instructions"])],
            tools: list(&body["tools"]).iter().flat_map(tools).collect(),
            housekeeping: metadata["request_kind"].as_str().is_some_and(|kind| kind != "turn"),
            ..Conversation::default()
        };
        for item in list(&body["input"]) {
            conversation.images += count_parts(&item["content"], "input_image");
            conversation.tools.extend(list(&item["tools"]).iter().flat_map(tools));
            if string(&item["type"]).ends_with("_call_output") {
                conversation.items.push(Item::ToolResult(text_of(&item["output"])));
            } else if item["role"].is_string() {
                conversation.add(&item["role"], text_of(&item["content"]));
            }
        }
        conversation
    }

    fn begin(&mut self, _model: &str, input_tokens: u64) -> Vec<Value> {
        (self.id, self.input_tokens) = (new_id("resp"), input_tokens);
        vec![json!({"type": "response.created", "response": {"id": self.id}})]
    }

    fn text(&mut self, delta: &str) -> Vec<Value> {
        let mut events = Vec::new();
        let (id, text) = self.message.get_or_insert_with(|| {
            let id = new_id("msg");
            events.push(json!({"type": "response.output_item.added", "item": message(&id, json!([]))}));
            (id, String::new())
        });
        text.push_str(delta);
        events.push(json!({"type": "response.output_text.delta", "item_id": id, "delta": delta}));
        events
    }

    fn end(&mut self, ending: &Ending) -> Vec<Value> {
        let said = self.message.iter().map(|(id, text)| message(id, json!([{"type": "output_text", "text": text}])));
        let mut items: Vec<_> = said.collect();
        if let Ending::Call(call) = ending {
            let mut item = match &call.input {
                Value::String(text) => json!({"type": "custom_tool_call", "input": text}),
                input => json!({"type": "function_call", "namespace": call.namespace, "arguments": input.to_string()}),
            };
            item["id"] = new_id("fc").into();
            item["call_id"] = new_id("call").into();
            item["name"] = call.name.as_str().into();
            items.push(item);
        }
        let total = self.input_tokens + OUTPUT_TOKENS;
        let usage = json!({"input_tokens": self.input_tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": total});
        let last = match ending {
            Ending::Refusal => {
                let error = json!({"code": "invalid_prompt", "message": "scripted refusal"});
                json!({"type": "response.failed", "response": {"id": self.id, "error": error}})
            }
            Ending::Stop(reason) => {
                let response = json!({"id": self.id, "incomplete_details": {"reason": reason}, "usage": usage});
                json!({"type": "response.incomplete", "response": response})
            }
            _ => json!({"type": "response.completed", "response": {"id": self.id, "usage": usage}}),
        };
        items.iter().map(|item| json!({"type": "response.output_item.done", "item": item})).chain([last]).collect()
    }
}

/// A declaration is one tool, or a namespace of them.
fn tools(declaration: &Value) -> Vec<Tool> {
    let member = |tool| Tool { namespace: Some(string(&declaration["name"])), ..Tool::new(tool, "parameters") };
    match declaration["tools"].as_array() {
        Some(members) => members.iter().map(member).collect(),
        None => vec![Tool::new(declaration, "parameters")],
    }
}

fn message(id: &str, content: Value) -> Value {
    json!({"type": "message", "role": "assistant", "id": id, "content": content})
}
