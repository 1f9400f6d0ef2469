//! Reads `--mcp-config`, the usual `mcpServers` file. It holds secrets, so an error names keys and never values.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use super::user_file;
use crate::model::{Code, Failure, McpServer, McpTransport};

const SHAPE: &str =
    r#"Write it as: {"mcpServers": {"a": {"command": "PROGRAM", "args": []}, "b": {"url": "https://HOST/mcp"}}}"#;

/// The servers in the order written, less those marked `"disabled": true`.
pub fn read(path: &Path) -> Result<Vec<McpServer>, Failure> {
    parse(&user_file::read_json(path, "the MCP file")?).map_err(|cause| {
        Failure::new(Code::InvalidInput, format!("in the MCP file {}, {cause}", path.display())).with_hint(SHAPE)
    })
}

fn parse(file: &Value) -> Result<Vec<McpServer>, String> {
    let entries = file.get("mcpServers").and_then(Value::as_object).ok_or("there is no `mcpServers` object")?;
    let enabled = entries.iter().filter(|(_, entry)| entry.get("disabled") != Some(&Value::Bool(true)));
    let server = |(name, entry): (&String, &Value)| {
        let transport = transport(name, entry).map_err(|cause| format!("the server {name:?} {cause}"))?;
        Ok(McpServer { name: name.clone(), transport })
    };
    enabled.map(server).collect()
}

fn transport(name: &str, entry: &Value) -> Result<McpTransport, String> {
    if name.is_empty() || name.contains(char::is_control) {
        return Err("needs a plain name".to_owned());
    }
    let entry = entry.as_object().ok_or("is not an object")?;
    let is_http = match entry.get("type").map(Value::as_str) {
        None => entry.contains_key("url"),
        Some(Some("stdio")) => false,
        Some(Some("http" | "streamable-http" | "streamableHttp")) => true,
        Some(_) => return Err("has a `type` that cannot be passed on; it must be stdio or http".to_owned()),
    };
    let own: &[&str] = if is_http { &["url", "headers"] } else { &["command", "args", "env"] };
    let is_known = |key: &str| own.contains(&key) || ["type", "disabled", "description"].contains(&key);
    // Editors write keys such as `"autoApprove": []`, which ask for nothing.
    if let Some((key, _)) = entry.iter().find(|(key, value)| !is_known(key) && !is_empty(value)) {
        return Err(format!("has the key {key:?}, which cannot be passed on; it may have: {}", own.join(", ")));
    }
    if !is_http {
        let (command, args, env) = (text(entry, "command")?, arguments(entry)?, table(entry, "env")?);
        return Ok(McpTransport::Stdio { command, args, env });
    }
    let url = text(entry, "url")?;
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err("has a `url` that does not start with http:// or https://".to_owned());
    }
    Ok(McpTransport::Http { url, headers: table(entry, "headers")? })
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}

fn text(entry: &Map<String, Value>, key: &str) -> Result<String, String> {
    let text = entry.get(key).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
    text.map(str::to_owned).ok_or_else(|| format!("needs `{key}`, as a string"))
}

fn arguments(entry: &Map<String, Value>) -> Result<Vec<String>, String> {
    let Some(value) = entry.get("args").filter(|value| !value.is_null()) else { return Ok(Vec::new()) };
    let arguments = value.as_array().and_then(|items| items.iter().map(scalar).collect());
    arguments.ok_or_else(|| "has `args` that are not a list of strings".to_owned())
}

fn table(entry: &Map<String, Value>, key: &str) -> Result<BTreeMap<String, String>, String> {
    let Some(value) = entry.get(key).filter(|value| !value.is_null()) else { return Ok(BTreeMap::new()) };
    let pair = |(name, value): (&String, &Value)| Some((name.clone(), scalar(value)?));
    let table = value.as_object().and_then(|pairs| pairs.iter().map(pair).collect());
    table.ok_or_else(|| format!("has `{key}` that is not an object of strings"))
}

/// People write `"PORT": 8080`, which can mean only one thing. A fraction might not print as it was written.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn stdio_and_http_servers_are_read() {
        let servers = parse(&json!({"mcpServers": {
            "a": {"command": "x", "args": ["-p", 80], "env": {"K": "v"}, "autoApprove": []},
            "off": {"command": "x", "disabled": true},
            "b": {"type": "http", "url": "https://example.test/mcp", "headers": {"K": "v"}},
        }}));
        let table = BTreeMap::from([("K".to_owned(), "v".to_owned())]);
        let expected = [
            (
                "a",
                McpTransport::Stdio { command: "x".into(), args: vec!["-p".into(), "80".into()], env: table.clone() },
            ),
            ("b", McpTransport::Http { url: "https://example.test/mcp".into(), headers: table }),
        ];
        assert!(servers.unwrap() == expected.map(|(name, transport)| McpServer { name: name.into(), transport }));
    }

    #[test]
    fn what_cannot_be_passed_on_is_refused_without_its_secret() {
        for (entry, cause) in [
            (json!({"type": "sse", "url": "https://hunter2"}), "`type`"),
            (json!({"url": "hunter2"}), "`url`"),
            (json!({"command": "x", "cwd": "hunter2"}), "\"cwd\""),
            (json!({"command": "x", "url": "https://hunter2"}), "\"command\""),
            (json!({"command": "x", "env": ["hunter2"]}), "`env`"),
            (json!({"command": "x", "args": "hunter2"}), "`args`"),
            (json!({"args": ["hunter2"]}), "`command`"),
            (json!("hunter2"), "not an object"),
        ] {
            let message = parse(&json!({"mcpServers": {"a": entry}})).err().unwrap();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }
}
