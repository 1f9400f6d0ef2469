//! A sidecar in memory. It checks the rules that hold at every moment, whoever drives it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::*;
use crate::session::ports::Decision;
use crate::session::state::history;
use crate::session::*;

pub const CLIENT_PID: u32 = 77;

#[derive(Default)]
pub struct Disk {
    pub records: Vec<Record>,
    /// The records past this many may be lost in a crash.
    pub synced: usize,
    labels: HashMap<Label, usize>,
    pub is_held: bool,
    pub is_outdated: bool,
    /// A process that has detached itself from an agent, and still runs.
    pub daemon: Option<ProcessIdentity>,
}

pub struct Machine {
    pub disk: Disk,
    pub session: Option<Session>,
    pub tick: Duration,
    pub effects: VecDeque<Effect>,
    pub replies: BTreeMap<CallerId, Report>,
    /// It outlives a crash, until the next sidecar's recovery.
    pub process: Option<Process>,
    pub notifies: usize,
    /// It outlives a crash too. The flag says that it has been told to stop.
    pub job: Option<(Job, bool)>,
    /// The turns whose prompts reached an agent, with what it was sent.
    pub received: Vec<(TurnNumber, String)>,
    /// The conversation that got each of those, unless it is a headless turn's new one.
    pub receivers: Vec<Option<NativeId>>,
    /// How far the wall clock is ahead of the ticks, as after a suspend.
    pub suspended: Duration,
    /// The turns that are recorded as dispatched, and whose effects are still to come.
    dispatched: VecDeque<TurnNumber>,
    /// Whether calls come from the agent's own processes.
    pub from_agent: bool,
    /// The processes that outlive each sweep.
    pub survivors: Vec<u32>,
    /// If set, it gains a line for each record and each effect.
    pub trace: Option<String>,
    /// Whether there was a holder when the sidecar was asked to watch for a change.
    pub watched: Option<bool>,
    last_caller: CallerId,
}

pub struct Process {
    pub startup: Startup,
    pub told: VecDeque<AgentCommand>,
    pub is_swept: bool,
}

impl Disk {
    fn push(&mut self, record: Record) {
        self.labels.extend(record.labels().into_iter().map(|label| (label, self.records.len())));
        self.records.push(record);
    }

    pub fn state(&self) -> State {
        let mut state = State::begin(&self.records[0]).unwrap();
        self.records[1..].iter().for_each(|record| state.apply(record));
        state
    }

    fn end_daemon_unless_spared(&mut self) {
        self.daemon = self.daemon.take().filter(|daemon| self.state().spared_roots().any(|root| root == daemon));
    }

    pub fn is_synced(&self, label: &Label) -> bool {
        self.labels.get(label).is_some_and(|&at| at < self.synced)
    }
}

impl History for Disk {
    fn find(&self, label: &Label) -> Result<Option<Record>, Failure> {
        Ok(self.labels.get(label).map(|&at| self.records[at].clone()))
    }
}

impl Files for Disk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.to_owned())
    }

    fn is_file(&self, _: &Path) -> bool {
        false
    }

    fn is_directory(&self, _: &Path) -> bool {
        false
    }

    fn home(&self) -> Option<PathBuf> {
        None
    }
}

impl Processes for Disk {
    fn detached_from_agent(&self) -> Vec<ProcessIdentity> {
        self.daemon.iter().cloned().collect()
    }

    fn detached(&self, _: &State) -> Vec<Detached> {
        self.daemon.iter().map(|daemon| Detached { process: daemon.clone(), command: "daemon".into() }).collect()
    }

    fn is_in_reach(&self, _: &ProcessIdentity) -> bool {
        true
    }

    fn has_gone(&self, _: &State, remnant: &Remnant) -> bool {
        !self.daemon.as_ref().is_some_and(|daemon| remnant.roots.contains(daemon))
    }
}

impl World for Disk {
    fn claim(&self, _: &Program, _: &NativeId) -> Result<(), Failure> {
        if self.is_held { Err(Failure::new(Code::SessionHeld, "held")) } else { Ok(()) }
    }

