//! What the validator makes of a schema. Its limits are tested on the real binary.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::pattern;
use super::validator::{self, Verdict};

const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

fn judge(schema: &Value, answer: &str) -> Verdict {
    validator::judge(schema.clone(), Some(&answer.parse().unwrap()), || {})
}

#[track_caller]
fn assert_tells_apart(schema: &Value, good: &str, bad: &str) {
    assert_eq!(judge(schema, good), Verdict::Fine, "{good} under {schema}");
    let verdict = judge(schema, bad);
    assert!(matches!(verdict, Verdict::Mismatch(_)), "{bad} under {schema}: {verdict:?}");
}

#[test]
fn patterns_of_javascript_python_and_rust_are_read_in_any_draft() {
    for (pattern, good, bad) in [
        (r"^(?!\.)(?!.*\.\.)[a-z.]+$", "a.b", "a..b"),
        (r"(?<=a)b(?<!cb)", "ab", "cb"),
        (r"^\d\w$", "1a", "١a"),
        (r"^[\w-.]+$", "a-.", "a/"),
        (r"^[+-\d]$", "-", ","),
        (r"^a[^]*$", "a\n", "b"),
        (r"^[^]a]$", "b", "]"),
        (r"^{{\w+}}]$", "{{a}}]", "a"),
        (r"^\<a\>\/\-$", "<a>/-", "a/-"),
        (r"^\p{Lu}\u{1F980}{2}$", "É🦀🦀", "é🦀🦀"),
        (r"\A(?P<quote>['x])a(?P=quote)\Z", "'a'", "'ax"),
        (r"(?i)\Aab(?#why)c{,2}\z", "ABcc", "abccc"),
        (r"(?s)^a.b$", "a\nb", "ab"),
        (r"(?m)\Aa$", "a\nb", "b\na"),
        (r"^[[:alpha:]_]+$", "a_Z", ":"),
        (r"^\\Z$", r"\Z", ""),
    ] {
        for schema in [json!({"pattern": pattern}), json!({"$schema": DRAFT_7, "pattern": pattern})] {
            assert_tells_apart(&schema, &json!(good).to_string(), &json!(bad).to_string());
        }
    }
    assert_tells_apart(&json!({"patternProperties": {r"\Aa\Z": false}}), r#"{"ab": 1}"#, r#"{"a": 1}"#);
}

#[test]
fn numbers_are_compared_exactly() {
    for (schema, good, bad) in [
        (r#"{"multipleOf": 0.01}"#, "19.99", "19.999"),
        (r#"{"multipleOf": 0.1}"#, "0.3", "0.30000000000000004"),
        (
            r#"{"maximum": 100000000000000000000000000000}"#,
            "100000000000000000000000000000",
            "100000000000000000000000000001",
        ),
        (r#"{"type": "integer", "minimum": 0}"#, "1e999999999", "-1e999999999"),
        (r#"{"const": 1.10}"#, "1.1", "1.11"),
    ] {
        assert_tells_apart(&schema.parse().unwrap(), good, bad);
    }
}

#[test]
fn a_reference_may_be_relative_or_unescaped_but_reaches_no_file() {
    let definitions = json!({"Page<My Größe>": {"type": "integer"}});
    let schema = json!({"$id": "review.json", "$ref": "review.json#/$defs/Page<My Größe>", "$defs": definitions});
    assert_tells_apart(&schema, "1", "1.5");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    let verdict = judge(&json!({"$ref": format!("file://{}", file.path().display())}), "1");
    assert!(matches!(verdict, Verdict::Invalid(_)), "{verdict:?}");
}

#[test]
fn a_format_is_checked_only_up_to_draft_7_and_content_never() {
    assert_tells_apart(&json!({"$schema": DRAFT_7, "format": "email"}), r#""a@example.com""#, r#""a""#);
    for schema in [
        json!({"format": "email"}),
        json!({"$schema": "https://json-schema.org/draft/2019-09/schema", "format": "email"}),
        json!({"$schema": DRAFT_7, "format": "novel"}),
        json!({"$schema": DRAFT_7, "contentEncoding": "base64", "contentMediaType": "application/json"}),
    ] {
        assert_eq!(judge(&schema, r#""?""#), Verdict::Fine, "{schema}");
    }
}

#[test]
fn nullable_counts_only_where_no_draft_is_named() {
    let text = json!({"type": "string"});
    for mut schema in [
        json!({"type": "string", "enum": ["a"]}),
        json!({"anyOf": [text]}),
        json!({"oneOf": [text]}),
        json!({"allOf": [{"$ref": "#/definitions/text"}], "definitions": {"text": text}}),
    ] {
        schema["nullable"] = true.into();
        assert_tells_apart(&schema, "null", "1");
        schema["$schema"] = DRAFT_7.into();
        assert_tells_apart(&schema, r#""a""#, "null");
    }
}

#[test]
fn nullable_counts_among_the_components_of_openapi() {
    let components = json!({"schemas": {"A": {"type": "string", "nullable": true}}});
    assert_tells_apart(&json!({"$ref": "#/components/schemas/A", "components": components}), "null", "1");
}

#[test]
fn data_that_looks_like_a_schema_is_left_alone() {
    let data = r#"{"pattern": "\\Z", "nullable": true, "exclusiveMinimum": false}"#;
    assert_tells_apart(&json!({"const": data.parse::<Value>().unwrap()}), data, "{}");
}

#[test]
fn a_mismatch_says_where_and_why_for_each_branch() {
    let schema = json!({"properties": {"a": {"anyOf": [{"required": ["b"]}, {"type": "null"}]}}});
    let Verdict::Mismatch(message) = judge(&schema, r#"{"a": {}}"#) else { panic!("it fits") };
    assert!(["at /a", r#""b" is a required"#, "null"].iter().all(|part| message.contains(part)), "{message}");
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn any_pattern_is_respelt_once_and_for_all(loose in r"(\\[wZAp\\<]|\[|\]|\^|\{|\}|\(\?P=a\)|\(|\)|-|,|1|é|\.){0,12}\\?") {
        let strict = pattern::to_strict(&loose);
        prop_assert_eq!(pattern::to_strict(&strict), strict);
    }

    #[test]
    fn a_strict_pattern_is_left_as_it_is(
        strict in r"((a|é|\.|\\[dw.\\\[\]{}]|\\p\{L\}|\[\^?(a-z|\\d|\\\]|[.{}]){1,3}\]|\(\?[=!:]a\))(\*|\{1,2\}|\{3\})?){0,8}",
    ) {
        prop_assert_eq!(pattern::to_strict(&strict), strict);
    }
}
