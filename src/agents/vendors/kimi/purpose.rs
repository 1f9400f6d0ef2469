//! What the dialect's own requests are sent for.

use crate::agents::acp::AcpClient;
use crate::model::ControlId;

pub type KimiClient = AcpClient<KimiPurpose>;

#[derive(PartialEq)]
pub enum KimiPurpose {
    Inspect(ControlId),
    /// `/mcp`, to learn whether our servers have started.
    CheckServers,
    /// `session/close`, as the only way to stop what `session/cancel` does not reach.
    ForceStop,
}
