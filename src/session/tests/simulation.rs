//! Random callers, a random agent and a crash between any two effects. Each schedule follows from its seed alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::machine::{Machine, approval, call, prompt, ready};
use super::overnight::{self, Outside};
use super::seeds::{Dice, for_each_seed};
use crate::model::*;
use crate::session::state::history;
use crate::session::{CallerId, Input, Job, ProcessKind};

const MOVES: usize = 70;

struct Schedule {
    machine: Machine,
    dice: Dice,
    capabilities: Vec<Capability>,
    /// The calls that have no reply yet, by their connection. They reattach when it breaks.
    waiting: BTreeMap<CallerId, Call>,
    answered: Vec<(Call, Report)>,
    calls: u64,
    /// The marker of the process that has said it is ready, and whether it has a turn open.
    agent: Option<(String, bool)>,
    /// The turns that an agent really completed.
    completed: BTreeSet<TurnNumber>,
    /// In the end nothing goes wrong any more, so that all can be seen to come to rest.
    is_calm: bool,
    /// Present if the session has limits, checks and a budget.
    night: Option<Outside>,
}

impl Schedule {
    fn run(mut dice: Dice, machine: Machine, night: Option<Outside>) -> Self {
        use Capability::*;
        let mut capabilities = vec![Steer, Model, Headless, RewindConversation, InspectModels, Mcp, Tasks];
        capabilities.extend((!dice.one_in(8)).then_some(Resume));
        let (waiting, answered, completed) = Default::default();
        let mut schedule = Self {
            machine,
            dice,
            capabilities,
            waiting,
            answered,
            calls: 0,
            agent: None,
            completed,
            is_calm: false,
            night,
        };
        for _ in 0..if schedule.night.is_some() { 2 * MOVES } else { MOVES } {
            schedule.make_a_move();
        }
        schedule.come_to_rest();
        schedule.check();
        schedule
    }

    fn make_a_move(&mut self) {
        match self.dice.below(100) {
            0..12 if self.night.is_some() => drop(self.agent_moves()),
            0..22 => self.new_call(),
            22..88 => drop(self.agent_moves()),
            88..92 => drop(self.machine.next_timer(self.machine.tick + Duration::from_secs(self.dice.below(90)))),
            92 => self.machine.feed(Input::Signalled("SIGTERM")),
            93 => self.machine.disk.is_held = self.dice.one_in(3),
            94 => self.waiting.pop_first().into_iter().for_each(|(caller, _)| self.machine.feed(Input::HungUp(caller))),
            95 if self.machine.process.as_ref().is_some_and(|process| !process.is_swept) => {
                self.machine.feed(Input::Exited { how: "was killed".into(), last_events: Vec::new() });
            }
            96 if self.night.is_some() => self.machine.suspended += Duration::from_secs(self.dice.below(300)),
            97..100 if self.machine.process.as_ref().is_some_and(|process| !process.is_swept) => {
                let daemon = ProcessIdentity { pid: 4, start_time: self.calls, ..ProcessIdentity::default() };
                self.machine.disk.daemon.get_or_insert(daemon);
            }
            _ => {}
        }
        // At times the next input joins the same batch.
        if !self.dice.one_in(5) {
            self.commit();
        }
    }

    fn commit(&mut self) {
        loop {
            let had_sidecar = self.machine.session.is_some();
            if !self.is_calm && had_sidecar && self.dice.one_in(45) {
                self.machine.crash(self.dice.below(4) as usize);
                self.night.iter_mut().for_each(|night| night.crashed(&self.machine));
            } else if !self.machine.act() {
                return self.collect_replies();
            }
            self.collect_replies();
            if had_sidecar && self.machine.session.is_none() {
                std::mem::take(&mut self.waiting).into_values().for_each(|call| self.send(call));
            }
        }
    }

    fn send(&mut self, call: Call) {
        self.waiting.insert(self.machine.call(call.clone()), call);
    }

    fn collect_replies(&mut self) {
        for (caller, report) in std::mem::take(&mut self.machine.replies) {
            let Some(call) = self.waiting.remove(&caller) else { continue };
            let turn = report.turn();
            if let (Op::Prompt { .. }, Some(&TurnView { turn, ended_at, .. })) = (&call.op, turn) {
                assert!(self.machine.disk.is_synced(&Label::Prompt(turn)), "acknowledged before it was on disk");
                let has_ended = ended_at.is_some();
                assert!(!has_ended || self.machine.disk.is_synced(&Label::Outcome(turn)), "told before it was on disk");
            }
            self.answered.push((call, report));
        }
    }

