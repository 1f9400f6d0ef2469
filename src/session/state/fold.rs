//! What each record does to the state.
//!
//! Any record may be missing, since a garbled line is skipped, so none counts on the ones before it.

use std::collections::{BTreeSet, VecDeque};

use super::conversation::Conversations;
use super::{Process, Running, State};
use crate::model::{
    Context, Damage, Decider, Delivery, Denial, EndStatus, Entry, Fold, Origin, Outcome, Record, Request, Subject,
    Turn, TurnNumber, Usage, UsageSum, Verdict,
};

/// The state lists at most this many denials for a turn, and this much damage for a session. The journal has all.
const MAX_DENIALS: usize = 1_000;
const MAX_DAMAGE: usize = 8;

impl Fold for State {
    fn begin(first: &Record) -> Option<Self> {
        let Entry::Created(creation) = &first.entry else { return None };
        Some(Self {
            id: creation.id.clone(),
            name: creation.name.clone(),
            cwd: creation.cwd.clone(),
            settings: creation.settings.clone(),
            pinned_env: creation.pinned_env.clone(),
            closed: false,
            updated_at: first.at,
            throwaway: creation.throwaway,
            seq: first.seq,
            generation: 0,
            process: None,
            was_ever_ready: false,
            conversations: Conversations::of(creation),
            next_turn: 1,
            queue: VecDeque::new(),
            running: None,
            requests: Vec::new(),
            tasks: Vec::new(),
            stopped_tasks: Vec::new(),
            last_sent: None,
            last_ended: None,
            rewound: Vec::new(),
            usage: UsageSum::default(),
            garbled: Vec::new(),
            maybe_sent_below: 0,
            mended: Vec::new(),
        })
    }

    fn apply(&mut self, record: &Record) {
        self.advance_to(record.seq);
        self.updated_at = record.at;
        if let Some(number) = record.turn {
            self.apply_to_turn(number, record);
        }
        match &record.entry {
            Entry::SettingsChanged { settings } => self.settings.clone_from(settings),
            Entry::Closed => self.closed = true,
            Entry::Reopened => self.closed = false,
            Entry::AgentStarting { generation, .. } => {
                self.generation = *generation;
                self.process = Some(Process::default());
            }
            Entry::AgentSpawned { process: identity } => {
                self.process = Some(Process { identity: Some(identity.clone()), ready: false });
            }
            Entry::AgentReady { provider, opening, fresh, readiness } => {
                if let Some(process) = &mut self.process {
                    process.ready = true;
                }
                self.was_ever_ready = true;
                self.conversations.opened(provider, opening, *fresh, readiness, self.coming_turn());
            }
            Entry::ConversationChanged { native_id, resume_command } => {
                let turn = self.coming_turn();
                self.conversations.replaced(&self.settings.provider, native_id, resume_command.clone(), turn);
            }
            Entry::AgentStopped { .. } => {
                self.process = None;
                if !self.tasks.is_empty() {
                    self.stopped_tasks = std::mem::take(&mut self.tasks);
                }
            }
            Entry::Requested { request, .. } => self.requests.push(Request::clone(request)),
            Entry::Decided { request, by, verdict } => self.close_request(request, Some((*by, verdict))),
            Entry::Withdrawn { request } => self.close_request(request, None),
            Entry::Tasks { tasks } => self.tasks.clone_from(tasks),
            Entry::Ended(outcome) => self.end(outcome),
            _ => {}
        }
    }

    fn skipped(&mut self, seq: u64) {
        self.advance_to(seq);
    }

    fn damaged(&mut self, damage: Damage) {
        if !matches!(damage, Damage::Garbled { .. }) {
            return self.mended.push(damage);
        }
        self.seq = self.seq.saturating_add(1);
        // Newlines may be gone too, so the line may stand for any number of records.
        self.maybe_sent_below = self.next_turn;
        if self.garbled.len() < MAX_DAMAGE {
            self.garbled.push(damage);
        }
    }
}

impl State {
    /// A gap in the numbers may hide that a queued turn was sent.
    fn advance_to(&mut self, seq: u64) {
        if seq.saturating_sub(self.seq) > 1 {
            self.maybe_sent_below = self.next_turn;
        }
        self.seq = seq;
    }

    /// The oldest turn that a conversation opened now may come to hold.
    fn coming_turn(&self) -> TurnNumber {
        self.queue.front().map_or(self.next_turn, |turn| turn.number)
    }

    /// Makes `number` the running turn, if it is not.
    fn run(&mut self, number: TurnNumber) -> &mut Turn {
        let running = self.running.take().filter(|running| running.turn.number == number).unwrap_or_else(|| {
            let queued = self.place(number).and_then(|place| self.queue.remove(place));
            let turn = queued.unwrap_or_else(|| self.blank_turn(number));
            let turn = Turn { provider: self.settings.provider.clone(), ..turn };
            Running { turn, open_tools: BTreeSet::new() }
        });
        &mut self.running.insert(running).turn
    }

