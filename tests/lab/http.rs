//! A loopback HTTP server that prints its port and lives until its stdin closes.

use std::io::{self, Write};
use std::net::TcpListener;
use std::thread;

use anyhow::{Result, anyhow};
use serde_json::Value;
use tiny_http::{Request, Server};

/// Runs `handle` on a thread of its own for each request.
pub fn serve(handle: impl Fn(Request) -> Result<()> + Sync) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    // Accepted sockets inherit this. Without it a small write can wait 40 ms for an acknowledgement.
    rustix::net::sockopt::set_tcp_nodelay(&listener, true)?;
    println!("{}", listener.local_addr()?.port());
    let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0)
    });
    thread::scope(|scope| {
        for request in server.incoming_requests() {
            scope.spawn(|| match handle(request) {
                // An interrupted agent hangs up in mid-reply.
                Err(error) if !error.is::<io::Error>() => eprintln!("lab: {error:#}"),
                _ => {}
            });
        }
    });
    Ok(())
}

/// The request's body, or null if it is not JSON.
pub fn json_body(request: &mut Request) -> io::Result<Value> {
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body)?;
    Ok(serde_json::from_slice(&body).unwrap_or_default())
}

/// A null `body` is sent as an empty one.
pub fn respond(request: Request, status: u16, body: &Value) -> Result<()> {
    respond_with_headers(request, status, &Value::Null, body)
}

/// `headers` is an object of names and values.
pub fn respond_with_headers(request: Request, status: u16, headers: &Value, body: &Value) -> Result<()> {
    let mut response = Response::begin(request, status, &with_headers("application/json", headers))?;
    if !body.is_null() {
        response.write(&body.to_string())?;
    }
    response.end()
}

/// A content type for [`Response::begin`], with a line after it for each of `headers`.
pub fn with_headers(content_type: &str, headers: &Value) -> String {
    let mut lines = content_type.to_owned();
    for (name, value) in headers.as_object().into_iter().flatten() {
        lines += &format!("\r\n{name}: {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    lines
}

/// A chunked response whose writer chooses when to flush, which `tiny_http`'s own responses do not allow.
pub struct Response(Box<dyn Write + Send>);

impl Response {
    pub fn begin(request: Request, status: u16, content_type: &str) -> Result<Self> {
        let mut socket = request.into_writer();
        // Idle connections would each hold a thread of the server's pool, which can then leave a new one waiting.
        let framing = "Connection: close\r\nTransfer-Encoding: chunked";
        write!(socket, "HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\n{framing}\r\n\r\n")?;
        Ok(Self(socket))
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        Ok(write!(self.0, "{:x}\r\n{text}\r\n", text.len())?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }

    pub fn end(mut self) -> Result<()> {
        self.write("")?;
        self.flush()
    }
}