    fn new_call(&mut self) {
        self.calls += 1;
        let (dice, state) = (&mut self.dice, self.machine.session.as_ref().map(|session| session.state()));
        let turn = 1 + dice.below(state.map_or(2, |state| state.next_turn));
        let request = state.and_then(|state| state.requests.first()).map_or("none", Request::id).to_owned();
        let change = match dice.below(24) {
            0 => Change { provider: ["a", "b"][dice.below(2) as usize].parse().ok(), ..Change::default() },
            1 => Change { model: Patch::Set(dice.below(2).to_string()), ..Change::default() },
            2 => Change { context: Some(ContextChoice::Handoff), ..Change::default() },
            3 => Change {
                notify: Patch::Set(vec!["hook".into()]),
                request_ttl: Some(Span::seconds(5)),
                ..Change::default()
            },
            4 => Change { effort: Patch::Set("unsupported".into()), ..Change::default() },
            5 if self.night.is_some() => Change { on_limit: overnight::settings(dice).on_limit, ..Change::default() },
            _ => Change::default(),
        };
        let key = dice.one_in(3).then(|| format!("key {}", dice.below(4)));
        let mut op = match dice.below(40) {
            0..20 => prompt(&format!("<{}>", key.clone().unwrap_or(format!("call {}", self.calls))), change),
            20..22 => Op::Cancel { target: CancelTarget::Current, grace: None },
            22 => Op::Cancel { target: CancelTarget::All, grace: Some(Span::seconds(0)) },
            23 => Op::Cancel { target: CancelTarget::Turn(turn), grace: None },
            24 => Op::Close { force: dice.one_in(2), keep: !dice.one_in(3) },
            25..28 => Op::Open { change: Box::new(change), overrules: true },
            28 => Op::Set { change: Box::new(Change { model: Patch::Set(turn.to_string()), ..change }) },
            29..33 => Op::Decide {
                request,
                choice: if dice.one_in(2) { Choice::Allow } else { Choice::Deny(None) },
                wait: true,
            },
            33..35 => Op::Steer { text: format!("steer {}", self.calls), typed_bytes: None },
            35 => Op::Rewind { turn, files: false, conversation: true, dry_run: false },
            36 => Op::Inspect { subject: Inspect::Agent(Topic::Models) },
            37 => Op::Mcp { action: McpAction::Reconnect, server: "none".into() },
            _ => Op::Wait { turn: Some(turn) },
        };
        if let Op::Prompt { prompt, until, .. } = &mut op {
            *until = [Until::Saved, Until::Delivered, Until::Accepted, Until::Done][dice.below(4) as usize];
            prompt.route = RouteChoice::from_flags(dice.one_in(12), None);
            prompt.turn_limit = if dice.one_in(8) { Span::seconds(20) } else { Span::NEVER };
            prompt.purpose = if dice.one_in(5) { Purpose::Wake } else { Purpose::Prompt };
            if self.night.is_some() {
                prompt.settings = overnight::turn_settings(dice);
            } else {
                prompt.if_held = dice.pick(&[IfHeld::Refuse, IfHeld::Refuse, IfHeld::Wait, IfHeld::Deliver]);
            }
        }
        let timeout = if dice.one_in(6) { Span::seconds(dice.below(30)) } else { Span::NEVER };
        let (key, stream) = (key.and_then(|key| key.parse().ok()), dice.one_in(8));
        self.send(Call { key, timeout, stream, ..call(&self.calls.to_string(), op) });
    }

