//! `--format text`: a report in words. It is known by its fields, so that one from another release is shown too.

use std::io::Stderr;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::harmless;
use super::stream::Stream;
use super::style::Style;
use crate::model::{Timestamp, Utc};
use crate::session::view;

/// The longest cell of a table.
const CELL: usize = 60;

/// What goes to stdout.
pub fn result(report: &Value) -> String {
    if let Some(turns) = report["turns"].as_array() {
        let answer =
            |turn: &Value| format!("==> {}:{} <==\n{}", plain(&turn["session"]), plain(&turn["turn"]), result(turn));
        return turns.iter().map(answer).collect();
    }
    if let Some(history) = report["history"].as_array() {
        let exchange = |turn: &Value| {
            let prompt: String =
                turn["prompt"].as_str().unwrap_or_default().lines().map(|line| format!("> {line}\n")).collect();
            let status = if turn["rewound"] == true { "rewound".to_owned() } else { plain(&turn["status"]) };
            format!("==> turn {}, {status} <==\n{prompt}{}", turn["turn"], result(turn))
        };
        return history.iter().map(exchange).collect();
    }
    match (&report["text"], report["sessions"].as_array()) {
        (Value::String(text), _) if text.is_empty() || text.ends_with('\n') => text.clone(),
        (Value::String(text), _) => format!("{text}\n"),
        (_, Some(sessions)) if report.get("provider").is_none() => sessions_table(sessions),
        _ if report["ok"] == false && report.get("agents").is_none() => String::new(),
        _ => {
            let fields = report.as_object().into_iter().flatten();
            let shown: Vec<_> =
                fields.filter(|(name, _)| !["ok", "error", "warnings"].contains(&name.as_str())).collect();
            match shown.as_slice() {
                [(_, Value::Array(items))] | [(_, Value::String(_)), (_, Value::Array(items))] => list(items),
                _ => outline(shown.into_iter().filter(|(name, _)| *name != "requests")),
            }
        }
    }
}

/// What goes to stderr: open requests, denials, warnings and the error.
pub fn remarks(report: &Value, stderr: &Stream<Stderr>) -> String {
    let mut out = String::new();
    let parts = ["turns", "sessions"].into_iter().flat_map(|field| items(&report[field]));
    for part in parts.chain([report]) {
        let listed = report.get("sessions").is_some();
        for open in items(&part["requests"]).iter().filter(|_| !listed) {
            out += &request(open, stderr);
            let how = view::how_to_decide(&plain(&part["session"]), open);
            if report["error"]["hint"] != how {
                out += &labelled("hint", Style::Cyan, &how.into(), stderr);
            }
        }
        for denial in items(&part["denied"]) {
            let words = format!("{} (by {})", harmless::line(&tool_call(denial), 4 * CELL), plain(&denial["by"]));
            out += &labelled("denied", Style::Yellow, &words.into(), stderr);
        }
        out.extend(items(&part["warnings"]).iter().map(|warning| labelled("warning", Style::Yellow, warning, stderr)));
    }
    if let Some(error) = report.get("error") {
        out += &labelled(&format!("error ({})", plain(&error["code"])), Style::Red, &error["message"], stderr);
        out += &labelled("hint", Style::Cyan, &error["hint"], stderr);
    }
    out
}

fn labelled(label: &str, style: Style, words: &Value, stderr: &Stream<Stderr>) -> String {
    format!("{}: {}\n", stderr.paint(style, label), harmless::text(&plain(words)))
}

/// An approval or its questions. Each line of a preview has a margin, so that none can pass for one of ours.
pub fn request(request: &Value, stderr: &Stream<Stderr>) -> String {
    if let Some(questions) = request["questions"].as_array() {
        return questions.iter().map(|one| question(one, stderr)).collect();
    }
    let heading = format!("The agent asks to use {} ({})", plain(&request["tool"]), plain(&request["kind"]));
    let mut out = stderr.paint(Style::Yellow, &harmless::line(&heading, 200)) + "\n";
    let preview = request["preview"].as_str().unwrap_or("(it does not say with what input)");
    for line in harmless::text(preview).lines() {
        let line = match line.chars().next().filter(|_| request["kind"] == "edit") {
            Some('+') => stderr.paint(Style::Green, line),
            Some('-') => stderr.paint(Style::Red, line),
            Some('@') => stderr.paint(Style::Cyan, line),
            _ => line.to_owned(),
        };
        out += &format!("  │ {line}\n");
    }
    out
}

