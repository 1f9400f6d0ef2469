//! The scripted agent's conversations: a file of JSON lines each, so that a later process can resume them.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::log::Log;

#[derive(Clone)]
pub struct Conversations(PathBuf);

impl Conversations {
    pub fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
    }

    /// The id of a new conversation, which begins as a copy of `source` if that is given.
    pub fn create(&self, cwd: &Value, source: Option<&str>) -> Result<String> {
        let id = format!("lab-{}", uuid::Uuid::new_v4().simple());
        match source {
            Some(source) => drop(fs::copy(self.0.join(source), self.0.join(&id))?),
            None => fs::write(self.0.join(&id), format!("{}\n", json!({"cwd": cwd})))?,
        }
        Ok(id)
    }

    pub fn exists(&self, id: &str) -> bool {
        id.starts_with("lab-") && self.0.join(id).is_file()
    }

    /// `role` is `user` or `agent`.
    pub fn add(&self, id: &str, role: &str, text: &str) -> Result<()> {
        Log::open(Some(&self.0.join(id)))?.append(|| json!({"role": role, "text": text}));
        Ok(())
    }

    /// Returns all that the conversation has cost.
    pub fn spend(&self, id: &str, usd: f64) -> Result<f64> {
        Log::open(Some(&self.0.join(id)))?.append(|| json!({"usd": usd}));
        Ok(self.lines(id)?.iter().filter_map(|line| line["usd"].as_f64()).sum())
    }

    /// Each message's role and text.
    pub fn messages(&self, id: &str) -> Result<Vec<(String, String)>> {
        let message = |line: &Value| Some((line["role"].as_str()?.to_owned(), line["text"].as_str()?.to_owned()));
        Ok(self.lines(id)?.iter().filter_map(message).collect())
    }

    /// The entries of a `session/list` result.
    pub fn list(&self) -> Result<Vec<Value>> {
        let describe = |entry: std::io::Result<fs::DirEntry>| {
            let id = entry?.file_name().to_string_lossy().into_owned();
            Ok(json!({"sessionId": id, "cwd": self.lines(&id)?.first().map(|line| &line["cwd"])}))
        };
        fs::read_dir(&self.0)?.map(describe).collect()
    }

    fn lines(&self, id: &str) -> Result<Vec<Value>> {
        Ok(fs::read_to_string(self.0.join(id))?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}
