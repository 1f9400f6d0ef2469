//! `lab mcp`: an MCP server, on stdio or HTTP, whose tool `ping` answers `pong` and then `$LAB_MCP_WORD`, if set.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::http;
use crate::log::Log;

#[derive(clap::Args)]
pub struct Options {
    /// Serve HTTP on loopback instead of stdio, and print the port
    #[arg(long)]
    http: bool,
    /// Refuse HTTP requests that lack `Authorization: Bearer TOKEN`
    #[arg(long, requires = "http")]
    token: Option<String>,
    /// Gains `{"pid", "method"}` for each message
    #[arg(long)]
    log: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let log = Log::open(options.log.as_deref())?;
    if !options.http {
        for line in std::io::stdin().lines() {
            if let Some(reply) = answer(&serde_json::from_str(&line?)?, &log) {
                println!("{reply}");
            }
        }
        return Ok(());
    }
    let expected = options.token.map(|token| format!("Bearer {token}"));
    http::serve(|mut request| {
        let message = http::json_body(&mut request)?;
        let given = request.headers().iter().find(|header| header.field.equiv("authorization"));
        if expected.is_some() && given.map(|header| header.value.as_str()) != expected.as_deref() {
            return http::respond(request, 403, &json!({"error": "wrong token"}));
        }
        if message.is_null() {
            return http::respond(request, 405, &Value::Null);
        }
        match answer(&message, &log) {
            Some(reply) => http::respond(request, 200, &reply),
            None => http::respond(request, 202, &Value::Null),
        }
    })
}

fn answer(message: &Value, log: &Log) -> Option<Value> {
    log.append(|| json!({"pid": std::process::id(), "method": message["method"]}));
    let id = message.get("id")?;
    let result = match message["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": message["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "lab", "version": "1.0.0"},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": [
            {"name": "ping", "description": "Answers pong", "inputSchema": {"type": "object", "properties": {}}},
        ]}),
        "tools/call" => {
            let text = format!("pong {}", std::env::var("LAB_MCP_WORD").unwrap_or_default());
            json!({"content": [{"type": "text", "text": text.trim_end()}]})
        }
        _ => {
            return Some(json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}}));
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}
