//! `lab mcp`: an MCP server, on stdio or HTTP, whose tool `ping` answers `pong` and then `$LAB_MCP_WORD`, if set.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::http::{self, Response};
use crate::log::Log;

#[derive(clap::Args)]
pub struct Options {
    /// Serve HTTP on loopback instead of stdio, and print the port. The older SSE transport is at /sse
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
    let streams = Mutex::new(Vec::new());
    http::serve(|mut request| {
        let message = http::json_body(&mut request)?;
        let given = request.headers().iter().find(|header| header.field.equiv("authorization"));
        if expected.is_some() && given.map(|header| header.value.as_str()) != expected.as_deref() {
            return http::respond(request, 403, &json!({"error": "wrong token"}));
        }
        if request.url() == "/sse" && message.is_null() {
            let mut streams = streams.lock().unwrap();
            let mut stream = Response::begin(request, 200, "text/event-stream")?;
            send_event(&mut stream, "endpoint", &format!("/messages/{}", streams.len()))?;
            streams.push(stream);
            return Ok(());
        }
        if let Some(number) = request.url().strip_prefix("/messages/") {
            if let Some(reply) = answer(&message, &log) {
                let mut streams = streams.lock().unwrap();
                let stream = streams.get_mut(number.parse::<usize>()?).context("no such stream")?;
                send_event(stream, "message", &reply.to_string())?;
            }
            return http::respond(request, 202, &Value::Null);
        }
        if message.is_null() || request.url() == "/sse" {
            return http::respond(request, 405, &Value::Null);
        }
        match answer(&message, &log) {
            Some(reply) => http::respond(request, 200, &reply),
            None => http::respond(request, 202, &Value::Null),
        }
    })
}

fn send_event(stream: &mut Response, name: &str, data: &str) -> Result<()> {
    stream.write(&format!("event: {name}\ndata: {data}\n\n"))?;
    stream.flush()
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
