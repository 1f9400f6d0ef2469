//! Our sandboxes in Codex's spellings, and the approval policy that goes with each.

use crate::model::Sandbox;

/// The sandbox and the approval policy of a thread.
#[derive(Clone, Copy)]
pub struct Access {
    /// `None` leaves it to the user's configuration.
    pub sandbox: Option<Sandbox>,
    pub policy: &'static str,
}

pub fn confines(sandbox: Option<Sandbox>) -> bool {
    matches!(sandbox, Some(Sandbox::ReadOnly | Sandbox::WorkspaceWrite))
}

/// Inside a sandbox, Codex asks only about what would leave it. Without one, only `untrusted` asks at all.
pub fn approval_policy(sandbox: Option<Sandbox>) -> &'static str {
    if confines(sandbox) { "on-request" } else { "untrusted" }
}

/// The spelling in the calls that open a thread.
pub fn sandbox_mode(sandbox: Sandbox) -> &'static str {
    match sandbox {
        Sandbox::ReadOnly => "read-only",
        Sandbox::WorkspaceWrite => "workspace-write",
        Sandbox::Full => "danger-full-access",
    }
}

/// The spelling in responses and updates.
pub fn sandbox_type(sandbox: Sandbox) -> &'static str {
    match sandbox {
        Sandbox::ReadOnly => "readOnly",
        Sandbox::WorkspaceWrite => "workspaceWrite",
        Sandbox::Full => "dangerFullAccess",
    }
}
