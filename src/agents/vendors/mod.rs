//! A folder for each agent that needs more than a row in the registry. No vendor knows another.

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod cursor;
pub mod gemini;
pub mod grok;
pub mod kimi;
pub mod opencode;
pub mod pi;
pub mod qwen;

#[cfg(test)]
mod acp_fuzz;
