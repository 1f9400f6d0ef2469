//! Messages that `codex queue` has left on the thread. Codex runs one whenever the thread falls idle, and a prompt of
//! ours sent at that moment would join it. So each is announced as the agent's own turn before Codex begins it.

use std::time::Duration;

use serde_json::{Value, json};

use super::turn::Turn;
use super::{Alarm, AppServer, Purpose};
use crate::agents::Outbox;
use crate::agents::json::list;
use crate::model::AgentEvent;

const PAGE_SIZE: usize = 100;
/// Codex looks at its queue every 10 s at the latest.
const MAX_START_WAIT: Duration = Duration::from_secs(15);

impl AppServer {
    pub(super) fn list_queue(&mut self, thread: &str, out: &mut Outbox) {
        self.rpc.request("thread/queue/list", json!({"threadId": thread, "limit": PAGE_SIZE}), Purpose::ListQueue, out);
    }

    /// Codex takes a message off its queue before it announces the turn, so the count can be trusted only before the
    /// thread is opened and while a turn runs.
    pub(super) fn queue_listed(&mut self, result: &Value) {
        self.queued = list(&result["data"]).len();
    }

    /// Between turns.
    pub(super) fn begin_queued(&mut self, out: &mut Outbox) {
        if self.queued > 0 {
            self.turn = Some(Turn::queued());
            out.emit(AgentEvent::TurnBegan);
            // An interrupt pauses the queue until this is called. If the queue is not paused, Codex refuses the call.
            self.call("thread/queue/start", json!({}), Purpose::Nothing, out);
            self.set_alarm(Alarm::Queue, MAX_START_WAIT, out);
        }
    }
}
