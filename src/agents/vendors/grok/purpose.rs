//! What the dialect's own requests are sent for.

use crate::agents::acp::AcpClient;
use crate::model::ControlId;

pub type GrokClient = AcpClient<GrokPurpose>;

pub enum GrokPurpose {
    Control(ControlId, ControlKind),
    /// `_x.ai/mcp/list`, to warn of MCP servers that failed.
    CheckServers,
    /// A workflow is cancelled with its turn.
    StopWorkflow,
}

/// As much of a control as is needed to read its response.
#[derive(Clone, Copy, PartialEq)]
pub enum ControlKind {
    Steer,
    Mcp,
    Account,
    Context,
    Rewind { files: bool, conversation: bool, dry_run: bool },
    StopTask,
}
