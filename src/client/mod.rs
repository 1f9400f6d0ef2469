//! The caller's side: reach a session's sidecar or read it from disk, make one call, and reattach if need be.
//! It knows nothing of flags or agents.

mod connection;
mod deadline;
mod delivery;
mod events;
mod exchange;
pub mod interrupt;
pub mod many;
mod removal;
mod revival;
mod stored;
mod switchboard;
mod upgrade;

use std::time::{Duration, SystemTime};

use serde_json::Value;

pub use deadline::{Deadline, sooner};
pub use events::{Changes, Events};
pub use removal::{Removal, is_listening};
pub use stored::Stored;

use self::exchange::Exchange;
use self::switchboard::Switchboard;
use crate::model::{Call, CancelTarget, Code, Creation, Entry, Failure, Key, Op, Record, Report, Span};
use crate::store::SessionDir;

/// The 25 s that a cancel may take, and time to hear of it.
pub const CANCEL_BUDGET: Span = Span::seconds(30);
/// How long a sidecar that has said its last word gets to exit. One that stays for a `--notify` command gets less.
const PARTING: Duration = Duration::from_secs(5);

/// Shows a call's progress.
pub trait Watcher {
    /// Takes the events that have come, which may be none. An error ends the call.
    fn show(&mut self, events: Vec<Value>) -> Result<(), Failure>;

    /// How soon `show` is wanted again even if nothing happens.
    fn patience(&self) -> Option<Duration> {
        None
    }
}

impl Watcher for () {
    fn show(&mut self, _: Vec<Value>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Makes calls to one session, and never to a later one of the same name.
pub struct Client {
    dir: SessionDir,
    session_id: Option<String>,
    /// The latest call that a sidecar was sent a prompt by.
    prompt_call: Option<String>,
}

/// A throwaway session lasts as long as this.
pub struct Lease {
    _connection: Exchange,
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn new_call(op: Op, key: Option<Key>) -> Call {
    Call { id: new_id(), key, timeout: Span::NEVER, stream: false, op }
}

impl Client {
    pub fn new(dir: SessionDir) -> Self {
        Self { dir, session_id: None, prompt_call: None }
    }

    pub fn dir(&self) -> &SessionDir {
        &self.dir
    }

    /// False if the session exists already.
    pub fn create(&self, creation: Creation) -> Result<bool, Failure> {
        let entry = Entry::Created(Box::new(creation));
        self.dir.create(&Record { seq: 1, at: SystemTime::now().into(), turn: None, entry })
    }

    /// A call with no key and no progress to show.
    pub fn ask(&mut self, op: Op, deadline: Deadline) -> Report {
        self.call(new_call(op, None), deadline, &mut ())
    }

    pub fn call(&mut self, call: Call, deadline: Deadline, watcher: &mut dyn Watcher) -> Report {
        let (mut exchange, mut reply) = self.complete(call, deadline, watcher);
        if exchange.met_older_sidecar && self.retire_idle_sidecar(deadline) {
            (exchange, reply) = self.complete(exchange.call, deadline, watcher);
        }
        let is_repeat = reply.fields.get("replayed") == Some(&Value::Bool(true));
        if is_repeat && self.lacks_safeguards_of(&exchange.call) {
            let warning = "a repeat changes no setting, and this call's --deny or --untrusted is not in force";
            reply.warnings.push(warning.to_owned());
        }
        let was_done = reply.error.is_none() && !is_repeat;
        if let Some(sidecar) = exchange.leaving.as_ref().filter(|_| was_done) {
            let notifies = reply.fields.get("settings").is_some_and(|settings| settings["notify"].is_array());
            let _ = sidecar.wait(Some(if notifies { PARTING / 10 } else { PARTING }));
        }
        reply
    }

    fn lacks_safeguards_of(&self, call: &Call) -> bool {
        let Some(change) = call.op.change().filter(|change| !change.needs().is_empty()) else { return false };
        Stored::read(&self.dir).is_ok_and(|stored| {
            let settings = &stored.state.settings;
            change.deny.iter().flatten().any(|rule| !settings.deny.contains(rule))
                || change.untrusted == Some(true) && !settings.is_untrusted()
        })
    }

    pub fn lease(&mut self, deadline: Deadline) -> Result<Lease, Failure> {
        let (exchange, reply) = self.complete(new_call(Op::Lease, None), deadline, &mut ());
        reply.error.map_or(Ok(Lease { _connection: exchange }), Err)
    }

    pub fn has_sent_prompt(&self) -> bool {
        self.prompt_call.is_some()
    }

    /// Cancels the turn that this client sent, and returns it. `None` if it is not known to have sent one.
    pub fn cancel_own_turn(&mut self) -> Option<Report> {
        let target = CancelTarget::SentBy(self.prompt_call.clone()?);
        let reply = self.ask(Op::Cancel { target, grace: None }, Deadline::after(CANCEL_BUDGET));
        reply.fields.contains_key("status").then_some(reply)
    }

    fn complete(&mut self, call: Call, deadline: Deadline, watcher: &mut dyn Watcher) -> (Exchange, Report) {
        let mut board = Switchboard::new([Exchange::new(self.dir.clone(), self.session_id.clone(), call, deadline)]);
        let mut ended = Ok(());
        while ended.is_ok() && !board.is_done() {
            ended = board.turn(watcher.patience()).and_then(|events| watcher.show(events));
        }
        let (mut exchange, reply) = board.0.swap_remove(0);
        let reply = reply.unwrap_or_else(|| {
            exchange.give_up(ended.err().unwrap_or_else(|| Failure::new(Code::Internal, "the call has no reply")))
        });
        self.session_id.clone_from(&exchange.session_id);
        if matches!(exchange.call.op, Op::Prompt { .. }) && exchange.was_sent() {
            self.prompt_call = Some(exchange.call.id.clone());
        }
        (exchange, named(reply, &self.dir))
    }
}

/// Every report says first which session it is about.
fn named(mut report: Report, dir: &SessionDir) -> Report {
    if !report.fields.contains_key("session") {
        report.fields.shift_insert(0, "session".to_owned(), dir.name().as_str().into());
    }
    report
}