pub fn question(question: &Value, stderr: &Stream<Stderr>) -> String {
    let heading = stderr.paint(Style::Yellow, &harmless::text(&plain(&question["question"]))) + "\n";
    let option = |(option, number): (&Value, usize)| format!("  {number}. {}\n", harmless::line(&plain(option), 500));
    std::iter::once(heading).chain(items(&question["options"]).iter().zip(1..).map(option)).collect()
}

/// A tool call or a denial, in a few words.
pub fn tool_call(call: &Value) -> String {
    let input = &call["input"];
    let telling = ["command", "file_path", "path", "url", "pattern", "title"].iter().find_map(|field| input.get(field));
    let detail = telling.or(call.get("preview")).filter(|detail| !detail.is_null());
    detail.into_iter().fold(plain(&call["tool"]), |tool, detail| format!("{tool}: {}", plain(detail)))
}

/// An approval's tool call, or the first question.
pub fn request_in_brief(request: &Value) -> String {
    if request["type"] == "question" { plain(&request["questions"][0]["question"]) } else { tool_call(request) }
}

/// One line of `events`.
pub fn event(event: &Value) -> String {
    let fields = event.as_object().into_iter().flatten();
    let rest = fields
        .filter(|(name, value)| !["seq", "at", "turn", "type", "session"].contains(&name.as_str()) && !value.is_null());
    let rest: String = rest.map(|(name, value)| format!(" {name}={value}")).collect();
    let [seq, at, turn, kind] = ["seq", "at", "turn", "type"].map(|field| plain(&event[field]));
    harmless::text(&format!("{seq:>4} {at} {turn:>3} {kind}{rest}\n"))
}

fn sessions_table(sessions: &[Value]) -> String {
    let row = |session: &Value| {
        let last = &session["last_turn"];
        let waiting = match (items(&session["requests"]).first(), session.get("error")) {
            (Some(open), _) => format!("{} {}", plain(&open["id"]), request_in_brief(open)),
            (None, Some(error)) => plain(&error["message"]),
            (None, None) => "-".to_owned(),
        };
        let turn = if last.is_null() { "-".to_owned() } else { format!("{} {}", last["turn"], plain(&last["status"])) };
        let [name, state, provider, queued, cwd] =
            ["session", "state", "provider", "queued", "cwd"].map(|field| plain(&session[field]));
        vec![name, state, provider, turn, queued, age(&session["updated_at"]), cwd, harmless::line(&waiting, CELL)]
    };
    let heading = ["NAME", "STATE", "PROVIDER", "LAST TURN", "QUEUED", "UPDATED", "DIRECTORY", "WAITING FOR YOU"];
    table(heading.map(str::to_owned).into(), sessions.iter().map(row))
}

fn age(at: &Value) -> String {
    let Some(Ok(at)) = at.as_str().map(str::parse::<Utc>) else { return "-".to_owned() };
    let gone = Timestamp::from(SystemTime::now()).since(at.timestamp()).as_secs();
    let whole = humantime::format_duration(Duration::from_secs(gone)).to_string();
    format!("{} ago", whole.split(' ').next().unwrap_or_default())
}

/// A table of objects, or a line for each plain value.
fn list(values: &[Value]) -> String {
    let Some(first) = values.first().and_then(Value::as_object) else {
        return values.iter().map(|value| plain(value) + "\n").collect();
    };
    let row = |value: &Value| first.keys().map(|field| plain(&value[field])).collect();
    table(first.keys().map(|field| field.to_uppercase()).collect(), values.iter().map(row))
}

fn table(heading: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let on_one_line = |row: Vec<String>| row.iter().map(|cell| harmless::line(cell, 4 * CELL)).collect();
    let rows: Vec<Vec<String>> = std::iter::once(heading).chain(rows).map(on_one_line).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

/// `name: value` lines, with what is nested indented and what is empty left out.
fn outline<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let field = |(name, value): (&String, &Value)| {
        let is_long = |item: &Value| item.is_object() || item.as_str().is_some_and(|text| text.contains(' '));
        let nested = match value {
            Value::Null => String::new(),
            Value::Object(fields) => outline(fields),
            Value::Array(values) if values.is_empty() || values.iter().any(is_long) => list(values),
            _ => return format!("{name}: {}\n", plain(value)),
        };
        let indented: String = nested.lines().map(|line| format!("  {line}\n")).collect();
        if nested.is_empty() { nested } else { format!("{name}:\n{indented}") }
    };
    fields.into_iter().map(field).collect()
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(values) => values.iter().map(plain).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
