//! Finds the text in a delta of Codex's without building a JSON tree.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::shared::delta::DeltaShortcut;

#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(borrow)]
    params: Delta<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delta<'a> {
    thread_id: &'a str,
    #[serde(borrow)]
    delta: &'a RawValue,
}

/// The text of `line`, if the line is a delta of `thread`.
pub fn read<'a>(line: &'a str, thread: &str, shortcut: &mut DeltaShortcut) -> Option<Cow<'a, str>> {
    if !line.starts_with(r#"{"method":"item/agentMessage/delta","#) {
        return None;
    }
    shortcut.text(line, |line| {
        let Frame { params } = serde_json::from_str(line).ok()?;
        (params.thread_id == thread).then_some(params.delta)
    })
}
