//! What may happen while an answer is checked against its schema.

use serde_json::json;

use super::machine::Machine;
use super::script::DONE;
use crate::model::*;
use crate::session::{Input, Job, JobEnd};

fn with_schema() -> Op {
    let prompt = Prompt { text: "<task>".into(), schema: Some(json!({}).into()), ..Prompt::default() };
    Op::Prompt { prompt, change: Box::default(), until: Until::Done, retry_failed: false }
}

fn answer() -> [AgentEvent; 2] {
    [AgentEvent::Text("1".into()), DONE]
}

impl Machine {
    fn end_validation(&mut self, end: JobEnd) {
        assert!(matches!(self.job.take(), Some((Job::Validate { .. }, _))));
        self.feed(Input::JobEnded(end));
        self.settle();
    }
}

#[test]
fn a_turn_that_the_agent_begins_waits_for_the_verdict() {
    let (mut machine, caller) = Machine::running(with_schema());
    let [text, done] = answer();
    machine.say_at_once([text, done, AgentEvent::TurnBegan, AgentEvent::Text("mine".into()), DONE]);
    machine.end_validation(JobEnd::Validated(Ok(())));
    machine.heard(caller, json!({"status": "completed", "output": 1}));
    let own = machine.ask(Op::Wait { turn: Some(2) });
    machine.heard(own, json!({"status": "completed", "origin": "agent", "text": "mine"}));
}

#[test]
fn a_validator_that_keeps_dying_fails_the_turn_and_keeps_its_text() {
    let (mut machine, caller) = Machine::running(with_schema());
    machine.say(answer());
    (0..3).for_each(|_| machine.end_validation(JobEnd::NoVerdict("killed".into())));
    machine.heard(caller, json!({"code": "schema_mismatch", "text": "1", "output": null}));
}