    fn holder(&self, _: &Program, _: &NativeId) -> Result<Option<u32>, Failure> {
        Ok(self.is_held.then_some(CLIENT_PID))
    }

    fn check_if_held(&self, _: &Program, _: IfHeld) -> Result<(), Failure> {
        Ok(())
    }

    fn agent_is_outdated(&self) -> Result<bool, Failure> {
        Ok(self.is_outdated)
    }

    fn stderr_tail(&self) -> String {
        "Trust this folder?".into()
    }

    fn check_fitness(&self, _: &Settings, _: &TurnSettings) -> Result<(), Failure> {
        Ok(())
    }

    fn mcp_servers(&self, _: &Program) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }
}

impl Machine {
    pub fn new() -> Self {
        let creation = Creation {
            id: "id".into(),
            name: "s".parse().unwrap(),
            cwd: "/app".into(),
            settings: Settings::new("a".parse().unwrap()),
            pinned_env: BTreeMap::new(),
            source: Source::New,
            throwaway: false,
            worktree: None,
        };
        let mut disk = Disk { synced: 1, ..Disk::default() };
        disk.push(Record { seq: 1, at: Timestamp(0), turn: None, entry: Entry::Created(Box::new(creation)) });
        Self {
            disk,
            session: None,
            tick: Duration::ZERO,
            effects: VecDeque::new(),
            replies: BTreeMap::new(),
            process: None,
            notifies: 0,
            job: None,
            received: Vec::new(),
            receivers: Vec::new(),
            suspended: Duration::ZERO,
            dispatched: VecDeque::new(),
            from_agent: false,
            survivors: Vec::new(),
            trace: None,
            watched: None,
            last_caller: 0,
        }
    }

    /// Changes how the session was created, before anything has happened in it.
    pub fn created_with(mut self, change: &Change, has_worktree: bool) -> Self {
        let Entry::Created(creation) = &mut self.disk.records[0].entry else { unreachable!() };
        creation.settings = creation.settings.changed(change);
        let worktree = serde_json::json!({
            "origin": "/repo", "repository": "/repo/.git", "root": "/app", "subdirectory": "", "branch": "sidecall/s",
            "start": "HEAD", "base": "0", "filters": {},
        });
        creation.worktree = has_worktree.then(|| serde_json::from_value(worktree).unwrap());
        self
    }

    pub fn now(&self) -> Now {
        Now { wall: Timestamp(0).after(self.tick + self.suspended), tick: self.tick }
    }

    pub fn feed(&mut self, input: Input) {
        let now = self.now();
        let Some(session) = &mut self.session else { return };
        let Decision { records, effects } = session.decide(input, now, &self.disk);
        let state = session.state();
        assert_eq!(session.active_turn(), state.running_turn().filter(|_| state.between_attempts().is_none()));
        let starts_agent =
            |effect: &Effect| matches!(effect, Effect::Start(it) if !matches!(it.process, ProcessKind::Courier(_)));
        assert!(!(state.is_attached() && effects.iter().any(starts_agent)), "an agent starts beside the person");
        if let Some(trace) = &mut self.trace {
            trace.extend(records.iter().map(|record| json(record) + "\n"));
            trace.extend(effects.iter().map(|effect| describe(effect) + "\n"));
            trace.push_str(&format!("deadline {:?}\n", session.deadline(now)));
        }
        for record in records {
            assert_eq!(record.seq, self.disk.records.len() as u64 + 1);
            self.dispatched.extend(record.turn.filter(|_| matches!(record.entry, Entry::Dispatched { .. })));
            self.disk.push(record);
        }
        self.effects.extend(effects);
    }

