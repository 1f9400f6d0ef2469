//! What an agent can do.

use std::collections::BTreeSet;

use super::words;

words! {
    /// Something that an agent can do. The session refuses as `unsupported` whatever is not listed, so a driver
    /// lists exactly what works.
    Capability {
        Resume = "resume",
        /// A native copy of the conversation. Without it, `--fork` goes by handoff.
        Fork = "fork",
        Headless = "headless",
        Steer = "steer",
        Compact = "compact",
        RewindFiles = "rewind_files",
        RewindConversation = "rewind_conversation",
        Images = "images",
        Questions = "questions",
        Plan = "plan",
        Sandbox = "sandbox",
        Model = "model",
        Effort = "effort",
        Instructions = "instructions",
        /// `--mcp-config`, and `mcp enable`, `disable` and `reconnect`.
        Mcp = "mcp",
        /// Background tasks are listed and can be stopped.
        Tasks = "tasks",
        Usage = "usage",
        InspectModels = "inspect_models",
        InspectCommands = "inspect_commands",
        InspectAgents = "inspect_agents",
        InspectMcp = "inspect_mcp",
        InspectAccount = "inspect_account",
        InspectContext = "inspect_context",
    }
}

pub type Capabilities = BTreeSet<Capability>;
