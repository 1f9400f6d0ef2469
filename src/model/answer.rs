//! An answer as JSON. It stays text from the agent to the caller, so no number, key or string in it changes, and the
//! sidecar builds no tree, which can take fifty times the memory.

use serde::de::IgnoredAny;

use super::limits::{JSON_ANSWER_BYTES, JSON_DEPTH};
use super::{Code, Failure, RawJson, Reason, nesting};

/// serde_json reads an object whose first key starts like this as a number or as other JSON.
const RESERVED_KEY: &str = "$serde_json::private::";

/// Reads an agent's last message, or its structured output, as one line of JSON.
pub fn read(text: &str) -> Result<RawJson, Failure> {
    let text = unfenced(text);
    if text.len() > JSON_ANSWER_BYTES {
        return Err(unchecked(&format!("it is past the limit of {} MiB", JSON_ANSWER_BYTES >> 20)));
    }
    serde_json::from_str::<IgnoredAny>(text)
        .map_err(|error| Failure::new(Code::SchemaMismatch, format!("the answer is not JSON: {error}")))?;
    compact(text).map(RawJson::from_text)
}

/// The failure of a turn whose answer may or may not fit.
pub fn unchecked(cause: &str) -> Failure {
    let message = format!("the answer cannot be checked against the schema: {cause}");
    Failure { reason: Some(Reason::Unchecked), ..Failure::new(Code::SchemaMismatch, message) }
}

/// Models wrap JSON in a Markdown fence however they are asked not to.
fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    fenced.unwrap_or(text)
}

/// Drops the blanks between the tokens of valid JSON, and refuses what could not be read back as it is.
fn compact(json: &str) -> Result<String, Failure> {
    let (mut line, mut depth) = (String::with_capacity(json.len()), 0_usize);
    for token in tokens(json) {
        match token {
            "[" | "{" if depth == JSON_DEPTH => return Err(unchecked(&format!("it {}", nesting::excess()))),
            "[" | "{" => depth += 1,
            "]" | "}" => depth = depth.saturating_sub(1),
            key if line.ends_with('{') && is_reserved(key) => {
                return Err(unchecked(&format!("an object in it begins with a reserved key, {RESERVED_KEY}…")));
            }
            _ => {}
        }
        line.push_str(token);
    }
    Ok(line)
}

/// The marks, strings, numbers and words of JSON, without the blanks between them. It checks nothing.
pub fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    let ends_word = |byte: u8| byte.is_ascii_whitespace() || b"[]{},:".contains(&byte);
    std::iter::from_fn(move || {
        let rest = json.trim_ascii_start();
        let length = match rest.bytes().next()? {
            b'"' => string_length(rest),
            _ => rest.bytes().position(ends_word).unwrap_or(rest.len()).max(1),
        };
        let (token, after) = rest.split_at_checked(length)?;
        json = after;
        Some(token)
    })
}

/// The length of the string literal that `json` starts with, quotes included.
fn string_length(json: &str) -> usize {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    json.bytes().skip(1).position(is_end).map_or(json.len(), |at| at + 2)
}

fn is_reserved(literal: &str) -> bool {
    literal.contains(['$', '\\'])
        && serde_json::from_str::<String>(literal).is_ok_and(|key| key.starts_with(RESERVED_KEY))
}

/// How a record holds an answer: as a string. Serde buffers a record as a tree, and cannot give text back from that.
pub(super) mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value;

    use crate::model::RawJson;

    #[derive(Serialize, Deserialize)]
    struct Fields<Text> {
        /// Where earlier releases put it.
        output: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        output_json: Option<Text>,
    }

    pub fn serialize<S: Serializer>(answer: &Option<RawJson>, to: S) -> Result<S::Ok, S::Error> {
        Fields { output: None, output_json: answer.as_ref().map(RawJson::as_str) }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<RawJson>, D::Error> {
        let Fields { output, output_json } = Fields::deserialize(from)?;
        Ok(output_json.map(RawJson::from_text).or_else(|| output.as_ref().map(RawJson::of)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    #[test]
    fn only_the_fence_and_the_blanks_between_tokens_go() {
        let text = "```json\r\n{ \"b\" : [1.10, 1E400, -0],\r\n\t\"a \\\\\": \"\\u00e9 \\\" [\" }\r\n```\n";
        assert_eq!(read(text).unwrap().as_str(), r#"{"b":[1.10,1E400,-0],"a \\":"\u00e9 \" ["}"#);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(read(&nested(JSON_DEPTH)).is_ok());
        for (text, cause) in [
            ("Sure!".to_owned(), "not JSON"),
            ("1 2".to_owned(), "not JSON"),
            (nested(JSON_DEPTH + 1), "100 levels"),
            (nested(1_000_000), "100 levels"),
            ("1".repeat(JSON_ANSWER_BYTES + 1), "8 MiB"),
            (r#"{ "\u0024serde_json::private::Number": "1"}"#.to_owned(), "reserved key"),
        ] {
            let failure = read(&text).unwrap_err();
            assert!(failure.code == Code::SchemaMismatch && failure.message.contains(cause), "{failure}");
        }
    }

    #[test]
    fn an_answer_is_read_from_the_records_of_any_release() {
        #[derive(serde::Serialize, serde::Deserialize)]
        struct Record {
            #[serde(flatten, with = "stored")]
            output: Option<RawJson>,
        }
        let read = |line: &str| serde_json::from_str::<Record>(line).unwrap().output.map(|it| it.as_str().to_owned());
        for json in [r#"{"b":1.10,"a":[]}"#, r#""1""#] {
            let written = serde_json::to_string(&Record { output: super::read(json).ok() }).unwrap();
            assert_eq!(
                [read(&written), read(&format!(r#"{{"output":{json}}}"#))],
                [Some(json.into()), Some(json.into())]
            );
        }
        assert_eq!(read(r#"{"output":null}"#), None);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text = || r#"[ "\\\[\]{}\né🦀a]{0,6}"#;
        let number = r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?(e[+-][0-9]{1,4})?";
        let leaf = prop_oneof![text().prop_map(Value::from), number.prop_map(|it| it.parse::<Value>().unwrap())];
        leaf.prop_recursive(4, 32, 4, move |inner| {
            let fields = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields]
        })
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn indented_json_becomes_its_one_line(value in any_json()) {
            let line = read(&format!("{value:#}")).unwrap();
            prop_assert_eq!(line.as_str(), value.to_string());
        }

        #[test]
        fn exactly_what_is_json_is_read(text in r#"(\[|\]|\{|\}|"|\\|:|,| |1|é|`){0,10}"#) {
            let ours = read(&text).ok().map(|line| line.as_str().parse::<Value>().unwrap());
            prop_assert_eq!(ours, text.parse().ok());
        }
    }
}
