//! An append-only file of JSON lines that several threads and processes may share.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Log(Option<File>);

impl Log {
    /// Without a path, nothing is kept.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let open = |path| File::options().create(true).append(true).open(path).with_context(|| format!("{path:?}"));
        Ok(Self(path.map(open).transpose()?))
    }

    /// One write a line, so that writers do not interleave and a kill loses nothing that was logged.
    pub fn append(&self, entry: impl FnOnce() -> Value) {
        if let Some(mut file) = self.0.as_ref() {
            file.write_all(format!("{}\n", entry()).as_bytes()).expect("appending to the log");
        }
    }
}
