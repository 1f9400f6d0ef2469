//! What Kimi says in the voice of the model, though it is its own: news of compaction, and answers to its commands.

use crate::model::{Inspection, McpState, McpStatus};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CompactionNews {
    Running,
    Completed,
    Failed,
}

/// How each such chunk begins.
const COMPACTION_NEWS: [(&str, CompactionNews); 8] = [
    ("Context compaction started \u{2014}", CompactionNews::Running),
    ("A context compaction is already running.", CompactionNews::Running),
    ("Compacting conversation context\u{2026}", CompactionNews::Running),
    ("Compacting conversation context with instruction:", CompactionNews::Running),
    ("Compaction completed.\n- Messages compacted:", CompactionNews::Completed),
    ("Compaction cancelled.", CompactionNews::Failed),
    ("Compaction is blocked by the current turn", CompactionNews::Failed),
    ("/compact failed:", CompactionNews::Failed),
];

pub fn compaction_news(chunk: &str) -> Option<CompactionNews> {
    COMPACTION_NEWS.iter().find(|(start, _)| chunk.starts_with(start)).map(|(_, news)| *news)
}

/// The answer to `/mcp` or `/usage`, if that is what `chunk` is.
pub fn inspection(chunk: &str) -> Option<Inspection> {
    if chunk.starts_with("MCP servers (") || chunk.starts_with("No MCP servers configured") {
        return Some(Inspection::Mcp(chunk.lines().filter_map(server).collect()));
    }
    let (figures, _) = chunk.strip_prefix("Context: ")?.split_once(" tokens")?;
    let mut figures = figures.split(" / ").map(|figure| figure.parse().ok());
    Some(Inspection::Context { used_tokens: Some(figures.next()??), max_tokens: figures.next().flatten() })
}

/// Reads `- NAME (stdio): failed, 0 tools — ERROR`. It does not name the tools.
fn server(line: &str) -> Option<McpStatus> {
    let (named, rest) = line.strip_prefix("- ")?.split_once("): ")?;
    let status = match rest.split(',').next()? {
        "connected" => McpState::Connected,
        "pending" | "connecting" => McpState::Pending,
        "disabled" => McpState::Disabled,
        _ => McpState::Failed,
    };
    let error = rest.split_once(" \u{2014} ").map(|(_, error)| error.to_owned());
    Some(McpStatus { name: named.rsplit_once(" (")?.0.to_owned(), status: Some(status), tools: Vec::new(), error })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_server_is_read_as_kimi_lists_it(name in "[a (é,-]{1,8}", error in prop::option::of("[a):,é \u{2014}]{0,8}")) {
            let end = error.as_ref().map(|error| format!(" \u{2014} {error}")).unwrap_or_default();
            let listing = format!("MCP servers (1):\n- {name} (stdio): failed, 0 tools{end}");
            let server = McpStatus { name, status: Some(McpState::Failed), tools: Vec::new(), error };
            prop_assert_eq!(inspection(&listing), Some(Inspection::Mcp(vec![server])));
        }

        #[test]
        fn the_context_is_read_as_kimi_gives_it(used: u64, most: u64, rest in "\\PC{0,8}") {
            let context = Inspection::Context { used_tokens: Some(used), max_tokens: Some(most) };
            prop_assert_eq!(inspection(&format!("Context: {used} / {most} tokens{rest}")), Some(context));
        }
    }
}