    /// Returns whether the agent, or what is left of it, did anything.
    fn agent_moves(&mut self) -> bool {
        if self.machine.session.is_none() {
            return false;
        }
        if self.machine.notifies > 0 {
            self.machine.notifies -= 1;
            self.machine.feed(Input::NotifyEnded(self.dice.one_in(2).then(|| "failed".into())));
            return true;
        }
        if self.machine.finish_sweep() || self.job_ends() {
            return true;
        }
        let now = self.machine.now().wall;
        let Some(process) = &mut self.machine.process else { return false };
        let errs = !self.is_calm && self.dice.one_in(9);
        let mut tokens = 0;
        let failure = Failure::new(
            [Code::ConversationLost, Code::AuthRequired, Code::AgentError][self.dice.below(3) as usize],
            "no",
        );
        let Some((_, is_open)) = self.agent.as_mut().filter(|(marker, _)| *marker == process.startup.marker) else {
            let is_headless = !matches!(process.startup.process, ProcessKind::Live);
            self.agent = Some((process.startup.marker.clone(), is_headless));
            self.night.iter_mut().for_each(Outside::attempt_began);
            let failure = if self.night.is_some() && self.dice.one_in(3) {
                overnight::limit(&mut self.dice, now)
            } else {
                failure
            };
            let event = if errs { AgentEvent::Failed(failure) } else { ready(&process.startup, &self.capabilities) };
            self.machine.feed(Input::Agent(vec![event]));
            return true;
        };
        let event = match process.told.pop_front() {
            Some(AgentCommand::Prompt(_)) => {
                *is_open = true;
                self.night.iter_mut().for_each(Outside::attempt_began);
                AgentEvent::Accepted { native_turn: Some("turn".into()) }
            }
            Some(AgentCommand::Shutdown) if !errs => {
                self.machine.feed(Input::Exited { how: "exited".into(), last_events: Vec::new() });
                return true;
            }
            Some(AgentCommand::Interrupt) if *is_open && !errs => AgentEvent::TurnEnded(TurnEnd::Cancelled),
            Some(AgentCommand::Control { id, .. }) if errs => AgentEvent::Done { id, reply: Err(failure) },
            Some(AgentCommand::Control { id, control }) => {
                AgentEvent::Done { id, reply: Ok(answer(&control, &mut self.dice)) }
            }
            Some(_) => return true,
            None if !*is_open => return false,
            None if errs => AgentEvent::TurnEnded(TurnEnd::Failed(failure)),
            None if self.night.is_some() && !self.is_calm && self.dice.one_in(3) => {
                AgentEvent::TurnEnded(TurnEnd::Failed(overnight::limit(&mut self.dice, now)))
            }
            // An agent gives its figures before it first completes a turn, or no budget could count it.
            None if self.night.as_ref().is_some_and(|night| night.is_fresh() || self.dice.one_in(4)) => {
                let event;
                (event, tokens) = self.night.as_mut().unwrap().work(&mut self.dice);
                event
            }
            None => match self.dice.below(8) {
                0 if !self.is_calm => approval("request", "ls"),
                1 => AgentEvent::ToolStarted {
                    id: "tool".into(),
                    tool: "ls".into(),
                    kind: Kind::Shell,
                    input: ().into(),
                },
                2 | 3 => AgentEvent::Text("text".into()),
                _ => AgentEvent::TurnEnded(TurnEnd::Completed(None)),
            },
        };
        *is_open &= !matches!(event, AgentEvent::TurnEnded(_));
        if matches!(event, AgentEvent::TurnEnded(TurnEnd::Completed(_))) {
            self.completed.extend(self.machine.received.last().map(|(turn, _)| *turn));
        }
        // A sidecar reads no more from an agent that it has begun to stop.
        let is_heard =
            self.machine.effects.is_empty() && self.machine.session.as_ref().unwrap().active_turn().is_some();
        let is_heard = is_heard && !self.machine.told(|command| *command == AgentCommand::Shutdown);
        if !self.is_calm && self.dice.one_in(30) {
            self.machine.feed(Input::Exited { how: "crashed".into(), last_events: vec![event] });
        } else {
            self.machine.feed(Input::Agent(vec![event]));
        }
        if let Some(night) = self.night.as_mut().filter(|_| is_heard) {
            night.heard(&self.machine, tokens);
        }
        true
    }

    /// Returns whether there was a job, which then has had its effect. A crash may come before anybody hears of that.
    fn job_ends(&mut self) -> bool {
        let (Some(night), Some((job, is_stopped))) = (&mut self.night, &self.machine.job) else { return false };
        // A check takes a while, so that calls and crashes come in it.
        if matches!(job, Job::Check(_)) && !self.is_calm && !self.dice.one_in(5) {
            return true;
        }
        let end = night.do_job(job, *is_stopped, !self.is_calm && self.dice.one_in(60), &mut self.dice);
        self.machine.job = None;
        self.machine.feed(Input::JobEnded(end));
        true
    }

    fn come_to_rest(&mut self) {
        (self.is_calm, self.machine.disk.is_held) = (true, false);
        for (id, op) in [
            ("wake", Op::Open { change: Box::default(), overrules: true }),
            ("sleep", Op::Close { force: false, keep: true }),
        ] {
            for round in 0..3 {
                self.send(call(&format!("{id} {round}"), op.clone()));
                let is_busy = |schedule: &mut Self| {
                    schedule.commit();
                    schedule.agent_moves()
                        || schedule.machine.next_timer(schedule.machine.tick + Duration::from_secs(50_000))
                };
                assert!((0..2_000).any(|_| !is_busy(self)), "it never comes to rest");
                assert!(self.waiting.is_empty(), "never answered: {:?}", self.waiting);
            }
        }
        assert!(self.machine.session.is_none() && self.machine.process.is_none());
    }

