//! A model request in one shape for every API, and how far its script has got.

use serde_json::{Value, json};

use super::tools;
use crate::script::{self, Step};

/// How the texts begin that agents add in the user's name.
const AGENT_NOTES: [&str; 11] = [
    "<system-reminder>",
    "<environment_context>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<user_info>",
    "# AGENTS.md",
    "[Image",
    "The call was denied: ",
    "[Request interrupted",
    "[structured-output-enforce]",
];
/// What Claude Code puts before a message that came in mid-turn, inside a note of its own.
const GUIDANCE: &str = "The user sent a new message while you were working:\n";
/// Words by which agents ask for a summary of the conversation.
const SUMMARY_REQUESTS: [&str; 4] = [
    "create a detailed summary of",
    "concise summary of the conversation",
    "Create a handoff summary",
    "ultra-short dashboard line",
];
/// The tool result with which Claude Code ends a turn that has a schema.
const OUTPUT_TAKEN: &str = "Structured output provided successfully";
const SUMMARY_SENTENCE: &str = "Nothing of note has happened. ";

#[derive(Default)]
pub struct Conversation {
    pub model: String,
    pub effort: Value,
    /// The JSON Schema that the API itself is asked to enforce.
    pub schema: Value,
    pub system: Vec<String>,
    pub items: Vec<Item>,
    pub images: usize,
    pub tools: Vec<Tool>,
    /// The agent has marked this request as its own housekeeping.
    pub housekeeping: bool,
}

pub enum Item {
    User(String),
    Assistant(String),
    ToolResult(String),
}

/// The script that is being played.
struct Stage<'a> {
    /// The script of the prompt itself.
    task: Vec<Step<'a>>,
    /// That again, or one of its `later` scripts.
    script: Vec<Step<'a>>,
    /// All that has come since the prompt that began `script`.
    since_prompt: &'a [Item],
}

pub struct Tool {
    pub namespace: Option<String>,
    pub name: String,
    pub parameters: Value,
}

impl Item {
    fn is_answer(&self) -> bool {
        matches!(self, Self::Assistant(_)) || matches!(self, Self::ToolResult(text) if text.starts_with(OUTPUT_TAKEN))
    }
}

impl Tool {
    pub fn new(declaration: &Value, parameters: &str) -> Self {
        Self { namespace: None, name: string(&declaration["name"]), parameters: declaration[parameters].clone() }
    }
}

impl Conversation {
    pub fn add(&mut self, role: &Value, text: String) {
        // Copilot puts the time before every message of the user's.
        let undated = text.split_once("</current_datetime>").map_or(text.as_str(), |(_, rest)| rest);
        match role.as_str() {
            Some("user") if !AGENT_NOTES.iter().any(|note| undated.trim_start().starts_with(note)) => {
                self.items.push(Item::User(text));
            }
            Some("assistant") => self.items.push(Item::Assistant(text)),
            Some("tool") => self.items.push(Item::ToolResult(text)),
            _ => match text.split_once(GUIDANCE) {
                Some((_, guidance)) => self.items.push(Item::User(guidance.to_owned())),
                None => self.system.push(text),
            },
        }
    }

