//! Reading one line of an agent's as JSON, leniently.

use serde_json::Value;

use crate::model::limits::JSON_VALUES;
use crate::model::nesting;

/// `serde_json`'s bound on nesting, which keeps the stack safe.
pub const MAX_DEPTH: usize = 127;

#[derive(Debug, PartialEq)]
pub enum Parsed {
    Frame(Value),
    TooDeep,
    TooManyValues,
    /// Not a JSON object.
    Plain,
}

pub fn parse(line: &str) -> Parsed {
    if has_too_many_values(line.as_bytes()) {
        return if line.trim_start().starts_with('{') { Parsed::TooManyValues } else { Parsed::Plain };
    }
    let parsed = serde_json::from_str(line)
        .or_else(|error| repair_surrogates(line).map_or(Err(error), |line| serde_json::from_str(&line)));
    match parsed {
        Ok(frame @ Value::Object(_)) => Parsed::Frame(frame),
        Err(error) if nesting::is_past_parser(&error) => Parsed::TooDeep,
        _ => Parsed::Plain,
    }
}

/// Any JSON from outside, such as a line of a vendor's record. `None` if it is not JSON, or is past a limit.
pub fn value(json: &[u8]) -> Option<Value> {
    if has_too_many_values(json) { None } else { serde_json::from_slice(json).ok() }
}

/// Whether a tree of this JSON would take too much memory. None is built to find out.
pub fn has_too_many_values(json: &[u8]) -> bool {
    json.len() > JSON_VALUES && value_starts(json).nth(JSON_VALUES).is_some()
}

/// The commas and opening brackets outside strings. One comes before each value but the outermost.
fn value_starts(json: &[u8]) -> impl Iterator<Item = &u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.iter().filter(move |byte| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' => return !in_string,
            _ => {}
        }
        false
    })
}

/// JavaScript cuts strings in the middle of a surrogate pair, and writes the halves as escapes that are not Unicode.
/// Each becomes U+FFFD. `None` if there are none.
fn repair_surrogates(line: &str) -> Option<String> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest, mut changed) = (String::with_capacity(line.len()), line, false);
    while let Some((plain, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        let (escape, after) = escape.split_at_checked(length)?;
        whole.extend([plain, if is_lone { "\u{FFFD}" } else { escape }]);
        (rest, changed) = (after, changed || is_lone);
    }
    changed.then(|| whole + rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn lone_surrogates_are_replaced_and_nothing_else() {
        let line = r#"{"t":"a\ud83d \ud83d\ude00 \\ud83d \ude00\ud83d"}"#;
        assert_eq!(parse(line), Parsed::Frame(json!({"t": "a\u{FFFD} 😀 \\ud83d \u{FFFD}\u{FFFD}"})));
    }

    #[test]
    fn what_is_no_object_is_plain_unless_it_is_too_deep() {
        for line in ["Trust this folder?", "[1]", "3", "{\"cut\":"] {
            assert_eq!(parse(line), Parsed::Plain, "{line}");
        }
        let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
        assert!(matches!(parse(&nested(MAX_DEPTH)), Parsed::Frame(_)));
        assert_eq!(parse(&nested(MAX_DEPTH + 1)), Parsed::TooDeep);
        assert_eq!(parse(&"[".repeat(100_000)), Parsed::TooDeep);
    }

    #[test]
    fn a_line_may_have_a_million_values() {
        let line = |values: usize| format!(r#"{{"a":[{}null]}}"#, "null,".repeat(values - 2));
        assert!(!has_too_many_values(line(JSON_VALUES).as_bytes()));
        assert_eq!(parse(&line(JSON_VALUES + 1)), Parsed::TooManyValues);
        assert_eq!(parse(&"1,".repeat(2 * JSON_VALUES)), Parsed::Plain);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text = || r#"[\\",\[{a]{0,6}"#;
        text().prop_map(Value::from).prop_recursive(3, 20, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 1..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 1..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn values_within(value: &Value) -> usize {
        let items = value.as_array().into_iter().flatten();
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        items.chain(fields).map(|inner| 1 + values_within(inner)).sum()
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn any_escapes_make_a_frame(text in r"(\\u[dD][89a-f][0-9a-f]{2}|\\\\|\\n|ud800|é|a){0,12}") {
            let line = format!(r#"{{"t":"{text}"}}"#);
            prop_assert!(matches!(parse(&line), Parsed::Frame(_)));
        }

        #[test]
        fn values_are_counted_as_the_parser_finds_them(json in any_json()) {
            prop_assert_eq!(value_starts(json.to_string().as_bytes()).count(), values_within(&json));
        }

        #[test]
        fn no_line_panics(line in r#"(\\|\\u|\\ud8|d|0|é|"|\{|:|\PC){0,16}"#) {
            prop_assert!(parse(&line) != Parsed::TooDeep);
        }
    }
}