    /// As the client does it: from the journal if it can, else through a sidecar, which is started if need be.
    pub fn call(&mut self, call: Call) -> CallerId {
        self.last_caller += 1;
        if self.session.is_none() {
            let state = self.disk.state();
            if let Some(report) = asleep::answer(&state, &self.disk, &call, Vec::new).unwrap() {
                if let Some(trace) = &mut self.trace {
                    trace.push_str(&format!("from the journal {}\n", json(&report)));
                }
                self.replies.insert(self.last_caller, report);
                return self.last_caller;
            }
            assert!(
                self.process.take().is_none() || state.needs_recovery(),
                "a process was left with no trace on disk"
            );
            let is_swept = state.is_running() || state.worktree.is_some();
            assert!(self.job.take().is_none() || is_swept, "a job was left with no trace on disk");
            self.disk.end_daemon_unless_spared();
            self.session = Some(Session::new(state, 1));
            self.feed(Input::Recovered("its sidecar died".into()));
        }
        let sender = if self.from_agent { Sender::Agent { age: None } } else { Sender::Outsider };
        self.feed(Input::Call { caller: self.last_caller, call: Box::new(call), sender });
        self.last_caller
    }

    /// Syncs and carries out one effect. False if there was none.
    pub fn act(&mut self) -> bool {
        self.disk.synced = self.disk.records.len();
        match self.effects.pop_front() {
            None if self.watched.take_if(|seen| *seen != self.disk.is_held).is_some() => {
                self.feed(Input::HolderChanged)
            }
            None => return false,
            Some(Effect::WatchHolder(watch)) => self.watched = watch.map(|watch| watch.seen.is_some()),
            Some(Effect::EndClient(_)) => {
                self.disk.is_held = false;
                self.feed(Input::ClientEnded);
            }
            Some(Effect::Reply { caller, report }) => assert!(self.replies.insert(caller, report).is_none()),
            Some(Effect::ReplyWithHistory { caller, .. }) => {
                assert!(self.replies.insert(caller, Report::default()).is_none());
            }
            Some(Effect::Stream { .. }) => {}
            Some(Effect::Notify { .. }) => self.notifies += 1,
            Some(Effect::Start(startup)) => {
                assert!(self.process.is_none(), "two agents at once");
                assert_eq!(startup.marker, self.session.as_ref().unwrap().state().marker());
                if let ProcessKind::Headless(Headless { text, .. }) | ProcessKind::Courier(text) = &startup.process {
                    let resumed = if let Opening::Resume(id) = &startup.opening { Some(id.clone()) } else { None };
                    self.receive(Some(text), resumed);
                }
                self.process = Some(Process { startup: *startup, told: VecDeque::new(), is_swept: false });
                let process = ProcessIdentity { pid: 2, ..ProcessIdentity::default() };
                self.feed(Input::Spawned { process, inherited: Default::default() });
            }
            Some(Effect::Tell(command)) => {
                if let AgentCommand::Prompt(message) = &command {
                    let conversation = native_id(&self.process.as_ref().unwrap().startup);
                    let text = if let Message::Text { text, .. } = message { Some(text.as_str()) } else { None };
                    self.receive(text, Some(conversation));
                }
                self.process.as_mut().unwrap().told.push_back(command);
            }
            Some(Effect::Sweep) => {
                assert!(!std::mem::replace(&mut self.process.as_mut().unwrap().is_swept, true));
                self.disk.end_daemon_unless_spared();
            }
            Some(Effect::EndDetached) => {
                self.disk.daemon = None;
                self.feed(Input::DetachedEnded);
            }
            Some(Effect::Run(job)) => assert!(self.job.replace((job, false)).is_none(), "two jobs at once"),
            Some(Effect::StopJob) => self.job.iter_mut().for_each(|(_, is_stopped)| *is_stopped = true),
            Some(Effect::Leave { .. }) => {
                let is_clear = self.process.is_none() && self.job.is_none() && self.effects.is_empty();
                assert!(is_clear, "it left something behind");
                let (kept, folded) = (self.session.take().unwrap().state().clone(), self.disk.state());
                assert!(
                    kept == folded
                        && (!folded.needs_recovery() || folded.between_attempts().is_some() && !folded.closed)
                );
                let may_stay = |daemon| !folded.closed && folded.spared_roots().any(|root| root == daemon);
                assert!(self.disk.daemon.iter().all(may_stay), "it left a daemon that nobody will end");
                (self.notifies, self.watched) = (0, None);
            }
        }
        true
    }

