//! Makes what an agent said fit to be stored: redacted, and cut to a size.

use serde_json::Value;

use crate::model::{Failure, head, nesting, redact};

/// The journal keeps this much of a tool's input or output, or of a notice. It keeps a request's input whole.
const MAX_BYTES: usize = 16 << 10;

/// The text is cut after it is redacted, so that no secret is cut in two and then missed.
pub fn text(text: &str) -> String {
    let redacted = redact::text(head(text, 2 * MAX_BYTES));
    match head(&redacted, MAX_BYTES) {
        whole if whole.len() == redacted.len() && text.len() <= 2 * MAX_BYTES => whole.to_owned(),
        start => format!("{start}… ({} bytes in all)", text.len()),
    }
}

pub fn tool_input(mut input: Value) -> Value {
    nesting::cut(&mut input);
    shorten(&mut input);
    redact::input(&mut input);
    input
}

pub fn failure(failure: Failure) -> Failure {
    Failure { message: text(&failure.message), ..failure }
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(long) if long.len() > MAX_BYTES => *long = text(long),
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}
