//! The ACP providers that need nothing installed, through the real binary: a scripted agent, the demo, and a
//! fake of Cursor.

mod cursor;
mod demo;
mod login;
mod outcomes;
mod providers;
mod rules;
#[path = "../support/mod.rs"]
mod support;

/// Whether one of the reply's warnings holds `words`.
fn warns(reply: &support::Reply, words: &str) -> bool {
    reply["warnings"].as_array().into_iter().flatten().any(|warning| warning.as_str().unwrap().contains(words))
}
