//! The Gemini API. Its path names the model and the method, as in `…/models/NAME:streamGenerateContent`.

use serde_json::{Value, json};

use super::conversation::{Conversation, Item, Tool, list, string, text_of};
use super::{Api, Ending, INPUT_TOKENS, OUTPUT_TOKENS, new_id};

/// The name of this API in the log and among the limits, whether or not a request is streamed.
pub const NAME: &str = "generateContent";
/// How the texts begin that Gemini CLI adds in the user's name.
const AGENT_NOTES: [&str; 2] = ["<session_context>", "[System: "];

pub struct GenerateContent {
    model: String,
    streams: bool,
    input_tokens: u64,
}

impl GenerateContent {
    /// `None` unless `last`, the last part of a path, asks for content.
    pub fn at(last: &str) -> Option<Self> {
        let (model, method) = last.rsplit_once(':')?;
        let streams = method == "streamGenerateContent";
        (streams || method == NAME).then(|| Self { model: model.to_owned(), streams, input_tokens: INPUT_TOKENS })
    }

    fn chunk(&self, part: Value, finish_reason: Option<&str>) -> Value {
        let mut chunk =
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": self.model});
        if let Some(reason) = finish_reason {
            chunk["candidates"][0]["finishReason"] = reason.into();
            chunk["usageMetadata"] = json!({
                "promptTokenCount": self.input_tokens,
                "candidatesTokenCount": OUTPUT_TOKENS,
                "totalTokenCount": self.input_tokens + OUTPUT_TOKENS,
            });
        }
        chunk
    }
}

impl Api for GenerateContent {
    fn read(&self, body: &Value) -> Conversation {
        let declarations = list(&body["tools"]).iter().flat_map(|group| list(&group["functionDeclarations"]));
        let mut conversation = Conversation {
            model: self.model.clone(),
            schema: body["generationConfig"]["responseJsonSchema"].clone(),
            system: vec![text_of(&body["systemInstruction"]["parts"])],
            tools: declarations.map(|tool| Tool::new(tool, "parametersJsonSchema")).collect(),
            housekeeping: !self.streams,
            ..Conversation::default()
        };
        for content in list(&body["contents"]) {
            if content["role"] == "model" {
                conversation.items.push(Item::Assistant(text_of(&content["parts"])));
                continue;
            }
            // Prompts with no reply between them share a message, so each part counts by itself.
            for part in list(&content["parts"]) {
                conversation.images += usize::from(string(&part["inlineData"]["mimeType"]).starts_with("image/"));
                if let Some(response) = part["functionResponse"].get("response") {
                    let result = response["output"].as_str().map_or_else(|| response.to_string(), str::to_owned);
                    conversation.items.push(Item::ToolResult(result));
                } else if let Some(text) = part["text"].as_str() {
                    let is_note = AGENT_NOTES.iter().any(|note| text.trim_start().starts_with(note));
                    conversation.add(&json!(if is_note { "system" } else { "user" }), text.to_owned());
                }
            }
        }
        conversation
    }

    fn begin(&mut self, _model: &str, input_tokens: u64) -> Vec<Value> {
        self.input_tokens = input_tokens;
        Vec::new()
    }

    fn text(&mut self, delta: &str) -> Vec<Value> {
        vec![self.chunk(json!({"text": delta}), None)]
    }

    fn end(&mut self, ending: &Ending) -> Vec<Value> {
        let reason = match ending {
            Ending::Done | Ending::Call(_) => "STOP",
            Ending::Refusal => "SAFETY",
            Ending::Stop(reason) if reason == "length" => "MAX_TOKENS",
            Ending::Stop(reason) => reason,
        };
        let part = match ending {
            Ending::Call(call) => {
                json!({"functionCall": {"id": new_id("call"), "name": call.name, "args": call.input}})
            }
            _ => json!({"text": ""}),
        };
        vec![self.chunk(part, Some(reason))]
    }

    /// Gemini CLI asks this way which model should take a prompt, and whether a turn is in a loop. One object answers
    /// each of those questions.
    fn whole(&self, _model: &str, _text: &str) -> Option<Value> {
        let verdicts = json!({
            "complexity_reasoning": "Scripted.",
            "complexity_score": 1,
            "reasoning": "Scripted.",
            "model_choice": "flash",
            "unproductive_state_analysis": "Scripted.",
            "unproductive_state_confidence": 0,
        });
        (!self.streams).then(|| self.chunk(json!({"text": verdicts.to_string()}), Some("STOP")))
    }

    fn error_body(&self, status: u16) -> Value {
        let name = match status {
            400 => "INVALID_ARGUMENT",
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            _ => "INTERNAL",
        };
        json!({"error": {"code": status, "message": format!("scripted failure {status}"), "status": name}})
    }
}