    fn check(&self) {
        let Machine { disk, received, .. } = &self.machine;
        let turns: BTreeSet<_> = received.iter().map(|(turn, _)| *turn).collect();
        match &self.night {
            Some(night) => night.check(&self.machine),
            None => assert_eq!(turns.len(), received.len(), "a turn was sent twice"),
        }
        let texts: Vec<_> = turns.iter().map(|turn| history::prompt(disk, *turn).unwrap().unwrap().0.text).collect();
        assert_eq!(
            texts.iter().collect::<BTreeSet<_>>().len(),
            texts.len(),
            "one call or key was sent twice: {texts:?}"
        );
        let was_received = |turn| received.iter().any(|(received, _)| *received == turn);
        let outcomes = disk
            .records
            .iter()
            .filter_map(|record| if let Entry::Ended(outcome) = &record.entry { Some(outcome) } else { None });
        let mut ended = BTreeMap::new();
        for outcome in outcomes {
            let (turn, delivery) = (outcome.turn.number, outcome.turn.delivery);
            assert!(ended.insert(turn, outcome.status).is_none(), "turn {turn} ended twice");
            assert!(
                outcome.status != EndStatus::Completed || self.completed.contains(&turn),
                "turn {turn} did not complete"
            );
            assert!(
                delivery != Delivery::Pending
                    && (delivery == Delivery::Unknown || was_received(turn) == (delivery == Delivery::Accepted))
            );
        }
        assert!(ended.keys().copied().eq(1..disk.state().next_turn), "a turn has no recorded end");
        for (call, report) in self.answered.iter().filter(|(call, _)| matches!(call.op, Op::Prompt { .. })) {
            let Some(view @ &TurnView { turn, .. }) = report.turn() else {
                assert!(report.error.is_some() && history::sent_by(disk, &call.id).unwrap().is_none(), "{report:?}");
                continue;
            };
            let status = view.status.to_string().parse::<EndStatus>();
            assert!(status.is_err() || status == Ok(ended[&turn]), "the caller of turn {turn} was told {status:?}");
            assert!(view.delivery != Delivery::Accepted || was_received(turn));
        }
    }
}

fn answer(control: &Control, dice: &mut Dice) -> ControlReply {
    match control {
        Control::Configure(_) if dice.one_in(2) => ControlReply::NeedsRestart,
        Control::Inspect(_) => ControlReply::Inspection(Inspection::Models(Vec::new())),
        Control::Rewind { .. } => {
            ControlReply::Rewound { restored: Restored { conversation: true, ..Restored::default() }, failure: None }
        }
        _ => ControlReply::Done,
    }
}

#[test]
fn no_schedule_loses_a_prompt_sends_one_twice_or_leaves_a_process() {
    let mut endings = BTreeMap::new();
    let schedules = for_each_seed("simulation", |dice, machine| {
        let Schedule { machine, .. } = Schedule::run(dice, machine, None);
        for record in &machine.disk.records {
            if let Entry::Ended(outcome) = &record.entry {
                *endings.entry(outcome.status).or_insert(0) += 1;
            }
        }
        machine
    });
    let Some(schedules) = schedules else { return };
    // A simulation that seldom gets anywhere proves little.
    assert!(endings.len() == 4 && endings.values().all(|&count| count > schedules / 10), "{endings:?}");
}

#[test]
fn no_night_repeats_a_task_miscounts_its_spending_or_loses_a_commit() {
    let mut seen = BTreeMap::<String, u64>::new();
    let schedules = for_each_seed("overnight", |mut dice, machine| {
        let machine = machine.created_with(&overnight::settings(&mut dice), dice.one_in(2));
        let Schedule { machine, .. } = Schedule::run(dice, machine, Some(Outside::default()));
        for record in &machine.disk.records {
            let what = match &record.entry {
                Entry::Ended(outcome) => outcome.error.as_ref().map_or("completed", |error| error.code.as_str()),
                Entry::Paused { .. } => "paused",
                Entry::Retrying { fallback: Some(_) } => "fallback",
                Entry::Cancelling { phase } => phase.as_str(),
                _ => continue,
            };
            *seen.entry(what.to_owned()).or_default() += 1;
        }
        machine
    });
    let Some(schedules) = schedules else { return };
    for what in ["completed", "lost", "rate_limited", "check_failed", "over_budget", "paused", "fallback", "checking"] {
        assert!(seen.get(what).is_some_and(|&count| count > schedules / 100), "{what} is rare: {seen:?}");
    }
}
