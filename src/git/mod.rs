//! A session's worktree, made and kept by the user's `git` program. Every call here blocks.
//!
//! Two facts shape it. Any job may be killed and then done again. And an agent can write the worktree and the
//! repository's settings, so git is given no chance to run a program that those name.

mod branch;
mod command;
mod commit;
mod create;
mod entry;
mod environment;
mod files;
mod guard;
mod history;
mod locks;
mod nested;
mod plan;
mod remove;
mod restore;
mod stage;

pub use entry::gone;
pub use environment::HOOK_VARIABLES;
pub use plan::{Plan, has_program, plan, plan_fork};
pub use remove::remove;

use crate::model::{Failure, GitJob, GitReport, Worktree};

pub fn run(worktree: &Worktree, job: &GitJob) -> Result<GitReport, Failure> {
    match job {
        GitJob::Create => create::create(worktree),
        GitJob::ReadTip { known } => {
            entry::check_same_repository(worktree, known)?;
            let tip = branch::tip(&command::Git::in_repository(worktree)?, worktree)?;
            Ok(history::unchanged(worktree, tip.as_ref().unwrap_or(known), Vec::new()))
        }
        GitJob::Commit { from, message } => commit::commit(worktree, from, message),
        GitJob::Restore { target, dry_run: true, .. } => restore::preview(worktree, target),
        GitJob::Restore { target, message, dry_run: false } => restore::restore(worktree, target, message),
    }
}

#[cfg(test)]
mod tests;
