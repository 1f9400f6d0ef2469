//! A vendor's stored conversations, where it keeps them as `ROOT/PROJECT/ID/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::{Code, Failure, NativeId};

pub struct Shelf(pub PathBuf);

impl Shelf {
    /// The folder of one conversation, which must hold `file`.
    pub fn find(&self, id: &NativeId, file: &str) -> Option<PathBuf> {
        let name = id.as_file_name()?;
        children(&self.0).map(|project| project.join(name)).find(|folder| folder.join(file).is_file())
    }

    /// Every conversation's id and folder.
    pub fn all(&self) -> impl Iterator<Item = (NativeId, PathBuf)> {
        children(&self.0).flat_map(|project| named_children(&project))
    }

    pub fn lacks(&self, vendor: &str, id: &NativeId) -> Failure {
        Failure::new(Code::ConversationLost, format!("{vendor} has no conversation {id} in {}", self.0.display()))
    }
}

pub fn named_children(folder: &Path) -> impl Iterator<Item = (NativeId, PathBuf)> + use<> {
    children(folder).filter_map(|child| Some((child.file_name()?.to_str()?.parse().ok()?, child)))
}

pub fn read_json(file: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
