//! The values that an argument can take. Sessions are read from disk: nothing is started, and no sidecar is asked.

use std::fmt;

use serde_json::Value;

use super::place::Place;
use crate::agents::registry;
use crate::cli::input::config::Config;
use crate::cli::output::{harmless, request_in_brief};
use crate::client::Stored;
use crate::model::Kind;
use crate::store::Home;

const LATEST_TURNS: usize = 20;
const REMARK_WIDTH: usize = 60;

pub struct Offer {
    value: String,
    remark: String,
}

impl Offer {
    fn new(value: impl ToString, remark: impl ToString) -> Self {
        Self { value: value.to_string(), remark: remark.to_string() }
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{}", self.value, harmless::line(&self.remark, REMARK_WIDTH))
    }
}

pub fn at(place: &Place) -> Vec<Offer> {
    let Place { verb, arg, ref operands, typed } = *place;
    let session = operands.first().copied().unwrap_or_default();
    let mut offers = match (arg.get_id().as_str(), typed.split_once(':')) {
        ("turns", Some((name, _))) => turns(name, &format!("{name}:")),
        ("name" | "names" | "fork" | "turns", _) => sessions(typed),
        ("turn", _) => turns(session, ""),
        ("request", _) => requests(session, |kind| (kind == "question") == (verb == "answer")),
        ("id", _) if operands.last() == Some(&"request") => requests(session, |_| true),
        ("answers", _) => options(operands),
        ("task", _) => (listed(session, "tasks").iter())
            .map(|task| Offer::new(text(&task["id"]), text(&task["description"])))
            .collect(),
        ("provider", _) => providers(),
        ("allow" | "deny", _) => Kind::WORDS.iter().chain(&["none"]).map(|word| Offer::new(word, "")).collect(),
        _ => arg.get_possible_values().iter().map(|value| Offer::new(value.get_name(), "")).collect(),
    };
    // An agent chose some of these, and they are about to be put on a command line.
    let is_plain = |value: &str| harmless::line(value, usize::MAX) == value;
    offers.retain(|offer| offer.value.starts_with(typed) && is_plain(&offer.value));
    offers
}

fn sessions(start: &str) -> Vec<Offer> {
    let names = Home::from_env().and_then(|home| home.names()).unwrap_or_default();
    let describe =
        |stored: Stored| format!("{}, {}", text(&stored.status().fields["state"]), stored.state.cwd.display());
    let fitting = names.iter().filter(|name| name.as_str().starts_with(start));
    fitting.map(|name| Offer::new(name, read(name.as_str()).map(describe).unwrap_or_default())).collect()
}

/// The newest first.
fn turns(session: &str, prefix: &str) -> Vec<Offer> {
    let Some(stored) = read(session) else { return Vec::new() };
    let offer = |number| {
        let turn = stored.turn(Some(number)).ok()?.into_json();
        Some(Offer::new(format!("{prefix}{number}"), format!("{} {}", text(&turn["status"]), text(&turn["text"]))))
    };
    stored.state.turns().rev().take(LATEST_TURNS).filter_map(offer).collect()
}

fn requests(session: &str, of_type: impl Fn(&str) -> bool) -> Vec<Offer> {
    let open = listed(session, "requests").into_iter().filter(|request| of_type(text(&request["type"])));
    open.map(|request| Offer::new(text(&request["id"]), request_in_brief(&request))).collect()
}

/// What the first question that has no answer yet offers.
fn options(operands: &[&str]) -> Vec<Offer> {
    let [session, id, answers @ ..] = operands else { return Vec::new() };
    let request = listed(session, "requests").into_iter().find(|request| request["id"] == *id).unwrap_or_default();
    let options = request["questions"][answers.len()]["options"].as_array().into_iter().flatten();
    options.map(|option| Offer::new(text(option), "")).collect()
}

fn providers() -> Vec<Offer> {
    let config = Config::load().unwrap_or_default();
    let named = config.agent_names().filter(|name| registry::find(name).is_err());
    let built_in = registry::PROVIDERS.iter().filter(|known| known.name != registry::BY_COMMAND);
    named
        .map(|name| Offer::new(name, "from config.toml"))
        .chain(built_in.map(|known| Offer::new(known.name, "")))
        .collect()
}

/// A list in the session's status.
fn listed(session: &str, field: &str) -> Vec<Value> {
    match read(session).and_then(|stored| stored.status().fields.remove(field)) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

fn read(session: &str) -> Option<Stored> {
    Stored::read(&Home::from_env().ok()?.session(&session.parse().ok()?)).ok()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
