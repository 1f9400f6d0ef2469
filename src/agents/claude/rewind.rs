//! A rewind, request by request. Files go first, because their checkpoint goes with the conversation.

use serde_json::{Value, json};
use uuid::Uuid;

use super::turn::guidance_id;
use super::{list, owned};
use crate::agents::verdict;
use crate::model::{ControlReply, Failure, Restored};

/// How much guidance the last turn is searched for.
const MOST_GUIDANCE: u32 = 64;
const NO_CHECKPOINT: &str = "Name a prompt that came after the last compaction, or try --conversation alone";

pub struct Rewind {
    turn: String,
    latest: String,
    conversation: bool,
    dry_run: bool,
    restored: Restored,
    awaited: Step,
}

enum Step {
    /// The conversation has no dry run, but a turn that still has its checkpoint is still in it.
    Foresee,
    /// Only a dry run names the files.
    ListFiles,
    RestoreFiles(Vec<String>),
    /// It drops no message later than the one that we name as the last we saw, and that may have been guidance.
    Cut {
        guidance: u32,
        first_refusal: Option<Failure>,
    },
}

pub enum Progress {
    Ask(Rewind, Value),
    Done(ControlReply),
}

impl Rewind {
    pub fn begin(turn: String, latest: String, files: bool, conversation: bool, dry_run: bool) -> Progress {
        let rewind =
            Self { turn, latest, conversation, dry_run, restored: Restored::default(), awaited: Step::ListFiles };
        match (files, dry_run) {
            (true, _) => rewind.ask(Step::ListFiles),
            (false, true) => rewind.ask(Step::Foresee),
            (false, false) => rewind.after_files(),
        }
    }

    pub fn answered(mut self, reply: Result<&Value, Failure>) -> Progress {
        let reply = match reply {
            Ok(reply) => reply,
            Err(failure) => return self.done(Some(failure)),
        };
        let refusal = |what: &str| {
            let cause = owned(&reply["error"]).or_else(|| owned(&reply["reason"])).unwrap_or_default();
            verdict::failure(None, &format!("Claude Code cannot restore the {what}: {cause}"))
        };
        match std::mem::replace(&mut self.awaited, Step::ListFiles) {
            Step::Foresee if reply["canRewind"] == true => self.after_files(),
            Step::Foresee => {
                let message = "Claude Code has no checkpoint of that turn, so it may be unable to go back to it";
                self.done(Some(verdict::failure(None, message).with_hint(NO_CHECKPOINT)))
            }
            Step::ListFiles | Step::RestoreFiles(_) if reply["canRewind"] != true => {
                self.done(Some(refusal("files").with_hint(NO_CHECKPOINT)))
            }
            Step::ListFiles => {
                let paths = list(&reply["filesChanged"]).iter().filter_map(owned).collect();
                if self.dry_run { self.files_restored(paths) } else { self.ask(Step::RestoreFiles(paths)) }
            }
            Step::RestoreFiles(paths) => match reply["skippedLinks"].as_u64().unwrap_or(0) {
                0 => self.files_restored(paths),
                links => {
                    let message = format!("Claude Code restored {}, but for {links} that are links", paths.join(", "));
                    self.done(Some(verdict::failure(None, &message)))
                }
            },
            Step::Cut { .. } if reply["rewound"] == true => {
                self.restored.conversation = true;
                self.done(None)
            }
            Step::Cut { guidance, first_refusal } => {
                let searching = first_refusal.is_some() || reply["reason"] == "unseen_later_turn";
                let first_refusal = first_refusal.or_else(|| Some(refusal("conversation")));
                if searching && guidance < MOST_GUIDANCE {
                    self.ask(Step::Cut { guidance: guidance + 1, first_refusal })
                } else {
                    self.done(first_refusal)
                }
            }
        }
    }

    fn files_restored(mut self, paths: Vec<String>) -> Progress {
        (self.restored.files, self.restored.paths) = (true, paths);
        self.after_files()
    }

    fn after_files(mut self) -> Progress {
        if self.conversation && !self.dry_run {
            return self.ask(Step::Cut { guidance: 0, first_refusal: None });
        }
        self.restored.conversation = self.conversation;
        self.done(None)
    }

    fn ask(self, step: Step) -> Progress {
        let files = |dry_run| json!({"subtype": "rewind_files", "user_message_id": self.turn, "dry_run": dry_run});
        let request = match step {
            Step::Foresee | Step::ListFiles => files(true),
            Step::RestoreFiles(_) => files(false),
            Step::Cut { guidance, .. } => {
                let seen = Uuid::try_parse(&self.latest).map(|latest| guidance_id(latest, guidance).to_string());
                json!({
                    "subtype": "rewind_conversation",
                    "target_message_uuid": self.turn,
                    "last_seen_user_message_uuid": seen.as_ref().unwrap_or(&self.latest),
                })
            }
        };
        Progress::Ask(Self { awaited: step, ..self }, request)
    }

    fn done(self, failure: Option<Failure>) -> Progress {
        Progress::Done(ControlReply::Rewound { restored: self.restored, failure })
    }
}
