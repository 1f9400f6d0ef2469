//! The loop: wait, decide, sync, act.

use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};

use super::agent::Agent;
use super::callers::{Callers, Heard};
use super::child::{Pipe, describe};
use super::hooks::Hooks;
use super::launcher::Launcher;
use super::probe::Probing;
use super::world::{Claim, Outside};
use crate::model::{AgentEvent, Code, Failure, Op};
use crate::os::{self, Interest, Poller, Signals, Sweep};
use crate::session::{CallerId, Effect, Input, Now, Session, Startup, State};
use crate::store::{Batch, Lock, Log, SessionDir, Writer};

/// What it takes to record the end of one queued turn, which a full disk must not prevent.
const ROOM_FOR_A_TURN: u64 = 1_536;
/// After so many bytes have passed through, freed memory is worth giving back.
const TRIM_AFTER_BYTES: usize = 1 << 20;

pub(super) struct Sidecar {
    dir: SessionDir,
    life: Lock,
    writer: Writer,
    session: Session,
    /// What the records appended since the last sync may do on a full disk.
    batch: Batch,
    /// They wait for that sync.
    effects: Vec<Effect>,
    listener: UnixListener,
    signals: Signals,
    callers: Callers,
    launcher: Launcher,
    claim: Claim,
    agent: Option<Agent>,
    /// While this is set, `agent` is the probe.
    probing: Option<Probing>,
    sweep: Option<(Sweep, Instant)>,
    hooks: Hooks,
    log: Log,
    began: Instant,
    untrimmed_bytes: usize,
}

#[derive(Clone, Copy)]
enum Source {
    Signals,
    Listener,
    Caller(CallerId),
    Agent(Pipe),
    Hook(usize, Pipe),
}

/// Why the loop ends.
enum Exit {
    Leave { remove: bool },
    Broken(Failure),
}

impl Sidecar {
    pub fn new(dir: SessionDir, life: Lock, writer: Writer, state: State, signals: Signals) -> Result<Self, Failure> {
        let listener = os::socket::listen(&dir.socket()).map_err(|error| {
            Failure::new(Code::StorageFailed, format!("cannot listen at {}: {error}", dir.socket().display()))
        })?;
        let mut sidecar = Self {
            callers: Callers::new(&state.id),
            launcher: Launcher::new(&state),
            session: Session::new(state, std::process::id()),
            log: Log::new(&dir),
            dir,
            life,
            writer,
            batch: Batch::Essential,
            effects: Vec::new(),
            listener,
            signals,
            claim: Claim::default(),
            agent: None,
            probing: None,
            sweep: None,
            hooks: Hooks::default(),
            began: Instant::now(),
            untrimmed_bytes: 0,
        };
        sidecar.feed(Input::Recovered("its sidecar died".to_owned()));
        sidecar.writer.sync(Batch::Essential).map_err(|unsaved| unsaved.failure)?;
        Ok(sidecar)
    }

    pub fn serve(mut self) -> ExitCode {
        loop {
            match self.commit().and_then(|()| self.wait()) {
                Ok(()) => {}
                Err(Exit::Leave { remove }) => return self.leave(remove, ExitCode::SUCCESS),
                Err(Exit::Broken(failure)) => return self.give_up(&failure),
            }
        }
    }

    fn now(&self) -> Now {
        Now { wall: SystemTime::now().into(), tick: self.began.elapsed() }
    }

    fn feed(&mut self, input: Input) {
        let now = self.now();
        let Self { dir, writer, launcher, claim, agent, session, .. } = self;
        let outside = Outside { dir, writer, launcher, claim, agent: agent.as_ref() };
        let decision = session.decide(input, now, &outside);
        for record in &decision.records {
            self.writer.append(record);
            if !record.entry.may_use_reserve() {
                self.batch = Batch::Ordinary;
            }
        }
        self.effects.extend(decision.effects);
    }

