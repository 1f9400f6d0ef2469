//! Counts the messages that `codex queue` has left on the thread. Codex runs one whenever the thread falls idle, and a
//! prompt of ours sent at that moment would join it. So each is announced as the agent's own turn before it begins.

use std::time::Duration;

use serde_json::{Value, json};

use super::connection::{Connection, Purpose, TimerKind};
use crate::agents::Outbox;
use crate::agents::shared::json::list;

const PAGE_SIZE: usize = 100;
/// Codex looks at its queue every 10 s at the latest.
const MAX_START_WAIT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct NativeQueue {
    length: usize,
}

impl NativeQueue {
    pub fn request_listing(thread: String, connection: &mut Connection, out: &mut Outbox) {
        let params = json!({"threadId": thread, "limit": PAGE_SIZE});
        connection.call("thread/queue/list", params, Purpose::ListQueue, out);
    }

    /// Codex takes a message off its queue before it announces the turn, so a listing can be trusted only before the
    /// thread is opened and while a turn runs.
    pub fn from_listing(result: &Value) -> Self {
        Self { length: list(&result["data"]).len() }
    }

    /// Has Codex begin the next message, and returns false if there is none. Call it only between turns.
    pub fn start_next(&self, connection: &mut Connection, out: &mut Outbox) -> bool {
        if self.length == 0 {
            return false;
        }
        // An interrupt pauses the queue until this is called. If the queue is not paused, Codex refuses the call.
        connection.call_thread("thread/queue/start", json!({}), Purpose::Ignored, out);
        connection.set_timer(TimerKind::Queue, MAX_START_WAIT, out);
        true
    }

    /// Codex has begun a turn. `is_next` is true if that is the turn which [`Self::start_next`] asked for.
    pub fn turn_started(&mut self, is_next: bool, connection: &mut Connection, out: &mut Outbox) {
        match self.length {
            0 => {}
            _ if is_next => self.length -= 1,
            // The queue was paused, or went on while we waited for subagents.
            _ => Self::request_listing(connection.thread().to_owned(), connection, out),
        }
    }
}
