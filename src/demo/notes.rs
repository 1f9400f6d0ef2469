//! The demo's conversations. Each is a private file of notes, which exists from the first note on.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use uuid::Uuid;

const PREFIX: &str = "demo-";

pub struct Notes {
    id: String,
}

impl Notes {
    pub fn new() -> Self {
        Self { id: format!("{PREFIX}{}", Uuid::new_v4()) }
    }

    pub fn find(id: &str) -> io::Result<Self> {
        match id.strip_prefix(PREFIX).map(Uuid::try_parse) {
            Some(Ok(_)) => Ok(Self { id: id.to_owned() }),
            _ => Err(io::Error::new(ErrorKind::NotFound, "it has no conversation of that id")),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn copy(&self) -> io::Result<Self> {
        let copy = Self::new();
        self.read()?.lines().try_for_each(|note| copy.add(note))?;
        Ok(copy)
    }

    pub fn add(&self, note: &str) -> io::Result<()> {
        let folder = folder()?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        writeln!(File::options().create(true).append(true).mode(0o600).open(folder.join(&self.id))?, "{note}")
    }

    /// Each line is one note.
    pub fn read(&self) -> io::Result<String> {
        match fs::read_to_string(folder()?.join(&self.id)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            notes => notes,
        }
    }
}

/// The folder depends on HOME alone, which is the one variable that cron and `--clean-env` keep.
fn folder() -> io::Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| io::Error::other("HOME is not set"))?;
    Ok(home.join(".local/state/sidecall-demo"))
}