    /// `sent` is `None` for a slash command or a compaction.
    fn receive(&mut self, sent: Option<&str>, conversation: Option<NativeId>) {
        let turn = self.dispatched.pop_front().expect("sent before it was on disk");
        let Some(sent) = sent else { return };
        let earlier = self.received.last().map_or(0, |(turn, _)| *turn);
        let times = self.received.iter().filter(|(earlier, _)| *earlier == turn).count();
        let of_turn = self.disk.records.iter().filter(|record| record.turn == Some(turn));
        let ended = of_turn.filter(|record| matches!(record.entry, Entry::AttemptEnded(_))).count();
        assert!(turn >= earlier && times <= ended, "turn {turn} was sent out of order, or twice in one attempt");
        assert!(ended > 0 || sent.ends_with(&history::prompt(&self.disk, turn).unwrap().unwrap().0.text));
        self.received.push((turn, sent.to_owned()));
        self.receivers.push(conversation);
    }

    pub fn finish_sweep(&mut self) -> bool {
        let swept = self.process.take_if(|process| process.is_swept).is_some();
        swept.then(|| self.feed(Input::Swept { survivors: self.survivors.clone() })).is_some()
    }

    /// Moves the clock to the next deadline, or to `limit` if that comes first. Returns whether a timer fired.
    pub fn next_timer(&mut self, limit: Duration) -> bool {
        let deadline = self.session.as_ref().and_then(|session| session.deadline(self.now())).filter(|at| *at <= limit);
        self.tick = self.tick.max(deadline.unwrap_or(limit));
        deadline.map(|_| self.feed(Input::Timer)).is_some()
    }

    /// The sidecar dies, and of what it had not synced only the first `kept` records reach the disk.
    pub fn crash(&mut self, kept: usize) {
        let Disk { records, synced, is_held, .. } = std::mem::take(&mut self.disk);
        records.into_iter().take(synced + kept).for_each(|record| self.disk.push(record));
        (self.disk.synced, self.disk.is_held) = (self.disk.records.len(), is_held);
        (self.session, self.notifies, self.watched) = (None, 0, None);
        self.effects.clear();
        self.dispatched.clear();
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn describe(effect: &Effect) -> String {
    match effect {
        Effect::Reply { caller, report } => format!("reply {caller} {}", json(report)),
        Effect::Stream { caller, event } => format!("stream {caller} {}", json(event)),
        Effect::Notify { command, input } => format!("notify {command:?} {}", json(input)),
        other => format!("{other:?}"),
    }
}

pub fn call(id: &str, op: Op) -> Call {
    Call { id: id.to_owned(), key: None, timeout: Span::NEVER, stream: false, attended: false, op }
}

pub fn prompt(text: &str, change: Change) -> Op {
    let prompt = Prompt { text: text.to_owned(), ..Prompt::default() };
    Op::Prompt { prompt, change: Box::new(change), until: Until::Done, retry_failed: false }
}

fn native_id(startup: &Startup) -> NativeId {
    match &startup.opening {
        Opening::Resume(id) => id.clone(),
        _ => startup.marker.parse().unwrap(),
    }
}

pub fn ready(startup: &Startup, capabilities: &[Capability]) -> AgentEvent {
    let native_id = native_id(startup);
    let capabilities = capabilities.iter().copied().collect();
    AgentEvent::Ready(Readiness { native_id, capabilities, version: None, resume_command: None })
}

pub fn approval(handle: &str, preview: &str) -> AgentEvent {
    let action = Action {
        tool: "shell".into(),
        kind: Kind::Shell,
        call_id: handle.into(),
        input: preview.into(),
        preview: Some(preview.into()),
        target: Target::Command { line: preview.into(), cwd: None },
        leaves_sandbox: false,
        is_safety_check: false,
    };
    AgentEvent::Asked { handle: handle.into(), ask: Ask::Approval(action), outlives_turn: false }
}

pub fn attach() -> Op {
    Op::Attach { process: ProcessIdentity { pid: 3, ..ProcessIdentity::default() } }
}
