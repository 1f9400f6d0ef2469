//! Text that comes after its turn, and the quiet time that keeps it out of the next.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde_json::json;

use super::bench::{ACCEPTED, Bench, COMPLETED, text};
use crate::model::{AgentCommand, AgentEvent, Message, TurnEnd};

/// Returns whether the prompt went out at once.
fn offer_prompt(bench: &mut Bench) -> bool {
    bench.tell(AgentCommand::Prompt(Message::Text { text: "go".into(), attachable: 0..0, images: Vec::new() }));
    !bench.sent.is_empty()
}

fn say_in(bench: &mut Bench, message: &str, text: &str) {
    bench.update(json!({"sessionUpdate": "agent_message_chunk", "messageId": message, "content": {"text": text}}));
}

/// Plays a turn of one message, and returns whether its prompt was held back.
fn play(bench: &mut Bench, message: &str) -> bool {
    let was_held = !offer_prompt(bench);
    while bench.tick() {}
    say_in(bench, message, "answer");
    bench.stop("end_turn");
    assert!(bench.events().ends_with(&[text("answer"), COMPLETED]));
    was_held
}

#[test]
fn a_punctual_agent_is_soon_trusted_and_a_late_one_never_again() {
    let mut bench = Bench::ready();
    assert_eq!([(); 6].map(|()| play(&mut bench, "same")), [false, true, true, true, false, false]);
    assert!(!bench.tick(), "an idle agent has a timer");
    bench.say("tail");
    assert_eq!(bench.events(), [AgentEvent::LateText("tail".into())]);
    assert_eq!([(); 3].map(|()| play(&mut bench, "same")), [false, true, true]);
}

#[test]
fn late_text_prolongs_the_wait_but_not_for_ever() {
    let mut bench = Bench::ready();
    play(&mut bench, "a");
    assert!(!offer_prompt(&mut bench));
    let waits = (1..100).find(|_| {
        bench.say("more");
        bench.tick() && !bench.sent.is_empty()
    });
    assert_eq!(waits, Some(20));
    assert_eq!(bench.events(), [AgentEvent::LateText("more".repeat(20))]);
}

#[test]
fn a_unique_message_id_tells_late_text_even_in_the_next_turn() {
    let mut bench = Bench::ready();
    play(&mut bench, "a");
    play(&mut bench, "b");
    bench.prompt("go");
    say_in(&mut bench, "c", "one ");
    say_in(&mut bench, "b", "tail");
    say_in(&mut bench, "c", "two");
    assert_eq!(bench.events(), [ACCEPTED, text("one "), AgentEvent::LateText("tail".into()), text("two")]);
}

#[test]
fn a_silent_turn_waits_for_its_answer_and_ends_even_if_the_agent_exits() {
    let mut bench = Bench::ready();
    bench.prompt("go");
    bench.stop("end_turn");
    bench.say("all of it");
    while bench.tick() {}
    assert_eq!(bench.events(), [ACCEPTED, text("all of it"), COMPLETED]);

    bench.prompt("go");
    bench.stop("end_turn");
    bench.step(|driver, out| driver.exited(ExitStatus::from_raw(0), "", out));
    assert_eq!(bench.events(), [ACCEPTED, COMPLETED]);
}

#[test]
fn a_prompt_that_is_held_back_is_never_sent_after_a_cancel() {
    let mut bench = Bench::ready();
    play(&mut bench, "a");
    offer_prompt(&mut bench);
    bench.tell(AgentCommand::Interrupt);
    assert_eq!(bench.events(), [AgentEvent::TurnEnded(TurnEnd::Cancelled)]);
    assert!(bench.tick() && bench.sent.is_empty());
}
