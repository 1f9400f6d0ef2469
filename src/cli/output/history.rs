//! Prints `inspect history` a turn at a time. The JSON is the one object that a whole report would make.

use serde::Serialize;

use super::printer::{Format, Output};
use super::text;
use crate::model::{Failure, HistoryEntry, SessionName};

/// An error is returned unprinted, unless the JSON has begun. Then that ends with it, and with a second `ok`.
pub fn print_history(
    output: &mut Output,
    session: &SessionName,
    turns: impl Iterator<Item = Result<HistoryEntry, Failure>>,
) -> Result<(), Failure> {
    let mut turns = turns.peekable();
    turns.next_if(Result::is_err).transpose()?;
    if output.format == Format::Text {
        while let Some(turn) = turns.next().filter(|_| output.is_open()) {
            output.stdout.push_untrusted(&text::history_entry(&turn?));
        }
        return Ok(());
    }
    let mut json = JsonParts { output };
    json.push("{");
    json.field("ok", &true);
    json.push(",");
    json.field("session", session);
    json.push(",");
    json.name("history");
    match json.list(turns) {
        Ok(()) => json.close(),
        Err(failure) => {
            json.push(",");
            json.field("ok", &false);
            json.push(",");
            json.field("error", &failure.to_json(Some(session.as_str())));
            json.close();
            output.printed_error = Some(failure.code);
        }
    }
    Ok(())
}

/// Writes the parts of one object: indented for a person, and otherwise on one line.
struct JsonParts<'a> {
    output: &'a mut Output,
}

impl JsonParts<'_> {
    fn field(&mut self, name: &str, value: &impl Serialize) {
        self.name(name);
        self.value(value, 1);
    }

    fn name(&mut self, name: &str) {
        self.new_line(1);
        self.push(&format!("\"{name}\":{}", if self.output.interactive { " " } else { "" }));
    }

    /// The list is closed even if an item fails.
    fn list(&mut self, mut items: impl Iterator<Item = Result<impl Serialize, Failure>>) -> Result<(), Failure> {
        self.push("[");
        let mut is_empty = true;
        let result = loop {
            match items.next().filter(|_| self.output.is_open()) {
                Some(Ok(item)) => {
                    self.push(if std::mem::take(&mut is_empty) { "" } else { "," });
                    self.new_line(2);
                    self.value(&item, 2);
                }
                Some(Err(failure)) => break Err(failure),
                None => break Ok(()),
            }
        };
        if !is_empty {
            self.new_line(1);
        }
        self.push("]");
        result
    }

    fn close(&mut self) {
        self.new_line(0);
        self.push("}\n");
    }

    fn value(&mut self, value: &impl Serialize, depth: usize) {
        let json = if self.output.interactive {
            serde_json::to_string_pretty(value).map(|json| json.replace('\n', &line_break(depth)))
        } else {
            serde_json::to_string(value)
        };
        // All our maps have string keys, so this cannot fail.
        self.push(&json.unwrap_or_default());
    }

    fn new_line(&mut self, depth: usize) {
        if self.output.interactive {
            self.push(&line_break(depth));
        }
    }

    fn push(&mut self, json: &str) {
        self.output.json_part(json);
    }
}

fn line_break(depth: usize) -> String {
    format!("\n{}", "  ".repeat(depth))
}
