//! Makes what an agent said fit to be stored: redacted, and cut to a size.

use serde_json::Value;

use crate::model::{Failure, head, nesting, redact};

/// The journal keeps this much of a tool's input or output, or of a notice. It keeps a request's input whole.
const MAX_BYTES: usize = 16 << 10;
/// The bound on all of a tool's input, in which each value counts as `VALUE_BYTES` beside its text.
const MAX_INPUT_BYTES: usize = 1 << 20;
const VALUE_BYTES: usize = 16;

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
    shorten(&mut input, &mut { MAX_INPUT_BYTES });
    redact::input(&mut input);
    input
}

pub fn failure(failure: Failure) -> Failure {
    Failure { message: text(&failure.message), ..failure }
}

/// Cuts long strings, and leaves out the values for which no `room` is left.
fn shorten(value: &mut Value, room: &mut usize) {
    let mut keeps = |name: &str, inner: &mut Value| {
        *room = room.saturating_sub(VALUE_BYTES + name.len());
        let fits = *room > 0;
        if fits {
            shorten(inner, room);
        }
        fits
    };
    let rest = |count: usize| Value::from(format!("… ({count} more)"));
    match value {
        Value::String(string) => {
            if string.len() > MAX_BYTES {
                *string = text(string);
            }
            *room = room.saturating_sub(string.len());
        }
        Value::Array(items) => {
            let count = items.len();
            items.retain_mut(|item| keeps("", item));
            items.extend((items.len() < count).then(|| rest(count - items.len())));
        }
        Value::Object(fields) => {
            let count = fields.len();
            fields.retain(|name, field| keeps(name, field));
            fields.extend((fields.len() < count).then(|| ("…".to_owned(), rest(count - fields.len()))));
        }
        _ => {}
    }
}
