//! A folder for each agent that needs more than a row in the registry. No vendor knows another.

pub mod claude;
pub mod codex;
pub mod cursor;
pub mod grok;
pub mod kimi;

#[cfg(test)]
mod acp_fuzz;
