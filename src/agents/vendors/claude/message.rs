//! Frames a message of ours so that Claude Code acts on no more of its text than the caller may ask for.

use std::ops::Range;

use serde_json::{Value, json};

use crate::agents::shared::json::list;
use crate::model::{Code, Failure, Image, Message, Tuning};

/// The first release that knows `client_composed`. Earlier ones ignore the field.
const LITERAL_SINCE: [u64; 3] = [2, 1, 248];

/// A `user` frame that still lacks its id.
pub struct UserMessage(Value);

impl UserMessage {
    pub fn prompt(message: Message, tuning: &Tuning, version: Option<&str>) -> Result<Self, Failure> {
        match message {
            Message::Text { mut text, attachable, images } => {
                // Claude Code silently drops a schema that its validator does not like, so the schema is in the text too.
                if let Some(instruction) = tuning.schema_instruction() {
                    text += "\n\nAnswer through the StructuredOutput tool. Only if you have no such tool: ";
                    text += &instruction;
                }
                Self::text(&text, attachable, &images, version)
            }
            Message::Command(command) => Ok(Self::command(&command)),
            Message::Compact(keep) => Ok(Self::command(format!("/compact {keep}").trim_end())),
        }
    }

    fn command(line: &str) -> Self {
        Self::of(line.into())
    }

    /// Text that is no slash command, and whose mentions attach files only within the `attachable` bytes.
    pub fn text(
        text: &str,
        attachable: Range<usize>,
        images: &[Image],
        version: Option<&str>,
    ) -> Result<Self, Failure> {
        let (own, foreign): (Vec<_>, Vec<_>) = mentions(text).partition(|at| attachable.contains(at));
        let command = text.trim_start().strip_prefix('/').map(|rest| rest.split(char::is_whitespace).next());
        if !takes_literal_text(version) {
            // No command has a second slash in its name, so a path is safe.
            if command.flatten().is_some_and(|name| !name.contains('/')) {
                return Err(too_old(version, "would run this text as a slash command"));
            } else if !foreign.is_empty() {
                return Err(too_old(version, "would attach the files that this text mentions with @"));
            }
        }
        // The flag also keeps the usual context from the turn, so it is set only where it is needed.
        let is_literal = command.is_some() || own.is_empty() && !foreign.is_empty();
        let mut texts = vec![text.to_owned()];
        if !is_literal && !foreign.is_empty() {
            // Only the last block is searched for mentions, so that one repeats those that may attach a file.
            let ends = own.iter().skip(1).chain([&attachable.end]);
            let own: Vec<_> = own.iter().zip(ends).filter_map(|(at, end)| text.get(*at..*end)).map(mention).collect();
            texts.push(format!("<system-reminder>\nThe user mentioned {}\n</system-reminder>", own.join(" ")));
        }
        let image = |image: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}});
        let mut message = Self::of(match (images, &texts[..]) {
            ([], [_]) => texts.swap_remove(0).into(),
            _ => {
                images.iter().map(image).chain(texts.iter().map(|text| json!({"type": "text", "text": text}))).collect()
            }
        });
        if is_literal {
            message.0["client_composed"] = true.into();
        }
        Ok(message)
    }

    fn of(content: Value) -> Self {
        let mut frame = json!({"type": "user", "parent_tool_use_id": null, "message": {"role": "user"}});
        frame["message"]["content"] = content;
        Self(frame)
    }

    pub fn into_frame(mut self, id: &str) -> Value {
        self.0["uuid"] = id.into();
        self.0
    }
}

/// The text of a message's `content`, which is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    let blocks = list(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

/// The offset of each `@` that could begin a mention. One inside a word, as in an email address, cannot.
pub fn mentions(text: &str) -> impl Iterator<Item = usize> {
    let begins_word = |at: usize| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let has_name = |at: usize| text[at + 1..].starts_with(|c: char| !c.is_ascii_whitespace());
    text.match_indices('@').map(|(at, _)| at).filter(move |at| begins_word(*at) && has_name(*at))
}

/// The mention that `rest` starts with. A name in quotes may hold spaces.
fn mention(rest: &str) -> &str {
    let quoted = rest.strip_prefix("@\"").and_then(|name| name.find('"')).map(|length| length + r#"@"""#.len());
    &rest[..quoted.or_else(|| rest.find(char::is_whitespace)).unwrap_or(rest.len())]
}

fn takes_literal_text(version: Option<&str>) -> bool {
    let numbers = version.unwrap_or_default().split(|c: char| !c.is_ascii_digit());
    numbers.map_while(|number| number.parse::<u64>().ok()).ge(LITERAL_SINCE)
}

fn too_old(version: Option<&str>, harm: &str) -> Failure {
    let needed = LITERAL_SINCE.map(|number| number.to_string()).join(".");
    let version = version.unwrap_or("of an unknown version");
    let message = format!("Claude Code {version} {harm}; it takes text literally from {needed} on");
    Failure::new(Code::Unsupported, message).with_hint("Reword the text, or update Claude Code: claude update")
}
