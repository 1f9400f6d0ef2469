//! What redaction has hidden of the open requests. It is kept in memory alone, so that an approver can see all that
//! will run while no secret reaches the disk.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::{Report, Request, to_json};

/// By the request's digest.
#[derive(Default)]
pub(super) struct Unredacted(BTreeMap<String, Original>);

pub(super) struct Original {
    pub preview: Option<String>,
    pub input: Value,
}

impl Unredacted {
    pub fn add(&mut self, digest: &str, original: Original) {
        self.0.insert(digest.to_owned(), original);
    }

    pub fn keep_open(&mut self, open: &[Request]) {
        self.0.retain(|digest, _| open.iter().any(|request| request.digest == *digest));
    }

    /// Puts the original in the place of what is stored, if this is the report of `inspect request` on an open one.
    pub fn reveal(&self, report: &mut Report) {
        let Some(Value::Object(request)) = report.fields.get_mut("request") else { return };
        let digest = request.get("digest").and_then(Value::as_str);
        let Some(Original { preview, input }) = digest.and_then(|digest| self.0.get(digest)) else { return };
        request.insert("input".to_owned(), input.clone());
        if preview.is_some() {
            let fields = [("preview", to_json(preview)), ("truncated", false.into()), ("redacted", false.into())];
            request.extend(fields.map(|(name, value)| (name.to_owned(), value)));
        }
    }
}
