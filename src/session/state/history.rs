//! Looking things up in the journal, so that the state need not grow with the past.

use serde_json::Value;

use crate::model::{
    Change, Code, Entry, Failure, Label, Outcome, Prompt, Record, Request, Rule, Timestamp, TurnNumber,
};

pub trait History {
    /// The latest record with this label.
    fn find(&self, label: &Label) -> Result<Option<Record>, Failure>;
}

/// The turn's prompt and the settings that it is to run with. `None` for a turn that the agent began.
pub fn prompt(history: &dyn History, turn: TurnNumber) -> Result<Option<(Prompt, Change)>, Failure> {
    let Some(Record { entry: Entry::Queued { prompt, change, .. }, .. }) = history.find(&Label::Prompt(turn))? else {
        return Ok(None);
    };
    let overruled = if change.is_empty() { None } else { history.find(&Label::Overruled(turn))? };
    let change = match overruled {
        Some(Record { entry: Entry::Overruled { change: later }, .. }) => later,
        _ => change,
    };
    Ok(Some((*prompt, *change)))
}

/// How and when the turn ended.
pub fn outcome(history: &dyn History, turn: TurnNumber) -> Result<Option<(Outcome, Timestamp)>, Failure> {
    Ok(match history.find(&Label::Outcome(turn))? {
        Some(Record { entry: Entry::Ended(outcome), at, .. }) => Some((*outcome, at)),
        _ => None,
    })
}

/// The request with this id or whole digest, and its input.
pub fn request(history: &dyn History, name: &str) -> Result<(Request, Value), Failure> {
    let id = crate::model::head(name, Request::ID_LENGTH);
    match history.find(&Label::Request(id.to_owned()))? {
        Some(Record { entry: Entry::Requested { request, input }, .. }) if name == id || name == request.digest => {
            Ok((*request, input))
        }
        _ => Err(Failure::new(Code::UnknownRequest, format!("there is no request {name:?}"))),
    }
}

/// The turn that this call queued.
pub fn sent_by(history: &dyn History, call: &str) -> Result<Option<TurnNumber>, Failure> {
    let record = history.find(&Label::Call(call.to_owned()))?;
    Ok(record.filter(|record| matches!(record.entry, Entry::Queued { .. })).and_then(|record| record.turn))
}

/// The rules that `--always` added for the request with this id or digest. `None` if it was not decided in that way.
pub fn added_rules(history: &dyn History, name: &str) -> Result<Option<Vec<Rule>>, Failure> {
    let decision = history.find(&Label::Decision(request(history, name)?.0.id().to_owned()))?;
    Ok(if let Some(Entry::Decided { added_rules, .. }) = decision.map(|record| record.entry) {
        added_rules
    } else {
        None
    })
}
