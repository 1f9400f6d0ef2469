//! A turn as it runs: JSON lines for `--stream`, and for a person the answer as it comes, above a status line.

use std::io;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::style::Style;
use super::{Format, Output, harmless, text};
use crate::client::Watcher;
use crate::model::{Failure, Report};
use crate::os;

const CLEAR_LINE: &str = "\r\x1b[K";
const TICK: Duration = Duration::from_millis(250);

pub struct Progress<'a> {
    output: &'a mut Output,
    manner: Manner,
    started: Instant,
    /// What has been shown of the agent's current message.
    message: String,
    mid_line: bool,
    /// The tool calls that have not ended: id and description.
    tools: Vec<(Value, String)>,
    status_shown: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Silent,
    Lines,
    /// The answer streams, on stdout for `--format text` and on stderr otherwise.
    Words,
}

impl<'a> Progress<'a> {
    /// `streamed` is `--stream`.
    pub fn new(output: &'a mut Output, streamed: bool) -> Self {
        let manner = match output.format {
            Format::Json if streamed => Manner::Lines,
            _ if streamed || output.interactive => Manner::Words,
            _ => Manner::Silent,
        };
        output.in_lines |= manner == Manner::Lines;
        let (started, message, tools) = (Instant::now(), String::new(), Vec::new());
        Self { output, manner, started, message, mid_line: false, tools, status_shown: false }
    }

    pub fn wants_events(&self) -> bool {
        self.manner != Manner::Silent
    }

    /// Leaves the cursor on a clean line, and with `--format text` the whole answer shown.
    pub fn finish(mut self, report: &Report) {
        self.hide_status();
        if self.manner == Manner::Words && self.output.format == Format::Text {
            let answer = report.fields.get("text").and_then(Value::as_str).unwrap_or_default();
            // A turn that ends on a tool call answers with the message before it.
            if !self.message.is_empty() || answer != self.output.last_message {
                self.complete(answer);
            }
            self.output.answer_shown = true;
        }
        self.end_line();
        self.flush();
    }

    fn narrate(&mut self, event: &Value) {
        match event["type"].as_str().unwrap_or_default() {
            "text_delta" => self.say(event["text"].as_str().unwrap_or_default()),
            "message" => {
                self.complete(event["text"].as_str().unwrap_or_default());
                self.end_line();
                self.output.last_message = std::mem::take(&mut self.message);
            }
            "tool_started" if self.output.interactive => {
                let description = text::tool_call(event);
                self.note(Style::Cyan, &format!("• {description}"));
                self.tools.push((event["id"].clone(), description));
            }
            "tool_ended" => self.tools.retain(|(id, _)| *id != event["id"]),
            "denied" if self.output.interactive => {
                self.note(Style::Yellow, &format!("denied: {}", text::tool_call(event)));
            }
            _ => {}
        }
    }

    /// Shows what is missing of a message: its end, or after a gap all of it.
    fn complete(&mut self, whole: &str) {
        let rest = whole.strip_prefix(&self.message).unwrap_or_else(|| {
            self.end_line();
            self.message.clear();
            whole
        });
        self.say(rest);
    }

    fn say(&mut self, words: &str) {
        if !words.is_empty() {
            self.message.push_str(words);
            self.put(words);
        }
    }

    fn put(&mut self, words: &str) {
        self.hide_status();
        self.mid_line = !words.ends_with('\n');
        match self.output.format {
            Format::Text => self.output.stdout.push_untrusted(words),
            Format::Json => self.output.stderr.push_untrusted(words),
        }
    }

    fn end_line(&mut self) {
        if self.mid_line {
            self.put("\n");
        }
    }

    fn note(&mut self, style: Style, words: &str) {
        self.hide_status();
        self.end_line();
        self.flush();
        let line = self.output.stderr.paint(style, &harmless::line(words, width()));
        self.output.stderr.write(line + "\n");
    }

    fn flush(&mut self) {
        self.output.stdout.flush();
        self.output.stderr.flush();
    }

    fn has_status_line(&self) -> bool {
        self.manner == Manner::Words && self.output.can_ask() && self.output.stderr.is_screen()
    }

    fn show_status(&mut self) {
        let gone = self.started.elapsed();
        if self.mid_line || gone < TICK || !self.has_status_line() {
            return;
        }
        let doing = self.tools.last().map_or("working", |(_, description)| description);
        let status = format!("[{}] {doing}", humantime::format_duration(Duration::from_secs(gone.as_secs())));
        let status = self.output.stderr.paint(Style::Dim, &harmless::line(&status, width()));
        // Without wrapping, so that wide characters cannot push it onto a line that is never cleared.
        self.output.stderr.write(format!("{CLEAR_LINE}\x1b[?7l{status}\x1b[?7h"));
        self.status_shown = true;
    }

    fn hide_status(&mut self) {
        if std::mem::take(&mut self.status_shown) {
            self.output.stderr.write(CLEAR_LINE);
        }
    }
}

impl Watcher for Progress<'_> {
    fn show(&mut self, events: Vec<Value>) -> Result<(), Failure> {
        for event in &events {
            match self.manner {
                Manner::Silent => {}
                Manner::Lines => self.output.line(event),
                Manner::Words => self.narrate(event),
            }
        }
        self.flush();
        self.show_status();
        self.output.keep_going()
    }

    fn patience(&self) -> Option<Duration> {
        self.has_status_line().then_some(TICK)
    }
}

fn width() -> usize {
    os::terminal_width(io::stderr()).unwrap_or(80).saturating_sub(1)
}
