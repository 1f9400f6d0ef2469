//! What an agent can do.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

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
        // A new word goes here, after all that 0.1.0 has. See `StoredCapabilities`.
        InspectQuota = "inspect_quota",
    }
}

pub type Capabilities = BTreeSet<Capability>;

/// Capabilities as the journal holds them. Release 0.1.0 takes an unknown word in `capabilities` for damage, so the
/// words that it lacks are in a field that it ignores. A word there that this release lacks is skipped.
#[derive(Serialize, Deserialize)]
pub struct StoredCapabilities {
    capabilities: Capabilities,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    more_capabilities: Vec<String>,
}

impl StoredCapabilities {
    const LAST_OF_FIRST_RELEASE: Capability = Capability::InspectContext;

    pub fn write<S: serde::Serializer>(all: &Capabilities, serializer: S) -> Result<S::Ok, S::Error> {
        let (capabilities, more): (Capabilities, _) = all.iter().partition(|one| **one <= Self::LAST_OF_FIRST_RELEASE);
        Self { capabilities, more_capabilities: more.iter().map(Capability::to_string).collect() }.serialize(serializer)
    }

    pub fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Capabilities, D::Error> {
        let Self { mut capabilities, more_capabilities } = Self::deserialize(deserializer)?;
        capabilities.extend(more_capabilities.iter().filter_map(|word| word.parse::<Capability>().ok()));
        Ok(capabilities)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Readiness;

    #[test]
    fn newer_words_are_stored_apart_and_unknown_ones_are_skipped() {
        let stored = |more: &[&str]| {
            json!({
                "native_id": "a", "capabilities": ["inspect_context"], "more_capabilities": more, "version": null,
                "resume_command": null,
            })
        };
        let read: Readiness = serde_json::from_value(stored(&["inspect_quota", "levitate"])).unwrap();
        assert_eq!(read.capabilities, [Capability::InspectContext, Capability::InspectQuota].into());
        assert_eq!(json!(read), stored(&["inspect_quota"]));
    }

    #[test]
    fn no_word_has_been_put_among_those_of_the_first_release() {
        assert_eq!(StoredCapabilities::LAST_OF_FIRST_RELEASE as usize + 1, 23);
    }
}
