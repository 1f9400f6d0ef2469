//! The content of a `session/prompt`.

use serde_json::{Value, json};

use super::options::AgentOptions;
use super::quirks::Quirks;
use crate::model::{Image, Message, Tuning};

/// Hides a leading `/` from an agent that trims the text first, which a space would not. It is invisible.
pub const WORD_JOINER: &str = "\u{2060}";

/// The escape for an agent that has more commands than it lists, such as aliases. JavaScript trims a byte order mark too.
pub fn escape_any_slash(text: &str) -> &'static str {
    if text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('/') {
        WORD_JOINER
    } else {
        ""
    }
}

/// The content blocks for `message`.
pub fn blocks(message: Message, quirks: &Quirks, options: &AgentOptions, tuning: &Tuning) -> Value {
    let (text, images) = match message {
        Message::Text { mut text, images, .. } => {
            let escape = match quirks.command_escape {
                Some(escape) => escape(&text),
                None if options.might_be_command(&text) => WORD_JOINER,
                None => "",
            };
            text.insert_str(0, escape);
            if let Some(instruction) = tuning.schema_instruction() {
                text.extend(["\n\n", &instruction]);
            }
            (text, images)
        }
        Message::Command(command) => (command, Vec::new()),
        Message::Compact(keep) => (format!("/compact {keep}").trim_end().to_owned(), Vec::new()),
    };
    let image = |it: Image| with_content(json!({"type": "image", "mimeType": it.media_type}), "data", it.data);
    std::iter::once(with_content(json!({"type": "text"}), "text", text)).chain(images.into_iter().map(image)).collect()
}

/// The content blocks that let an agent go on which has stopped at a denial.
pub fn after_denial(reason: &str) -> Value {
    json!([{"type": "text", "text": format!("The call was denied: {reason}\nGo on with the task without that call.")}])
}

/// `json!` would copy the content, which may be megabytes long.
fn with_content(mut block: Value, member: &str, content: String) -> Value {
    block[member] = content.into();
    block
}
