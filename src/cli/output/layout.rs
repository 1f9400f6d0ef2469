//! Lays any JSON out as tables and outlines. It knows no field by name, so it shows those of a later release too.

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::sanitize;

const MAX_CELL_CHARS: usize = 240;

/// A list as [`list`] shows it, if the fields are only that and perhaps a name before it.
pub fn single_list(fields: &Map<String, Value>) -> Option<String> {
    match fields.values().collect::<Vec<_>>().as_slice() {
        [Value::Array(items)] | [Value::String(_), Value::Array(items)] => Some(list(items)),
        _ => None,
    }
}

/// A table of objects, or a line for each plain value.
fn list(values: &[Value]) -> String {
    let Some(first) = values.first().and_then(Value::as_object) else {
        return values.iter().map(|value| plain(value) + "\n").collect();
    };
    let row = |value: &Value| first.keys().map(|field| plain(&value[field])).collect();
    table(first.keys().map(|field| field.to_uppercase()).collect(), values.iter().map(row))
}

pub fn table(heading: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let on_one_line = |row: Vec<String>| row.iter().map(|cell| sanitize::line(cell, MAX_CELL_CHARS)).collect();
    let rows: Vec<Vec<String>> = std::iter::once(heading).chain(rows).map(on_one_line).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let padded = |(cell, width): (&String, &usize)| format!("{cell}{}  ", " ".repeat(width - cell.width()));
    let line = |row: &Vec<String>| format!("{}\n", row.iter().zip(&widths).map(padded).collect::<String>().trim_end());
    rows.iter().map(line).collect()
}

/// `name: value` lines, with what is nested indented and what is empty left out.
pub fn outline(fields: &Map<String, Value>) -> String {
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
    fields.iter().map(field).collect()
}

/// A value without JSON's quotes and brackets.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(values) => values.iter().map(plain).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// Shows a missing value as [`plain`] shows null.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| plain(&Value::Null), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn columns_line_up_beside_wide_and_combining_characters() {
        let rows = ["日本語", "e\u{301}", "abcde"].map(|name| json!({"name": name, "n": 1}));
        assert_eq!(list(&rows), "NAME    N\n日本語  1\ne\u{301}       1\nabcde   1\n");
    }
}