    pub fn prompts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.items.iter().filter_map(|item| if let Item::User(text) = item { Some(text.as_str()) } else { None })
    }

    /// The steps still to play, and what to say if they say nothing.
    pub fn steps_left(&self) -> (Vec<Step<'_>>, String) {
        if self.wants_summary() {
            // Grok rejects a short one.
            return (Vec::new(), SUMMARY_SENTENCE.repeat(25));
        }
        let Stage { script, mut since_prompt, .. } = self.stage();
        let parts: Vec<_> = script.split(|step| step.verb == "then").collect();
        let mut replies = 0;
        while let Some(end) = end_of_reply(since_prompt).filter(|_| parts.len() > 1) {
            (replies, since_prompt) = (replies + 1, &since_prompt[end..]);
        }
        let mut steps = parts[replies.min(parts.len() - 1)].to_vec();
        let mut closing = "ok".to_owned();
        for result in tool_results(since_prompt) {
            let called = steps.iter().position(|step| matches!(tools::call(*step, self), Ok(Some(_))));
            steps.drain(..called.map_or(steps.len(), |at| at + 1));
            closing = format!("result: {result}");
        }
        if matches!(since_prompt.last(), Some(Item::Assistant(_))) {
            // The script is over, and the agent has come back with a note of its own.
            return (Vec::new(), "ok".to_owned());
        }
        (steps, closing)
    }

    /// What `[[tokens]]` asks for.
    pub fn input_tokens(&self) -> anyhow::Result<Option<u64>> {
        let Stage { script, task, .. } = self.stage();
        Ok(script
            .iter()
            .chain(&task)
            .find(|step| step.verb == "tokens")
            .map(|step| step.argument.parse())
            .transpose()?)
    }

    fn stage(&self) -> Stage<'_> {
        let script_at = |at: usize| match &self.items[at] {
            Item::User(text) if !self.is_side_request() => script::last(text),
            _ => Vec::new(),
        };
        let prompts: Vec<_> = (0..self.items.len()).filter(|at| matches!(self.items[*at], Item::User(_))).collect();
        let scripted = prompts.iter().rposition(|at| !script_at(*at).is_empty());
        let has_later = |nth: &usize| script_at(prompts[*nth]).iter().any(|step| step.verb == "later");
        let prompts = &prompts[scripted.filter(has_later).unwrap_or(prompts.len().saturating_sub(1))..];
        let Some((&first, notes)) = prompts.split_first() else {
            return Stage { task: Vec::new(), script: Vec::new(), since_prompt: &self.items };
        };
        let task = script_at(first);
        let mut laters = task.iter().filter(|step| step.verb == "later").map(|step| script::last(step.argument));
        let (mut script, mut began) = (task.clone(), first);
        for &note in notes.iter().filter(|note| self.items[**note - 1].is_answer()) {
            (script, began) = (laters.next().unwrap_or_default(), note);
        }
        Stage { task, script, since_prompt: &self.items[began + 1..] }
    }

    /// The log's line. The lists cover the whole history; `side` marks a request for a title, summary or probe.
    pub fn summary(&self) -> Value {
        let answers =
            self.items.iter().filter_map(|item| if let Item::Assistant(text) = item { Some(text) } else { None });
        json!({
            "model": self.model,
            "effort": self.effort,
            "schema": self.schema,
            "side": self.is_side_request(),
            "system": self.system.join("\n"),
            "user_texts": self.prompts().collect::<Vec<_>>(),
            "assistant_texts": answers.collect::<Vec<_>>(),
            "tool_results": tool_results(&self.items).collect::<Vec<_>>(),
            "images": self.images,
            "tools": self.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        })
    }

    fn is_side_request(&self) -> bool {
        self.housekeeping || self.wants_summary()
    }

    fn wants_summary(&self) -> bool {
        let prompt = self.prompts().next_back().unwrap_or_default();
        SUMMARY_REQUESTS.iter().any(|words| prompt.contains(words))
    }
}

/// The number of items up to the end of the first reply that called no tool.
fn end_of_reply(items: &[Item]) -> Option<usize> {
    let is_last_word = |at: &usize| {
        matches!(items[*at], Item::Assistant(_)) && !matches!(items.get(at + 1), Some(Item::ToolResult(_)))
    };
    (0..items.len()).find(is_last_word).map(|at| at + 1)
}

fn tool_results(items: &[Item]) -> impl Iterator<Item = &String> {
    items.iter().filter_map(|item| if let Item::ToolResult(text) = item { Some(text) } else { None })
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The text of a message's content, which is a string or a list of parts.
pub fn text_of(content: &Value) -> String {
    let parts = list(content).iter().filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

pub fn count_parts(content: &Value, kind: &str) -> usize {
    list(content).iter().filter(|part| part["type"] == kind).count()
}
