//! The answers to the questions that a session may ask of the outside.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::agent::Agent;
use super::launcher::Launcher;
use crate::agents::{Holder, mcp_file, registry};
use crate::model::{Code, Failure, Label, NativeId, Program, Provider, Record};
use crate::os::{Pid, process};
use crate::session::{Files, History, World};
use crate::store::{Journal, Lock, SessionDir, Writer};

/// The one conversation that we have the lock of.
#[derive(Default)]
pub(super) struct Claim(RefCell<Option<(Provider, NativeId, Lock)>>);

pub(super) struct Outside<'a> {
    pub dir: &'a SessionDir,
    pub writer: &'a Writer,
    pub launcher: &'a Launcher,
    pub claim: &'a Claim,
    pub agent: Option<&'a Agent>,
}

impl History for Journal {
    fn find(&self, label: &Label) -> Result<Option<Record>, Failure> {
        Journal::find(self, label)
    }
}

impl History for Outside<'_> {
    fn find(&self, label: &Label) -> Result<Option<Record>, Failure> {
        self.writer.find(label)
    }
}

impl Files for Outside<'_> {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        resolve(path)
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn home(&self) -> Option<PathBuf> {
        resolve(&std::env::home_dir()?)
    }
}

impl World for Outside<'_> {
    fn claim(&self, program: &Program, id: &NativeId) -> Result<(), Failure> {
        let mut claim = self.claim.0.borrow_mut();
        if claim.as_ref().is_none_or(|(provider, claimed, _)| (provider, claimed) != (&program.provider, id)) {
            let lock = self.dir.lock_conversation(&program.provider, id)?.map_err(|holder| match holder.session {
                Some(other) => held(id, &format!("session {other}"), holder.pid)
                    .with_hint(format!("Use that session, or put it to sleep: sidecall close {other} --keep")),
                None => held(id, "another session", holder.pid),
            })?;
            *claim = Some((program.provider.clone(), id.clone(), lock));
        }
        let ours = |pid| self.agent.is_some_and(|agent| agent.has_process(pid));
        let holder_in = |env| Ok(registry::behind(program)?.vendor.holder(id, &self.launcher.cwd, env, &ours));
        let holder: Result<_, Failure> = match self.agent.filter(|agent| agent.program == *program) {
            Some(agent) => holder_in(&agent.env),
            None => holder_in(&self.launcher.environment(program)?),
        };
        match holder? {
            Holder::Process(pid) => Err(held(id, &process::name(pid).unwrap_or("a program".to_owned()), Some(pid))),
            Holder::Nobody | Holder::Unknown => Ok(()),
        }
    }

    fn agent_is_outdated(&self) -> Result<bool, Failure> {
        let directory = self.launcher.directory()?;
        Ok(self.agent.is_some_and(|agent| agent.is_outdated(&directory)))
    }

    fn last_words(&self) -> String {
        self.agent.map(Agent::last_words).unwrap_or_default()
    }

    fn mcp_servers(&self, config: &Path) -> Result<Vec<String>, Failure> {
        Ok(mcp_file::read(config)?.into_iter().map(|server| server.name).collect())
    }
}

fn held(id: &NativeId, by: &str, pid: Option<Pid>) -> Failure {
    let pid = pid.map_or("unknown".to_owned(), |pid| pid.to_string());
    Failure::new(Code::SessionHeld, format!("conversation {id} is open in {by} (pid {pid})"))
}

/// `None` where it cannot be told what would be written to: a link to nowhere, or `..` below a missing folder.
fn resolve(path: &Path) -> Option<PathBuf> {
    for ancestor in path.ancestors() {
        match ancestor.canonicalize() {
            Err(error)
                if error.kind() == ErrorKind::NotFound && !ancestor.is_symlink() && ancestor.file_name().is_some() => {}
            existing => {
                let mut resolved = existing.ok()?;
                resolved.extend(path.strip_prefix(ancestor).ok()?);
                return Some(resolved);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_resolves_to_where_a_write_would_land() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.join("link")).unwrap();
        std::os::unix::fs::symlink("nowhere", root.join("dangling")).unwrap();
        assert_eq!(resolve(&root.join("link/new/file")), Some(root.join("real/new/file")));
        assert_eq!(resolve(&root.join("link/../new")), Some(root.join("new")));
        for unknowable in ["dangling", "dangling/file", "new/../../file"] {
            assert_eq!(resolve(&root.join(unknowable)), None, "{unknowable}");
        }
    }
}