    /// Write, sync, then act. An effect may lead to more records, which are the next batch.
    fn commit(&mut self) -> Result<(), Exit> {
        loop {
            self.writer.keep_room(self.session.state().queued() as u64 * ROOM_FOR_A_TURN);
            let batch = std::mem::replace(&mut self.batch, Batch::Essential);
            self.writer.sync(batch).map_err(|unsaved| Exit::Broken(unsaved.failure))?;
            let effects = std::mem::take(&mut self.effects);
            let was_last = effects.is_empty();
            effects.into_iter().try_for_each(|effect| self.carry_out(effect))?;
            if !was_last {
                continue;
            }
            // Only now is it sure that nothing has called the start off.
            if let Some(probing) = self.probing.take_if(|probing| probing.has_exited) {
                self.start_agent(probing.startup, Some(&probing.output.take()));
                continue;
            }
            let gone = self.callers.flush();
            if gone.is_empty() {
                break;
            }
            gone.into_iter().for_each(|caller| self.feed(Input::HungUp(caller)));
        }
        if self.writer.checkpoint_is_due() {
            self.checkpoint();
        }
        if self.untrimmed_bytes > TRIM_AFTER_BYTES && self.callers.is_empty() && !self.session.state().is_running() {
            self.untrimmed_bytes = 0;
            if let Some(agent) = &mut self.agent {
                agent.shrink();
            }
            os::release_heap();
        }
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) -> Result<(), Exit> {
        match effect {
            Effect::Reply { caller, report } => self.callers.reply(caller, report),
            Effect::Stream { caller, event } => self.callers.stream(caller, event),
            Effect::Start(startup) => self.start_agent(*startup, None),
            Effect::Tell(command) => self.drive(|agent, _| agent.tell(command)),
            Effect::Sweep => self.begin_sweep(),
            Effect::Notify { command, input } => {
                if let Err(message) = self.hooks.add(self.launcher.hook(self.session.state(), command, &input)) {
                    self.feed(Input::HookEnded(Some(message)));
                }
                self.tend_hooks();
            }
            Effect::Leave { remove } => return Err(Exit::Leave { remove }),
        }
        Ok(())
    }

    /// The session is not told of a probe's process, since that never sees the prompt.
    fn start_agent(&mut self, startup: Startup, probed: Option<&str>) {
        let (agent, output) = match self.launcher.start(&self.dir, &startup, probed) {
            Ok(started) => started,
            Err(failure) => return self.feed(Input::Agent(vec![AgentEvent::Failed(failure)])),
        };
        let identity = self.agent.insert(agent).identity().clone();
        match output {
            Some(output) => self.probing = Some(Probing { startup, output, has_exited: false }),
            None => self.feed(Input::Spawned(identity)),
        }
        self.drive(|agent, _| agent.start());
    }

    /// Does something with the agent, and feeds the session what comes of it.
    fn drive(&mut self, act: impl FnOnce(&mut Agent, &mut Log)) {
        let Some(agent) = &mut self.agent else { return };
        act(agent, &mut self.log);
        let events = agent.settle(&mut self.log);
        if !events.is_empty() {
            self.feed(Input::Agent(events));
        }
    }

    fn wait(&mut self) -> Result<(), Exit> {
        let mut poller = Poller::default();
        poller.add(self.signals.as_fd(), Interest::Read, Source::Signals);
        if let Some(agent) = &self.agent {
            agent.watch(&mut poller, Source::Agent);
        }
        self.callers.watch(&mut poller, Source::Caller);
        if self.callers.has_room() {
            poller.add(self.listener.as_fd(), Interest::Read, Source::Listener);
        }
        self.hooks.watch(&mut poller, Source::Hook);
        let session_deadline = self.session.deadline(self.now()).map(|tick| self.began + tick);
        let sweep_deadline = self.sweep.as_ref().map(|(_, again)| *again);
        let deadlines =
            [session_deadline, sweep_deadline, self.agent.as_ref().and_then(Agent::deadline), self.hooks.deadline()];
        let timeout = deadlines.into_iter().flatten().min().map(|at| at.saturating_duration_since(Instant::now()));
        for (source, ready) in poller.wait(timeout).map_err(|error| Exit::Broken(super::cannot("wait")(error)))? {
            match source {
                Source::Signals => self.take_signals(),
                Source::Listener => self.callers.accept(&self.listener),
                Source::Caller(caller) => self.hear_caller(caller, ready),
                Source::Agent(pipe) => self.hear_agent(pipe),
                Source::Hook(slot, pipe) => self.hooks.pump(slot, pipe),
            }
        }
        let now = Instant::now();
        self.drive(|agent, _| agent.tick(now));
        if sweep_deadline.is_some_and(|at| at <= now) {
            self.step_sweep();
        }
        self.tend_hooks();
        if session_deadline.is_some_and(|at| at <= now) {
            self.feed(Input::Timer);
        }
        Ok(())
    }

    fn hear_agent(&mut self, pipe: Pipe) {
        let mut bytes = 0;
        self.drive(|agent, log| bytes = agent.pump(pipe, log));
        self.untrimmed_bytes += bytes;
        if pipe == Pipe::Stdout && bytes > 0 {
            self.feed(Input::Heard);
        }
    }