    /// Turns are dispatched in order: those queued before this one are over, and those after it have not been sent.
    fn queue_reached(&mut self, number: TurnNumber) {
        self.queue.drain(..self.queue.partition_point(|queued| queued.number < number));
        self.maybe_sent_below = 0;
    }

    fn end(&mut self, outcome: &Outcome) {
        let Turn { number, origin, delivery, .. } = outcome.turn;
        // A loss proves nothing: recovery records one without knowing what came between.
        if origin == Origin::Caller && delivery != Delivery::NotDispatched && outcome.status != EndStatus::Lost {
            self.queue_reached(number);
        }
        if self.running.take_if(|running| running.turn.number == number).is_some() {
            self.stopped_tasks.clear();
        }
        if let Some(place) = self.place(number) {
            self.queue.remove(place);
        }
        for request in self.requests.iter_mut().filter(|request| request.turn == Some(number)) {
            request.turn = None;
        }
        self.last_ended = Some((number, outcome.status));
        // A prompt that no agent took has cost nothing, so its lack of figures leaves the total known.
        if outcome.usage != Usage::default() || !matches!(delivery, Delivery::NotDispatched | Delivery::Rejected) {
            self.usage.add(outcome.usage);
        }
        self.conversations.ended(outcome);
    }

    fn close_request(&mut self, id: &str, decision: Option<(Decider, &Verdict)>) {
        let Some(place) = self.requests.iter().position(|request| request.id() == id) else { return };
        let Request { subject, turn, .. } = self.requests.remove(place);
        if let (Subject::Approval { kind, tool, preview, .. }, Some((by, Verdict::Deny { reason }))) =
            (subject, decision)
            && let Some(running) = self.running.as_mut().filter(|running| Some(running.turn.number) == turn)
        {
            running.deny(Denial { id: Some(id.to_owned()), kind, tool, preview, by, reason: Some(reason.clone()) });
        }
    }

    fn apply_to_turn(&mut self, number: TurnNumber, record: &Record) {
        self.next_turn = self.next_turn.max(number.saturating_add(1));
        match &record.entry {
            Entry::Queued { ticket, prompt, change, route } => {
                let mut turn = self.blank_turn(number);
                turn.provider = change.provider.clone().unwrap_or(turn.provider);
                (turn.key, turn.route, turn.fail_on_denied) = (ticket.key.clone(), *route, prompt.fail_on_denied);
                self.queue.push_back(turn);
                self.last_sent = Some(number);
            }
            Entry::Dispatched { context, catches_up_from } => {
                self.queue_reached(number);
                let turn = self.run(number);
                turn.started_at = Some(record.at);
                (turn.context, turn.catches_up_from) = (Some(*context), *catches_up_from);
            }
            Entry::Began => {
                let turn = self.run(number);
                (turn.origin, turn.delivery, turn.started_at) = (Origin::Agent, Delivery::Accepted, Some(record.at));
                turn.context = Some(Context::Live);
            }
            Entry::Accepted { native_turn } => {
                if self.run(number).origin == Origin::Caller {
                    self.queue_reached(number);
                }
                let turn = self.run(number);
                (turn.delivery, turn.native_turn) = (Delivery::Accepted, native_turn.clone());
            }
            Entry::Rewound { restored, last_completed, unseen_from } if restored.conversation => {
                self.conversations.last_completed = *last_completed;
                self.conversations.rewound(&self.settings.provider, number, *unseen_from);
                self.rewound.retain(|earlier| earlier.start < number);
                self.rewound.push(number..self.coming_turn());
            }
            entry => {
                if let Some(running) = self.running.as_mut().filter(|running| running.turn.number == number) {
                    running.apply(entry);
                }
            }
        }
    }
}

impl Running {
    fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Message { text } => self.turn.text.clone_from(text),
            Entry::ToolStarted { id, .. } => {
                self.open_tools.insert(id.clone());
            }
            Entry::ToolEnded { id, .. } => {
                self.open_tools.remove(id);
            }
            Entry::Denied(denial) => self.deny(denial.clone()),
            Entry::Steered(guidance) => self.turn.unread_guidance.push(guidance.clone()),
            Entry::GuidanceRead { id } => self.turn.unread_guidance.retain(|guidance| guidance.id != *id),
            _ => {}
        }
    }

    fn deny(&mut self, denial: Denial) {
        if self.turn.denied.len() < MAX_DENIALS {
            self.turn.denied.push(denial);
        }
    }
}
