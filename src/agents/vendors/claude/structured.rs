//! Structured output, which the model gives as the input of a tool. Claude Code passes it on after a round trip through
//! JavaScript, which rounds numbers and reorders keys, so the model's own text is taken from the stream.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agents::shared::json::string;
use crate::model::{answer, limits};

const TOOL: &str = "StructuredOutput";
/// A longer answer is not parsed into a tree along with its frame.
const MAX_TREE_BYTES: usize = 64 << 10;

/// The input of the turn's last call of the tool, as the model wrote it.
#[derive(Default)]
pub struct WrittenOutput {
    json: String,
    is_streaming: bool,
}

impl WrittenOutput {
    pub fn stream_event(&mut self, event: &Value) {
        if event["type"] == "content_block_start" {
            self.is_streaming = event["content_block"]["name"] == TOOL;
            if self.is_streaming {
                self.json.clear();
            }
        } else if self.is_streaming && self.json.len() <= limits::JSON_ANSWER_BYTES {
            self.json.push_str(string(&event["delta"]["partial_json"]));
        }
    }

    /// The model's text in place of the `reported` output, unless Claude Code has changed more than the round trip
    /// does. It may have made a number of a string, for example, to fit the schema.
    pub fn restore(&mut self, reported: &mut String) {
        let written = std::mem::take(self).json;
        if fingerprint(&written) == fingerprint(reported) {
            *reported = written;
        }
    }
}

/// A hash of the tokens as JavaScript reads them, in any order.
fn fingerprint(json: &str) -> u64 {
    let hash = |token: &str| {
        let mut hasher = DefaultHasher::new();
        match token.parse::<f64>() {
            // Adding zero drops the sign of -0.
            Ok(number) if number.is_finite() => (number + 0.0).to_bits().hash(&mut hasher),
            Ok(_) => "null".hash(&mut hasher),
            Err(_) if token.starts_with('"') => serde_json::from_str::<String>(token).ok().hash(&mut hasher),
            Err(_) => token.hash(&mut hasher),
        }
        hasher.finish()
    };
    answer::tokens(json).map(hash).fold(0, u64::wrapping_add)
}

/// The JSON of a result's structured output, whether or not [`quote_unwieldy`] has made a string of it.
pub fn reported(result: &Value) -> Option<String> {
    match &result["structured_output"] {
        Value::Null => None,
        Value::String(json) => Some(json.clone()),
        output => Some(output.to_string()),
    }
}

/// `line` with each answer in it made a string, if that answer is too large or too deep to be parsed with its frame.
pub fn quote_unwieldy(line: &str) -> Cow<'_, str> {
    let is_unwieldy = |json: &&str| json.len() > MAX_TREE_BYTES || answer::read(json).is_err();
    let (mut quoted, mut done) = (String::new(), 0);
    for json in answers_in(line).into_iter().map(RawValue::get).filter(is_unwieldy) {
        // It is a slice of the line.
        let start = json.as_ptr().addr() - line.as_ptr().addr();
        let Some(before) = line.get(done..start) else { continue };
        quoted.extend([before, &Value::from(json).to_string()]);
        done = start + json.len();
    }
    if done == 0 { line.into() } else { (quoted + line.get(done..).unwrap_or_default()).into() }
}

/// An answer comes in the tool call, in the hook that screens that, and in the result.
fn answers_in(line: &str) -> Vec<&RawValue> {
    #[derive(Deserialize)]
    struct Frame<'a> {
        #[serde(borrow)]
        message: Option<Message<'a>>,
        request: Option<Request<'a>>,
        structured_output: Option<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        content: Vec<Call<'a>>,
    }
    #[derive(Deserialize)]
    struct Request<'a> {
        subtype: &'a str,
        #[serde(borrow)]
        input: Call<'a>,
    }
    #[derive(Deserialize)]
    struct Call<'a> {
        #[serde(alias = "tool_name")]
        name: Option<&'a str>,
        #[serde(alias = "tool_input")]
        input: Option<&'a RawValue>,
    }

    if !line.contains(TOOL) && !line.contains("structured_output") {
        return Vec::new();
    }
    let Ok(Frame { message, request, structured_output }) = serde_json::from_str(line) else { return Vec::new() };
    // The input of a request for approval is another tool's, whatever its keys are called.
    let hooked = request.filter(|request| request.subtype == "hook_callback").map(|request| request.input);
    let calls = message.into_iter().flat_map(|message| message.content).chain(hooked);
    calls.filter(|call| call.name == Some(TOOL)).filter_map(|call| call.input).chain(structured_output).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn restored(written: &str, reported: &str) -> String {
        let mut output = WrittenOutput::default();
        for (tool, input) in [(TOOL, "{}"), (TOOL, written), ("Bash", "{}")] {
            output.stream_event(&json!({"type": "content_block_start", "content_block": {"name": tool}}));
            input.chars().for_each(|piece| output.stream_event(&json!({"delta": {"partial_json": piece}})));
        }
        let mut reported = reported.to_owned();
        output.restore(&mut reported);
        reported
    }

    #[test]
    fn the_models_text_counts_unless_claude_code_has_mended_it() {
        let written = r#"{"b": [1.10, 1E400, -0, 12345678901234567890123], "1": "\u00e9"}"#;
        assert_eq!(restored(written, r#"{"1":"é","b":[1.1,null,0,1.2345678901234568e+22]}"#), written);
        for written in [r#"{"n": "3"}"#, r#"{"n": 4}"#, ""] {
            assert_eq!(restored(written, r#"{"n":3}"#), r#"{"n":3}"#);
        }
    }

    #[test]
    fn only_an_unwieldy_answer_is_quoted() {
        let lines = |tool: &str, input: Value| {
            let call = json!({"type": "tool_use", "name": tool, "input": input});
            let hooked = json!({"tool_name": tool, "tool_input": input});
            [
                json!({"message": {"content": [{"text": TOOL}, call, call]}}).to_string(),
                json!({"request": {"subtype": "hook_callback", "input": hooked}}).to_string(),
            ]
        };
        let large = json!({"a": "é".repeat(MAX_TREE_BYTES)});
        let deep = (0..=limits::JSON_DEPTH).fold(json!(1), |inner, _| json!({"a": inner}));
        for answer in [&large, &deep] {
            for (line, quoted) in lines(TOOL, answer.clone()).iter().zip(lines(TOOL, answer.to_string().into())) {
                assert_eq!(quote_unwieldy(line), quoted);
            }
            let result = quote_unwieldy(&json!({"structured_output": answer}).to_string()).parse().unwrap();
            assert_eq!(reported(&result), Some(answer.to_string()));
        }
        let approval = json!({"request": {"subtype": "can_use_tool", "input": {"name": TOOL, "input": large}}});
        for line in [lines(TOOL, json!({})), lines("Write", large)].concat().into_iter().chain([approval.to_string()]) {
            assert_eq!(quote_unwieldy(&line), line);
        }
    }
}