    fn hear_caller(&mut self, caller: CallerId, ready: os::Ready) {
        match self.callers.hear(caller, ready) {
            Heard::Nothing => {}
            Heard::HangUp => self.feed(Input::HungUp(caller)),
            Heard::Call { call, pid, bytes } => {
                self.untrimmed_bytes += bytes;
                // Finding out takes a walk through /proc, so it is only done where it can matter.
                let controls = matches!(call.op, Op::Decide { .. } | Op::Mcp { .. })
                    || call.op.change().is_some_and(|change| !change.is_empty());
                let is_agents = |(agent, pid): (&Agent, _)| agent.has_process(pid);
                let from_agent = controls && self.agent.as_ref().zip(pid).is_some_and(is_agents);
                self.feed(Input::Call { caller, call, from_agent });
            }
        }
    }

    fn take_signals(&mut self) {
        let caught = self.signals.take();
        if let Some(signal) = caught.stop {
            self.log.write(&format!("got {signal}"));
            self.feed(Input::Signalled(signal));
        }
        if caught.child {
            self.reap();
        }
    }

    fn reap(&mut self) {
        for (pid, status) in os::reap() {
            self.hooks.exited(pid, status);
            if let Some(agent) = self.agent.as_mut().filter(|agent| agent.identity().pid == pid) {
                agent.exited(status, &mut self.log);
                let last_events = agent.settle(&mut self.log);
                match &mut self.probing {
                    Some(probing) => probing.has_exited = true,
                    None => self.feed(Input::Exited { how: describe(status), last_events }),
                }
            }
        }
    }

    fn begin_sweep(&mut self) {
        self.probing = None;
        match self.agent.take() {
            Some(agent) => {
                self.sweep = Some((agent.into_sweep(&mut self.log), Instant::now()));
                self.step_sweep();
            }
            None => self.swept(Vec::new()),
        }
    }

    fn step_sweep(&mut self) {
        let Some((mut sweep, _)) = self.sweep.take() else { return };
        self.hooks.pids().for_each(|pid| sweep.spare(pid));
        match sweep.step(Instant::now()) {
            os::Step::Again(at) => self.sweep = Some((sweep, at)),
            os::Step::Done { survivors } => self.swept(survivors),
        }
    }

    fn swept(&mut self, survivors: Vec<os::Pid>) {
        self.reap();
        self.dir.clear_scratch();
        self.feed(Input::Swept { survivors });
    }

    fn tend_hooks(&mut self) {
        for failure in self.hooks.tend() {
            self.feed(Input::HookEnded(failure));
        }
    }

    fn checkpoint(&mut self) {
        match self.writer.checkpoint(self.session.state()) {
            Ok(None) => {}
            Ok(Some(damage)) => self.log.write(&damage.to_string()),
            Err(failure) => self.log.write(&failure.message),
        }
    }

    /// Nothing more can be recorded as it happens. The agent is stopped, and the journal is left as the next
    /// sidecar would find it after a crash, or if there is room as it would leave it.
    fn give_up(mut self, failure: &Failure) -> ExitCode {
        self.log.write(&failure.message);
        let sweep = self.agent.take().map(|agent| agent.into_sweep(&mut self.log));
        if let Some(sweep) = sweep.or(self.sweep.take().map(|(sweep, _)| sweep)) {
            sweep.finish();
        }
        self.dir.clear_scratch();
        if let Ok((writer, state)) = Writer::open::<State>(&self.dir, &self.life) {
            let had_open_ends = state.needs_recovery();
            (self.writer, self.session) = (writer, Session::new(state, std::process::id()));
            self.feed(Input::Recovered(failure.message.clone()));
            if self.writer.sync(Batch::Essential).is_ok() && had_open_ends {
                self.callers.pass_on_stops();
            }
        }
        self.callers.fail_all(failure);
        let remove = self.session.state().is_throwaway();
        self.leave(remove, ExitCode::FAILURE)
    }

    /// The last replies go out after the locks are free, so that whoever hears one finds the session at rest.
    fn leave(mut self, remove: bool, code: ExitCode) -> ExitCode {
        let _ = std::fs::remove_file(self.dir.socket());
        self.reap();
        if !remove {
            self.checkpoint();
        } else if let Err(failure) = self.dir.remove(&self.life) {
            self.log.write(&failure.message);
        }
        let Self { listener, writer, claim, life, callers, hooks, signals, mut log, .. } = self;
        drop((listener, writer, claim, life));
        callers.finish(Duration::from_secs(5));
        hooks.finish(&signals, &mut log);
        code
    }
}
