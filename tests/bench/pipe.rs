//! The floor for a turn: an agent on a pipe that we hold, with the fewest flags and frames that it accepts.
//! While the clock runs its output is only searched for the last frame; it is parsed afterwards.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{World, lab};

#[derive(Clone, Copy)]
pub enum Protocol {
    /// With the words that start the agent. Without any, it is the scripted one.
    Acp(&'static [&'static str]),
    Claude,
    Codex,
}

pub struct Held {
    protocol: Protocol,
    child: Child,
    conversation: String,
    /// Kept from turn to turn, so that a flood pays for no fresh pages.
    heard: Vec<u8>,
    /// From before the agent's start until it could take a prompt.
    pub start_time: Duration,
}

impl Held {
    pub fn start(world: &World, protocol: Protocol) -> Self {
        let mut command = protocol.command(world);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let (heard, start) = (vec![0; 1 << 20], Instant::now());
        let child = command.spawn().unwrap();
        let mut held = Self { protocol, child, conversation: String::new(), heard, start_time: Duration::ZERO };
        let (time, id) = held.open(world);
        assert!(!id.is_empty(), "the agent opened no conversation");
        (held.start_time, held.conversation) = (time - start, id);
        held
    }

    /// Returns when it was open, and the conversation's id.
    fn open(&mut self, world: &World) -> (Instant, String) {
        let (length, id) = match self.protocol {
            Protocol::Acp(_) => {
                self.exchange(&request(1, "initialize", json!({"protocolVersion": 1})), r#""id":1,"result""#);
                let new = request(2, "session/new", json!({"cwd": world.cwd(), "mcpServers": []}));
                (self.exchange(&new, r#""id":2,"result""#), "/result/sessionId")
            }
            Protocol::Claude => {
                let hello = json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
                (self.exchange(&hello, "control_response"), "/response/request_id")
            }
            Protocol::Codex => {
                let client = json!({"clientInfo": {"name": "bench", "version": "1"}});
                self.exchange(&request(1, "initialize", client), r#""id":1,"result""#);
                (self.exchange(&request(2, "thread/start", json!({})), r#""id":2,"result""#), "/result/thread/id")
            }
        };
        (Instant::now(), self.text(length, id))
    }

    /// The time of a turn that is answered with `answer`.
    pub fn turn(&mut self, prompt: &str, answer: &str) -> Duration {
        let (id, input) = (&self.conversation, json!([{"type": "text", "text": prompt}]));
        let (frame, last, text) = match self.protocol {
            Protocol::Acp(_) => {
                let prompt = request(3, "session/prompt", json!({"sessionId": id, "prompt": input}));
                (prompt, r#""stopReason":"end_turn""#, "/params/update/content/text")
            }
            Protocol::Claude => (
                json!({"type": "user", "message": {"role": "user", "content": input}}),
                r#""type":"result""#,
                "/result",
            ),
            Protocol::Codex => {
                (request(3, "turn/start", json!({"threadId": id, "input": input})), "turn/completed", "/params/delta")
            }
        };
        let (line, start) = (format!("{frame}\n"), Instant::now());
        let (length, time) = (self.send_until(&line, last), start.elapsed());
        assert!(self.text(length, text) == answer, "a wrong answer to {prompt}");
        time
    }

    fn exchange(&mut self, frame: &Value, last: &str) -> usize {
        self.send_until(&format!("{frame}\n"), last)
    }

    /// Reads to the end of a line that holds `last`, and returns how many bytes came.
    fn send_until(&mut self, line: &str, last: &str) -> usize {
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        let (mut searched, mut length) = (0, 0);
        loop {
            if length == self.heard.len() {
                self.heard.resize(2 * length, 0);
            }
            let read = self.child.stdout.as_mut().unwrap().read(&mut self.heard[length..]).unwrap();
            assert!(read > 0, "the agent has ended: {}", String::from_utf8_lossy(&self.heard[..length]));
            length += read;
            if self.heard[length - 1] == b'\n' {
                if holds(&self.heard[searched..length], last) {
                    return length;
                }
                searched = length;
            }
        }
    }

    /// The strings at `pointer` in the frames that came, joined. A run of equal lines is parsed once.
    fn text(&self, length: usize, pointer: &str) -> String {
        let lines: Vec<_> = str::from_utf8(&self.heard[..length]).unwrap().lines().collect();
        let text_of = |run: &[&str]| {
            let frame: Value = serde_json::from_str(run[0]).unwrap();
            Some(frame.pointer(pointer)?.as_str()?.repeat(run.len()))
        };
        lines.chunk_by(|a, b| a == b).filter_map(text_of).collect()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // `wait` closes its stdin first, which ends it.
        let _ = self.child.wait();
    }
}

impl Protocol {
    fn command(self, world: &World) -> Command {
        let (program, args): (_, &[_]) = match self {
            Self::Acp([]) => (lab().as_os_str(), &["acp"]),
            Self::Acp([program, args @ ..]) => (program.as_ref(), args),
            Self::Claude => {
                ("claude".as_ref(), &["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"])
            }
            Self::Codex => ("codex".as_ref(), &["app-server"]),
        };
        let mut command = world.program(program);
        command.args(args);
        command
    }
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

/// By the C library, which is fast however this harness was built.
#[allow(unsafe_code)]
fn holds(bytes: &[u8], text: &str) -> bool {
    // SAFETY: each pointer is given with the length of its slice.
    !unsafe { libc::memmem(bytes.as_ptr().cast(), bytes.len(), text.as_ptr().cast(), text.len()) }.is_null()
}
