//! What a call comes to: the one JSON object that a command prints, and the events that may come ahead of it.
//! These types own the shape of that JSON. They know nothing of how a session arrives at it.

mod body;
mod edits;
mod event;
mod gist;
mod json;
mod request;
mod step;
#[cfg(test)]
mod tests;
mod views;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

pub use body::{Body, View};
pub use event::{Event, EventFields, EventView, ToolCall};
pub use gist::Gist;
pub use json::{MaybeKnown, RawJson};
pub use request::{ApprovalView, DenialView, RequestDetail, RequestType, RequestView, SubjectView};
pub use step::*;
pub use views::*;

use super::{Code, Delivery, Failure, SessionName, to_json};

/// `B` is one view while a report is being made, and a [`Body`] from then on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "B: Deserialize<'de> + Default"))]
pub struct Report<B = Body> {
    #[serde(rename = "fields")]
    pub body: B,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl<B> Report<B> {
    /// A success.
    pub fn new(body: B) -> Self {
        Self { body, error: None, warnings: Vec::new() }
    }

    pub fn map<C>(self, change: impl FnOnce(B) -> C) -> Report<C> {
        Report { body: change(self.body), error: self.error, warnings: self.warnings }
    }

    pub fn failing(self, failure: Failure) -> Self {
        Self { error: Some(failure), ..self }
    }

    pub fn fails_with(&self, code: Code) -> bool {
        self.error.as_ref().is_some_and(|failure| failure.code == code)
    }

    pub fn exit_status(&self) -> u8 {
        self.error.as_ref().map_or(0, |failure| failure.code.exit_status())
    }
}

impl Report {
    /// A success that shows `view`.
    pub fn of(view: impl Into<View>) -> Self {
        Self::new(Body::new(view))
    }

    pub fn view(&self) -> &View {
        self.body.view()
    }

    pub fn turn(&self) -> Option<&TurnView> {
        if let View::Turn(turn) = self.view() { Some(turn) } else { None }
    }

    pub fn status(&self) -> Option<&StatusView> {
        if let View::Status(status) = self.view() { Some(status) } else { None }
    }

    pub fn session(&self) -> Option<&SessionName> {
        self.view().session()
    }

    /// Names the session first, unless the report names one already.
    pub fn about(self, session: &SessionName) -> Self {
        self.map(|body| body.about(session))
    }

    /// Sets `delivery`, as the last field if there is none yet.
    pub fn with_delivery(self, delivery: Delivery) -> Self {
        self.map(|body| body.with_delivery(delivery))
    }

    /// Sets `replayed`, as the last field if there is none yet.
    pub fn with_replayed(self, replayed: bool) -> Self {
        self.map(|body| body.with_replayed(replayed))
    }

    /// The object that is printed, as a tree.
    pub fn into_json(self) -> Value {
        let mut object = self.body.to_map();
        object.shift_insert(0, "ok".to_owned(), self.error.is_none().into());
        if let Value::Object(trailer) = to_json(self.trailer()) {
            object.extend(trailer);
        }
        Value::Object(object)
    }

    /// The object that is printed, on one line. No tree is built for it.
    pub fn to_line(&self) -> String {
        let ok = if self.error.is_none() { r#"{"ok":true}"# } else { r#"{"ok":false}"# };
        json::join_objects(&[ok, &self.body.to_text(), &json::to_text(&self.trailer())])
    }

    /// The object that is printed, for use inside another.
    pub fn to_raw(&self) -> RawJson {
        RawJson::from_text(self.to_line())
    }

    /// What is printed after the body's fields.
    fn trailer(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Trailer<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<Value>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
        }
        let session = self.session().map(SessionName::as_str);
        Trailer { error: self.error.as_ref().map(|failure| failure.to_json(session)), warnings: &self.warnings }
    }

    /// Reads a report inside a record. Serde buffers a record, and cannot give a [`Body`] its text from that buffer.
    pub(super) fn deserialize_stored<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<Self>>, D::Error> {
        let Some(report) = Option::<Map<String, Value>>::deserialize(from)? else { return Ok(None) };
        Deserialize::deserialize(Value::Object(report)).map_err(serde::de::Error::custom)
    }
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self::of(BareView::default()).failing(failure)
    }
}
