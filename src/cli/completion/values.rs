//! The values that an argument can take. Sessions are read from disk: nothing is started, and no sidecar is asked.

use std::fmt;

use super::position::Position;
use crate::agents::registry;
use crate::cli::output::{request_summary, sanitize};
use crate::client::Stored;
use crate::config::Config;
use crate::model::{Kind, MaybeKnown, RequestType, RequestView, StatusView, SubjectView};
use crate::store::Home;

const LATEST_TURNS: usize = 20;
const MAX_DESCRIPTION_CHARS: usize = 60;

pub struct Candidate {
    value: String,
    description: String,
}

impl Candidate {
    fn new(value: impl ToString, description: impl ToString) -> Self {
        Self { value: value.to_string(), description: description.to_string() }
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{}", self.value, sanitize::line(&self.description, MAX_DESCRIPTION_CHARS))
    }
}

pub fn at(position: &Position) -> Vec<Candidate> {
    let Position { verb, arg, ref operands, typed } = *position;
    let session = operands.first().copied().unwrap_or_default();
    let mut candidates = match (arg.get_id().as_str(), typed.split_once(':')) {
        ("turns", Some((name, _))) => turns(name, &format!("{name}:")),
        ("name" | "names" | "fork" | "turns", _) => sessions(typed),
        ("turn", _) => turns(session, ""),
        ("request", _) => {
            requests(session, |request| (request.request_type == RequestType::Question) == (verb == "answer"))
        }
        ("id", _) if operands.last() == Some(&"request") => requests(session, |_| true),
        ("answers", _) => options(operands).unwrap_or_default(),
        ("task", _) => tasks(session),
        ("provider", _) => providers(),
        ("on_limit", _) => limit_policies(typed),
        ("budget" | "turn_budget", _) => amounts(typed),
        ("allow" | "deny", _) => Kind::WORDS.iter().chain(&["none"]).map(|word| Candidate::new(word, "")).collect(),
        _ => arg.get_possible_values().iter().map(|value| Candidate::new(value.get_name(), "")).collect(),
    };
    // An agent chose some of these, and they are about to be put on a command line.
    let is_plain = |value: &str| sanitize::line(value, usize::MAX) == value;
    candidates.retain(|candidate| candidate.value.starts_with(typed) && is_plain(&candidate.value));
    candidates
}

fn sessions(start: &str) -> Vec<Candidate> {
    let names = Home::from_env().and_then(|home| home.names()).unwrap_or_default();
    let describe = |status: StatusView| format!("{}, {}", status.state, status.cwd.display());
    let fitting = names.iter().filter(|name| name.as_str().starts_with(start));
    fitting.map(|name| Candidate::new(name, status(name.as_str()).map(describe).unwrap_or_default())).collect()
}

/// The newest first.
fn turns(session: &str, prefix: &str) -> Vec<Candidate> {
    let Some(stored) = read(session) else { return Vec::new() };
    let candidate = |number| {
        let report = stored.turn(Some(number)).ok()?;
        let turn = report.turn()?;
        Some(Candidate::new(format!("{prefix}{number}"), format!("{} {}", turn.status, turn.text)))
    };
    stored.state.turns().rev().take(LATEST_TURNS).filter_map(candidate).collect()
}

fn requests(session: &str, is_wanted: impl Fn(&RequestView) -> bool) -> Vec<Candidate> {
    let open = status(session).into_iter().flat_map(|status| status.requests).filter(is_wanted);
    open.map(|request| Candidate::new(&request.id, request_summary(&request))).collect()
}

/// The options of the first question that has no answer yet.
fn options(operands: &[&str]) -> Option<Vec<Candidate>> {
    let [session, id, answers @ ..] = operands else { return None };
    let request = status(session)?.requests.into_iter().find(|request| request.id == *id)?;
    let SubjectView::Questions { questions } = request.subject else { return None };
    Some(questions.get(answers.len())?.options.iter().map(|option| Candidate::new(option, "")).collect())
}

fn tasks(session: &str) -> Vec<Candidate> {
    let tasks = status(session).map(|status| status.tasks).unwrap_or_default();
    tasks.iter().filter_map(MaybeKnown::known).map(|task| Candidate::new(&task.id, &task.description)).collect()
}

fn providers() -> Vec<Candidate> {
    let config = Config::load().unwrap_or_default();
    let named: Vec<_> =
        config.agent_names().filter(|name| !registry::is_reserved(name)).map(|it| it.as_str()).collect();
    let built_in = registry::PROVIDERS.iter().map(|entry| entry.name);
    let built_in = built_in.filter(|name| *name != registry::BY_COMMAND && !named.contains(name));
    let named = named.iter().map(|name| Candidate::new(name, "from config.toml"));
    named.chain(built_in.map(|name| Candidate::new(name, ""))).collect()
}

/// The next word of a list such as `codex,wait`.
fn limit_policies(typed: &str) -> Vec<Candidate> {
    let earlier = typed.trim_end_matches(|c| c != ',');
    let last_words = [Candidate::new("fail", "fail the turn"), Candidate::new("wait", "pause until the limit ends")];
    let whole = |next: Candidate| Candidate { value: format!("{earlier}{}", next.value), ..next };
    last_words.into_iter().chain(providers()).map(whole).collect()
}

/// The units that can follow the number that has been typed.
fn amounts(typed: &str) -> Vec<Candidate> {
    match typed.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default() {
        "" => vec![Candidate::new("none", "no budget")],
        number => ["usd", "k-tokens", "M-tokens"].map(|unit| Candidate::new(format!("{number}{unit}"), "")).into(),
    }
}

fn status(session: &str) -> Option<StatusView> {
    read(session)?.status().status().cloned()
}

fn read(session: &str) -> Option<Stored> {
    Stored::read(&Home::from_env().ok()?.session(&session.parse().ok()?)).ok()
}
