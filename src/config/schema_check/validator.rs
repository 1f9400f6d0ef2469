//! Compiles a schema and validates an answer, at whatever cost. Only the confined child may call it.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialect;
use crate::model::head;

/// How much is said of what is wrong.
const MAX_MESSAGE_BYTES: usize = 2_000;
/// The size of one compiled pattern.
const PATTERN_BYTES: usize = 32 << 20;

pub(super) const MISMATCH: &str = "the answer does not fit the schema";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Verdict {
    Fine,
    /// The schema is not valid.
    Invalid(String),
    /// The answer does not fit.
    Mismatch(String),
    /// The work was given up at a limit.
    PastLimit(String),
    /// The validator has a fault, or cannot be confined.
    Broken(String),
}

/// Saying why an answer does not fit can cost far more than finding that out, so `on_mismatch` is called in between.
pub(super) fn judge(schema: Value, answer: Option<&Value>, on_mismatch: impl FnOnce()) -> Verdict {
    let validator = match compile(schema) {
        Ok(validator) => validator,
        Err(error) => return Verdict::Invalid(head(&fault(&error), MAX_MESSAGE_BYTES).to_owned()),
    };
    let Some(answer) = answer.filter(|answer| !validator.is_valid(answer)) else { return Verdict::Fine };
    on_mismatch();
    let Err(error) = validator.validate(answer) else { return Verdict::Fine };
    if let ValidationErrorKind::BacktrackLimitExceeded { .. } = error.kind() {
        let cause = placed(&error, "a pattern is past the regex engine's limit on backtracking");
        return Verdict::PastLimit(head(&cause, MAX_MESSAGE_BYTES).to_owned());
    }
    let mut message = format!("{MISMATCH}: ");
    explain(&error, &mut message);
    Verdict::Mismatch(head(&message, MAX_MESSAGE_BYTES).to_owned())
}

fn compile(mut schema: Value) -> Result<Validator, ValidationError<'static>> {
    let draft = dialect::standardize(&mut schema);
    // The limit on processor time ends a pattern that backtracks for ever, and spares one that has a long text to read.
    let patterns = PatternOptions::fancy_regex().backtrack_limit(usize::MAX).size_limit(PATTERN_BYTES);
    let mut options = jsonschema::options().offline().with_pattern_options(patterns);
    if let Some(draft) = draft {
        options = options.with_draft(draft);
    }
    // What a string is said to contain is only a note, in every draft.
    options = options.without_content_media_type_support("application/json");
    for encoding in ["base16", "base32", "base32hex", "base64", "base64url"] {
        options = options.without_content_encoding_support(encoding);
    }
    options.build(&schema)
}

/// What is wrong with a schema.
fn fault(error: &ValidationError<'_>) -> String {
    match error.kind() {
        // The library says the same of a pattern that is malformed and of one that is too large.
        ValidationErrorKind::Format { format } if format == "regex" => placed(
            error,
            format!("the pattern is malformed, or compiles past the limit of {} MiB", PATTERN_BYTES >> 20),
        ),
        _ => placed(error, error),
    }
}

/// Appends the error, and for a union why each of its branches failed. The answer is not quoted, as it may be huge.
fn explain(error: &ValidationError<'_>, message: &mut String) {
    message.push_str(&placed(error, error.masked_with("the value")));
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } = error.kind() {
        for cause in context.iter().filter_map(|branch| branch.first()) {
            if message.len() < MAX_MESSAGE_BYTES {
                message.push_str("; ");
                explain(cause, message);
            }
        }
    }
}

fn placed(error: &ValidationError<'_>, what: impl std::fmt::Display) -> String {
    match error.instance_path().as_str() {
        "" => what.to_string(),
        path => format!("at {path}, {what}"),
    }
}
