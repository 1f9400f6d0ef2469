//! The readers of what users write: text files, `config.toml` and the flags that share its keys, and the env, MCP and
//! schema files. Each refuses bad input by name. None knows of a running session or of how results are printed.

mod config_file;
pub mod env_file;
mod expansion;
pub mod mcp_file;
mod resolve;
pub mod schema_check;
pub mod schema_file;
mod settings;
#[cfg(test)]
mod tests;
pub mod user_file;
mod values;

pub use config_file::{Config, TerminalFormat};
pub use expansion::{Expansion, Findings};
pub use resolve::directory;
pub use settings::{SettingFlags, check_files};
pub use values::{Tries, Words, one_of, shell_syntax};
