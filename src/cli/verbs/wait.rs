//! `wait`: for one turn, or for all or any of several.

use std::str::FromStr;

use clap::Args;

use crate::cli::hints;
use crate::cli::invocation::{Invocation, patience};
use crate::client::many::{self, Waited};
use crate::client::new_call;
use crate::model::{Call, Code, Failure, Op, Report, SessionName, TurnNumber};
use crate::store::Home;

#[derive(Args)]
pub struct Wait {
    /// A session's turn; without a number, the last one that a caller sent
    #[arg(value_name = "NAME[:TURN]", required = true)]
    turns: Vec<TurnName>,
    /// Until every one has ended or is waiting for you
    #[arg(long, group = "manner")]
    all: bool,
    /// Until one has; the rest are printed as `pending`
    #[arg(long, group = "manner")]
    any: bool,
    /// Print events and text deltas as JSON lines, and the result last
    #[arg(long, group = "manner")]
    stream: bool,
}

#[derive(Clone)]
struct TurnName(SessionName, Option<TurnNumber>);

impl FromStr for TurnName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, turn)) = text.split_once(':') else { return Ok(Self(text.parse()?, None)) };
        Ok(Self(name.parse()?, Some(turn.parse().map_err(|_| format!("{turn:?} is not a turn's number"))?)))
    }
}

impl Wait {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        match self.turns.as_slice() {
            turns if self.all || self.any => {
                let home = Home::from_env()?;
                let turns = turns.iter().map(|TurnName(name, turn)| (home.session(name), *turn)).collect();
                Ok(sum_up(many::wait(turns, self.any, invocation.begin_waiting(patience::TURN)), self.any))
            }
            &[TurnName(ref name, turn)] => {
                let call = Call { stream: self.stream, ..new_call(Op::Wait { turn }, None) };
                let mut client = invocation.client(name)?;
                Ok(invocation.attend(&mut client, call, patience::TURN))
            }
            _ => Err(Failure::new(Code::Usage, "several turns were named").with_hint("Add --all or --any")),
        }
    }
}

fn sum_up(Waited { mut returned, pending, cut_short }: Waited, any: bool) -> Report {
    returned.iter_mut().for_each(hints::sharpen);
    let failure_of = |turn: &Report| {
        let (failure, session) = (turn.error.as_ref()?, turn.fields.get("session")?.as_str()?);
        let hint = failure.to_json(Some(session))["hint"].as_str().map(str::to_owned);
        Some(Failure { message: format!("{session}: {failure}"), hint, ..failure.clone() })
    };
    let no_turn = returned.iter().filter(|turn| !turn.fields.contains_key("turn")).find_map(failure_of);
    let timeout = (!pending.is_empty() && (!any || returned.is_empty())).then(|| {
        let name = |turn: &Report| {
            let session = turn.fields.get("session").and_then(|name| name.as_str()).unwrap_or_default();
            turn.fields.get("turn").map_or_else(|| session.to_owned(), |number| format!("{session}:{number}"))
        };
        let names = pending.iter().map(name).collect::<Vec<_>>().join(" ");
        Failure::new(Code::Timeout, "the timeout passed; the turns in `pending` go on")
            .with_hint(format!("Go on waiting: sidecall wait --{} {names}", if any { "any" } else { "all" }))
    });
    let error = cut_short.or(no_turn).or(timeout).or_else(|| returned.iter().find_map(failure_of));
    let whole = |turns: Vec<Report>| turns.into_iter().map(Report::into_json).collect::<Vec<_>>();
    Report { error, ..Report::default() }.with("turns", whole(returned)).with("pending", whole(pending))
}
