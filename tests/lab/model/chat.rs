//! The OpenAI Chat Completions API.

use serde_json::{Value, json};

use super::conversation::{Conversation, Tool, count_parts, list, string, text_of};
use super::{Api, Ending, OUTPUT_TOKENS, new_id};

#[derive(Default)]
pub struct Completions {
    id: String,
    model: String,
    input_tokens: u64,
}

impl Api for Completions {
    fn read(&self, body: &Value) -> Conversation {
        let mut conversation = Conversation {
            model: string(&body["model"]),
            effort: body.get("reasoning_effort").unwrap_or(&body["reasoning"]["effort"]).clone(),
            schema: body["response_format"]["json_schema"]["schema"].clone(),
            tools: list(&body["tools"]).iter().map(|tool| Tool::new(&tool["function"], "parameters")).collect(),
            // A request for a title comes with one tool at most.
            housekeeping: list(&body["tools"]).len() < 2,
            ..Conversation::default()
        };
        for message in list(&body["messages"]) {
            conversation.images += count_parts(&message["content"], "image_url");
            // Qwen Code puts notes of its own in the prompt's message, as parts before it.
            let parts = list(&message["content"]);
            let notes = parts.iter().take_while(|part| string(&part["text"]).starts_with("<system-reminder>")).count();
            let (notes, rest) = parts.split_at(notes);
            if notes.is_empty() || rest.is_empty() {
                conversation.add(&message["role"], text_of(&message["content"]));
            } else {
                [notes, rest].into_iter().for_each(|parts| conversation.add(&message["role"], text_of(&parts.into())));
            }
        }
        conversation
    }

    fn begin(&mut self, model: &str, input_tokens: u64) -> Vec<Value> {
        *self = Self { id: new_id("chatcmpl"), model: model.to_owned(), input_tokens };
        Vec::new()
    }

    fn text(&mut self, delta: &str) -> Vec<Value> {
        vec![self.chunk(json!({"role": "assistant", "content": delta}), None)]
    }

    fn end(&mut self, ending: &Ending) -> Vec<Value> {
        let mut events = Vec::new();
        let reason = match ending {
            Ending::Done => "stop",
            Ending::Refusal => "content_filter",
            Ending::Stop(reason) => reason,
            Ending::Call(call) => {
                let function = json!({"name": call.name, "arguments": call.input.to_string()});
                let call = json!({"index": 0, "id": new_id("call"), "type": "function", "function": function});
                events.push(self.chunk(json!({"role": "assistant", "tool_calls": [call]}), None));
                "tool_calls"
            }
        };
        let mut last = self.chunk(json!({}), Some(reason));
        let total = self.input_tokens + OUTPUT_TOKENS;
        last["usage"] =
            json!({"prompt_tokens": self.input_tokens, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total});
        events.extend([last, "[DONE]".into()]);
        events
    }
}

impl Completions {
    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        json!({"id": self.id, "object": "chat.completion.chunk", "created": 0, "model": self.model, "choices": [choice]})
    }
}
