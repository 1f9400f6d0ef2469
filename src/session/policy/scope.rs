//! The places that a session's rules refer to: its directories, and the files that its settings point to.

use std::path::{Path, PathBuf};

use crate::model::Settings;
use crate::session::ports::Files;
use crate::session::state::State;

pub struct Scope<'a> {
    pub(super) settings: &'a Settings,
    pub(super) cwd: &'a Path,
    /// Where the session has put vendors' homes and programs, and its own agent's files, which a fallback may replace.
    pub(super) vendor_paths: Vec<&'a Path>,
    pub(super) files: &'a dyn Files,
}

impl<'a> Scope<'a> {
    pub fn of(state: &'a State, settings: &'a Settings, files: &'a dyn Files) -> Self {
        let pinned = state.pinned_env.iter().filter(|(name, _)| *name != "PATH");
        let own = state.settings.mcp_config.iter().chain(&state.settings.env_file).map(PathBuf::as_path);
        Self {
            settings,
            cwd: &state.cwd,
            vendor_paths: pinned.map(|(_, path)| Path::new(path)).chain(own).collect(),
            files,
        }
    }

    /// The session's directory, and those of `--add-dir`.
    pub(super) fn roots(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.cwd).chain(self.settings.add_dir.iter().map(PathBuf::as_path))
    }

    /// Whether an absolute path is in one of the session's directories, once its links are resolved.
    pub fn is_inside(&self, path: &Path) -> bool {
        self.files.resolve(path).is_some_and(|path| self.roots().any(|root| path.starts_with(root)))
    }
}
