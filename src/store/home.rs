//! Where things are, and the coming and going of whole sessions. Nothing is created by looking.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{self, cannot};
use super::{Lock, line, writer};
use crate::model::{Code, Failure, Record, SessionName};
use crate::os;

pub(super) const JOURNAL: &str = "journal.jsonl";
pub(super) const SNAPSHOT: &str = "snapshot.json";
pub(super) const INDEX: &str = "index";

/// The state folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home(PathBuf);

/// One session's place in the state folder, whether or not the session exists.
#[derive(Debug, Clone)]
pub struct SessionDir {
    home: Home,
    name: SessionName,
    path: PathBuf,
}

impl Home {
    pub fn from_env() -> Result<Self, Failure> {
        Self::from_vars(|name| std::env::var_os(name))
    }

    pub(super) fn from_vars(var: impl Fn(&str) -> Option<OsString>) -> Result<Self, Failure> {
        let var = |name| var(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        // The XDG specification says to ignore a relative path.
        let xdg = || var("XDG_STATE_HOME").filter(|path| path.is_absolute()).map(|path| path.join("sidecall"));
        let Some(path) = var("SIDECALL_HOME").or_else(xdg).or_else(|| Some(var("HOME")?.join(".local/state/sidecall")))
        else {
            let message = "there is no state folder: SIDECALL_HOME, XDG_STATE_HOME and HOME are all unset";
            return Err(Failure::new(Code::StorageFailed, message).with_hint("Name one: export SIDECALL_HOME=DIR"));
        };
        std::path::absolute(&path).map(Self).map_err(cannot("resolve", &path))
    }

    /// The state folder at an absolute path.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn session(&self, name: &SessionName) -> SessionDir {
        SessionDir { home: self.clone(), name: name.clone(), path: self.sessions().join(name.as_str()) }
    }

    /// Every session's name, sorted.
    pub fn names(&self) -> Result<Vec<SessionName>, Failure> {
        let folder = self.sessions();
        let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(cannot("list", &folder))?,
        };
        let folders = entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
        let mut names: Vec<SessionName> =
            folders.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    pub(super) fn locks(&self) -> PathBuf {
        self.0.join("locks")
    }

    fn tmp(&self) -> PathBuf {
        self.0.join("tmp")
    }

    fn tmp_path(&self, purpose: &str) -> PathBuf {
        self.tmp().join(format!("{}.{purpose}", uuid::Uuid::new_v4().simple()))
    }

    /// Deletes what a creation or removal that was killed half-way left behind.
    fn tidy(&self) {
        const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
        for entry in fs::read_dir(self.tmp()).into_iter().flatten().flatten() {
            let path = entry.path();
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            let abandoned = match path.extension().and_then(|purpose| purpose.to_str()) {
                Some("removed") => true,
                Some("draft") => age().is_some_and(|age| age > ABANDONED_AFTER),
                _ => false,
            };
            if abandoned {
                let _ = fs::remove_dir_all(path);
            }
        }
    }
}

impl SessionDir {
    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn name(&self) -> &SessionName {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.path.is_dir()
    }

    pub fn socket(&self) -> PathBuf {
        self.path.join("socket")
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join(JOURNAL)
    }

    /// A private folder for an agent's temporary files, made on first use.
    pub fn scratch(&self) -> Result<PathBuf, Failure> {
        let path = self.path.join("scratch");
        match files::new_folder(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(cannot("create", &path)(error)),
            _ => Ok(path),
        }
    }

    pub fn clear_scratch(&self) {
        let _ = fs::remove_dir_all(self.path.join("scratch"));
    }

    /// Creates the session, whole and durable or not at all. False if it exists already.
    pub fn create(&self, first: &Record) -> Result<bool, Failure> {
        let draft = self.home.tmp_path("draft");
        let created = self.create_from(&draft, first).map_err(cannot("create", &self.path));
        if created != Ok(true) {
            let _ = fs::remove_dir_all(&draft);
        }
        created
    }

    fn create_from(&self, draft: &Path, first: &Record) -> io::Result<bool> {
        // The locks' folder too: making it later would need space.
        for folder in [self.home.sessions(), self.home.locks(), self.home.tmp()] {
            files::make_folder(&folder)?;
        }
        files::new_folder(draft)?;
        let line = line::heading(first)?;
        let mut journal = files::open_private(&draft.join(JOURNAL), &mut File::options())?;
        os::reserve_space(&journal, 0, line.len() as u64 + writer::RESERVE)?;
        journal.write_all(&line)?;
        journal.sync_all()?;
        files::sync_folder(draft)?;
        match os::rename_new(draft, &self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.exists() => Ok(false),
            renamed => renamed.and_then(|()| files::sync_folder(&self.home.sessions())).map(|()| true),
        }
    }

    /// Deletes the session, and needs no free space. False if there was none. `_life` is the session's life lock.
    pub fn remove(&self, _life: &Lock) -> Result<bool, Failure> {
        // Out of sight first, so that nobody sees half a session; where that fails, in place.
        let aside = self.home.tmp_path("removed");
        if fs::rename(&self.path, &aside).is_err() {
            return match fs::remove_dir_all(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
                removed => removed.map(|()| true).map_err(cannot("delete", &self.path)),
            };
        }
        let _ = files::sync_folder(&self.home.sessions());
        let removed = fs::remove_dir_all(&aside);
        self.home.tidy();
        match removed {
            Err(error) if aside.exists() => Err(cannot("delete", &aside)(error)),
            _ => Ok(true),
        }
    }
}
