//! What a call or a record can depend on that not every release has.
//!
//! Readers ignore fields that they do not know, so whatever must not be ignored names its feature. A release that
//! lacks the feature then refuses the call or the session.

use super::words;

words! {
    /// 0.1.0 has none of these.
    Feature {
        Deny = "deny",
        AddDir = "add_dir",
        Untrusted = "untrusted",
        /// A later call can replace the settings that a queued turn came with.
        Overrule = "overrule",
        /// `inspect quota`. No record needs it.
        Quota = "quota",
        /// A turn can take several attempts, with checks and pauses between them.
        Attempts = "attempts",
        Budget = "budget",
        Worktree = "worktree",
        /// `attach` and `--if-held`.
        Held = "held",
        /// `approve --always`. No record needs it, since the rules are stored as any other settings are.
        Always = "always",
        /// An answer is stored first and checked against its schema afterwards. No call needs it.
        Schema = "schema",
        /// Processes that outlive their agent are on record, and `close` must end them.
        Detached = "detached",
        /// `--login-method`.
        Login = "login",
    }
}

impl Feature {
    /// The first of `needs` that this release lacks.
    pub fn first_unknown(needs: &[String]) -> Option<&str> {
        needs.iter().map(String::as_str).find(|word| !Self::WORDS.contains(word))
    }
}
