use serde_json::{Value, json};

use super::dialect::{PiDialect, QUIRKS};
use crate::agents::acp::tests::bench::{ACCEPTED, Bench, COMPLETED, Setup, chunk, introduction, text};
use crate::agents::{Launch, LaunchContext, Vendor, acp};
use crate::model::{AgentEvent, Code, Failure};

const PROOF: &str = "/scratch/loaded.json";

/// The dialect alone, which needs no `pi` on PATH.
struct Extended;

impl Vendor for Extended {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        Ok(acp::launch(QUIRKS, PiDialect::new(Some(PROOF.into())), start))
    }
}

fn opened(proof: &str) -> Bench {
    let mut bench = Setup::default().start(&Extended);
    bench.files.insert(PROOF.into(), proof.to_owned());
    bench.answer("initialize", introduction());
    bench.events();
    bench.answer("session/new", json!({"sessionId": "s"}));
    bench
}

pub fn prompted() -> Bench {
    let mut bench = opened(r#"{"version": "1.10.0", "conversation": "s"}"#);
    bench.events();
    bench.prompt("go");
    bench
}

fn report(bench: &mut Bench, facts: Value) {
    let mut update = chunk("");
    update["_meta"] = json!({"piAcp": {"notify": {"level": facts.to_string()}}});
    bench.update(update);
}

#[test]
fn it_is_never_ready_without_proof_of_the_extension() {
    for proof in ["", "[", "7"] {
        assert_eq!(opened(proof).failure().code, Code::StartFailed);
    }
}

#[test]
fn another_version_of_pi_itself_is_warned_of() {
    let events = opened(r#"{"version": "2.0.0", "conversation": "s"}"#).events();
    assert!(events.iter().any(|event| matches!(event, AgentEvent::Unverified(text) if text.contains("2.0.0"))));
}

#[test]
fn only_the_reply_that_succeeds_is_the_answer() {
    let mut bench = prompted();
    bench.say("banner");
    report(&mut bench, json!({"began": true}));
    bench.say("half");
    report(&mut bench, json!({"stopReason": "error", "errorMessage": "500: down"}));
    bench.say("Retrying");
    report(&mut bench, json!({"began": true}));
    bench.say("whole");
    report(&mut bench, json!({"stopReason": "stop"}));
    bench.stop("end_turn");
    let [banner, retrying] = ["banner", "Retrying"].map(|notice| AgentEvent::Notice(notice.to_owned()));
    let taken_back = AgentEvent::Message(String::new());
    assert_eq!(bench.events(), [banner, ACCEPTED, text("half"), retrying, taken_back, text("whole"), COMPLETED]);
}

#[test]
fn a_turn_of_which_nothing_is_reported_fails() {
    let mut bench = prompted();
    bench.stop("end_turn");
    assert_eq!(bench.failure().code, Code::AgentError);
}
