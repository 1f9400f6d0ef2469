//! Reads `--mcp-config`: the files of Claude Code, Claude Desktop, Cursor and VS Code. They hold secrets, so a message
//! names servers, keys and variables, and never a value.

mod entry;
mod resolve;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jsonc_parser::{JsonObject, JsonValue, ParseOptions};

use self::entry::Entry;
pub use self::resolve::Recipient;
use self::resolve::Resolver;
use super::expansion::Expansion;
use super::user_file;
use crate::model::{Code, Failure, McpServer};

const MAX_SERVERS: usize = 1_000;
const SHAPE: &str =
    r#"Write it as: {"mcpServers": {"a": {"command": "PROGRAM", "args": []}, "b": {"url": "https://HOST/mcp"}}}"#;
/// JSON with comments and trailing commas, as editors take it. Anything looser is more likely a mistake.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The file as it is written, with its variables not yet filled in.
pub struct McpFile {
    path: PathBuf,
    /// In the order written, less those that the file switches off.
    entries: Vec<Entry>,
    /// The `default` of each of VS Code's `inputs` that has one, by its `id`.
    input_defaults: BTreeMap<String, String>,
    /// It has `servers` beside `mcpServers`, and only the latter is read.
    has_second_list: bool,
}

impl McpFile {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Self::parse(&user_file::read_settings(path, "the MCP file")?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self, Failure> {
        let refuse = |code, cause: String| {
            Failure::new(code, format!("in the MCP file {}, {cause}", path.display())).with_hint(SHAPE)
        };
        let root = jsonc_parser::parse_to_value(text, &JSONC).map_err(|error| {
            Failure::new(Code::InvalidInput, format!("the MCP file {} is not JSON: {error}", path.display()))
                .with_hint("Mend that line. Comments and trailing commas are fine")
        })?;
        let no_servers = || refuse(Code::InvalidInput, "there is no `mcpServers` or `servers` object".to_owned());
        let Some(JsonValue::Object(mut root)) = root else { return Err(no_servers()) };
        // VS Code's settings.json has it all under one key.
        if root.get("mcpServers").is_none() && root.get_object("mcp").is_some_and(|mcp| mcp.get("servers").is_some()) {
            root = root.take_object("mcp").ok_or_else(no_servers)?;
        }
        let input_defaults = input_defaults(&root);
        let has_second_list = root.get("mcpServers").is_some() && root.get("servers").is_some();
        let servers = root.take_object("mcpServers").or_else(|| root.take_object("servers"));
        let servers = servers.or_else(|| is_server_list(&root).then_some(root)).ok_or_else(no_servers)?;
        if servers.len() > MAX_SERVERS {
            return Err(refuse(Code::TooLarge, format!("there are more servers than the limit of {MAX_SERVERS}")));
        }
        let entries = servers.into_iter().filter_map(|(name, value)| Entry::parse(&name, value).transpose());
        let entries = entries.collect::<Result<_, _>>().map_err(|cause| refuse(Code::InvalidInput, cause))?;
        Ok(Self { path: path.to_owned(), entries, input_defaults, has_second_list })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The servers with their variables filled in. One that this agent cannot be given is left out, with a warning.
    pub fn servers(&self, recipient: &Recipient<'_>, expansion: &mut Expansion) -> Result<Vec<McpServer>, Failure> {
        if self.has_second_list {
            expansion
                .warn(format!("the MCP file {} has `mcpServers`, so its `servers` is ignored", self.path.display()));
        }
        let mut resolver = Resolver::new(&self.path, &self.entries, &self.input_defaults, recipient, expansion);
        self.entries.iter().filter_map(|entry| resolver.server(entry).transpose()).collect()
    }
}

/// The file of a Claude Code plugin may hold the servers and nothing around them.
fn is_server_list(root: &JsonObject<'_>) -> bool {
    let is_server = |server: &JsonObject<'_>| server.get("command").or(server.get("url")).is_some();
    !root.is_empty()
        && root.clone().into_iter().all(|(_, value)| matches!(value, JsonValue::Object(server) if is_server(&server)))
}

fn input_defaults(root: &JsonObject<'_>) -> BTreeMap<String, String> {
    let default = |input: &JsonValue<'_>| match input {
        JsonValue::Object(input) => {
            Some((input.get_string("id")?.to_string(), input.get_string("default")?.to_string()))
        }
        _ => None,
    };
    root.get_array("inputs").into_iter().flat_map(|inputs| inputs.iter()).filter_map(default).collect()
}
