//! Reading one line of an agent's as JSON, leniently.

use serde_json::Value;

/// `serde_json`'s bound on nesting, which keeps the stack safe.
pub const MAX_DEPTH: usize = 127;

#[derive(Debug, PartialEq)]
pub enum Parsed {
    Frame(Value),
    TooDeep,
    /// Not a JSON object.
    Plain,
}

pub fn parse(line: &str) -> Parsed {
    let parsed = serde_json::from_str(line)
        .or_else(|error| repair_surrogates(line).map_or(Err(error), |line| serde_json::from_str(&line)));
    match parsed {
        Ok(frame @ Value::Object(_)) => Parsed::Frame(frame),
        Err(error) if error.to_string().starts_with("recursion limit") => Parsed::TooDeep,
        _ => Parsed::Plain,
    }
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
    use proptest::test_runner::RngSeed;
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_escapes_make_a_frame(text in r"(\\u[dD][89a-f][0-9a-f]{2}|\\\\|\\n|ud800|é|a){0,12}") {
            let line = format!(r#"{{"t":"{text}"}}"#);
            prop_assert!(matches!(parse(&line), Parsed::Frame(_)));
        }

        #[test]
        fn no_line_panics(line in r#"(\\|\\u|\\ud8|d|0|é|"|\{|:|\PC){0,16}"#) {
            prop_assert!(parse(&line) != Parsed::TooDeep);
        }
    }
}
