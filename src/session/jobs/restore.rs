//! `rewind --files` in a worktree.

use crate::model::{CommitId, Entry, Failure, GitJob, GitReport, Restored, TurnNumber};
use crate::session::output::{Operation, Transaction};
use crate::session::state::State;
use crate::session::view;

pub struct Restore {
    pub operation: Operation,
    pub turn: TurnNumber,
    /// The commit that the turn started from.
    pub target: CommitId,
    pub dry_run: bool,
    /// The same call has taken the conversation back.
    pub with_conversation: bool,
}

impl Restore {
    pub(super) fn job(&self, state: &State) -> GitJob {
        let message = format!("{}: go back to before turn {}\n", state.name, self.turn);
        GitJob::Restore { target: self.target.clone(), message, dry_run: self.dry_run }
    }

    pub(super) fn finish(self, tx: &mut Transaction, report: Result<GitReport, Failure>) {
        let Self { operation, turn, dry_run, with_conversation: conversation, .. } = self;
        let GitReport { changes, warnings } = match report {
            Ok(report) => report,
            Err(failure) if conversation => {
                let report = view::rewound(tx.state(), turn, dry_run, Restored { conversation, ..Restored::default() });
                return operation.finish(tx, report.failing(failure));
            }
            Err(failure) => return operation.refuse(tx, failure),
        };
        let paths = changes.files.into_iter().map(|file| file.path).collect();
        let restored = Restored { files: true, conversation: false, paths };
        let mut report = view::rewound(tx.state(), turn, dry_run, Restored { conversation, ..restored.clone() });
        report.warnings = warnings;
        if !dry_run {
            tx.record(None, Entry::BranchMoved { commit: changes.to });
            tx.record(Some(turn), Entry::Rewound { restored, last_completed: None, unseen_from: None });
        }
        operation.finish(tx, report);
    }
}
