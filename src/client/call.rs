//! New calls, and the ids that let a sidecar recognise one that reattaches.

use crate::model::{Call, Key, Op, Span};

pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn new_call(op: Op, key: Option<Key>) -> Call {
    Call { id: new_id(), key, timeout: Span::NEVER, stream: false, attended: false, op }
}
