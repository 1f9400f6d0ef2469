//! The fields of a report: a typed view for code to read, and for a report that came as JSON, that JSON to print.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::json::{RawJson, join_objects, merge_objects, to_text};
use super::request::RequestView;
use super::views::*;
use crate::model::{Delivery, SessionName, to_json};

/// Declares [`View`], so that no view can be left out of its conversions or its parsing.
macro_rules! views {
    ($name:ident { $($variant:ident($view:ty),)+ }) => {
        /// What a report shows.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum $name {
            $($variant(Box<$view>),)+
            /// Also stands for any view that this release does not know.
            Bare(BareView),
        }

        $(impl From<$view> for $name {
            fn from(view: $view) -> Self {
                Self::$variant(Box::new(view))
            }
        })+

        impl $name {
            /// Serde's `untagged` would do the same, but builds a tree first.
            fn parse(json: &RawJson) -> Self {
                $(if let Some(view) = json.parse() {
                    return Self::$variant(view);
                })+
                Self::Bare(json.parse().unwrap_or_default())
            }
        }
    };
}

// The JSON has no tag. It is read as the first of these whose required fields it has, so a view must lack a required
// field of each one before it.
views! {
    View {
        Turn(TurnView),
        Status(StatusView),
        Cancel(CancelView),
        Rewind(RewindView),
        Inspection(InspectionView),
    }
}

impl From<BareView> for View {
    fn from(view: BareView) -> Self {
        Self::Bare(view)
    }
}

impl View {
    pub fn session(&self) -> Option<&SessionName> {
        match self {
            Self::Turn(view) => Some(&view.session),
            Self::Status(view) => Some(&view.session),
            Self::Cancel(view) => Some(&view.session),
            Self::Rewind(view) => Some(&view.session),
            Self::Inspection(view) => Some(&view.session),
            Self::Bare(view) => view.session.as_ref(),
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        if let Self::Inspection(view) = self { Some(&view.finding) } else { None }
    }

    /// The requests that are open.
    pub fn requests(&self) -> &[RequestView] {
        match self {
            Self::Turn(view) => &view.requests,
            Self::Status(view) => &view.requests,
            Self::Cancel(_) | Self::Rewind(_) | Self::Inspection(_) | Self::Bare(_) => &[],
        }
    }

    /// Whether it says what became of the text that the call sent.
    pub fn has_delivery(&self) -> bool {
        matches!(self, Self::Turn(_) | Self::Bare(BareView { delivery: Some(_), .. }))
    }

    /// Whether the call repeated an earlier one's key, and so did nothing.
    pub fn is_replayed(&self) -> bool {
        let replayed = match self {
            Self::Turn(view) => Some(view.replayed),
            Self::Status(view) => view.replayed,
            Self::Cancel(view) => view.replayed,
            Self::Rewind(view) => view.replayed,
            Self::Inspection(view) => view.replayed,
            Self::Bare(view) => view.replayed,
        };
        replayed == Some(true)
    }
}

/// A sidecar or a journal may be of another release, with fewer fields, more fields or another order. So a body that
/// was read keeps its JSON, and is written as it came.
#[derive(Debug, Clone)]
pub struct Body {
    view: View,
    /// An object, from which `view` was parsed.
    source: Option<RawJson>,
}

impl Body {
    pub fn new(view: impl Into<View>) -> Self {
        Self { view: view.into(), source: None }
    }

    /// A body with the fields of a struct that is only printed. Its view is a bare one.
    pub fn custom(fields: &impl Serialize) -> Self {
        let source = RawJson::of(fields);
        Self { view: View::Bare(source.parse().unwrap_or_default()), source: Some(source) }
    }

    fn parse(source: RawJson) -> Self {
        Self { view: View::parse(&source), source: Some(source) }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Every field, known or not.
    pub fn to_map(&self) -> Map<String, Value> {
        if let Value::Object(fields) = to_json(self) { fields } else { Map::new() }
    }

    pub(super) fn to_text(&self) -> Cow<'_, str> {
        self.source.as_ref().map_or_else(|| to_text(&self.view).into(), |source| source.as_str().into())
    }

    /// These fields and those of `newer`, which win.
    pub fn merged(self, newer: &impl Serialize) -> Self {
        Self::parse(merge_objects(&self.to_text(), &to_text(newer)))
    }

    /// These fields and then those of `more`, which must have other names. No tree is built, and the view stays.
    pub fn extended(self, more: &impl Serialize) -> Self {
        let source = RawJson::from_text(join_objects(&[&self.to_text(), &to_text(more)]));
        Self { source: Some(source), ..self }
    }

    pub(super) fn about(self, session: &SessionName) -> Self {
        if self.view.session().is_some() {
            return self;
        }
        Self::new(BareView::about(session)).merged(&self)
    }

    pub(super) fn with_delivery(mut self, delivery: Delivery) -> Self {
        match (&mut self.view, &self.source) {
            (View::Turn(view), None) => view.delivery = delivery.into(),
            _ => return self.merged(&BareView { delivery: Some(delivery.into()), ..BareView::default() }),
        }
        self
    }

    pub(super) fn with_replayed(mut self, replayed: bool) -> Self {
        match (&mut self.view, &self.source) {
            (View::Turn(view), None) => view.replayed = replayed,
            _ => return self.merged(&BareView { replayed: Some(replayed), ..BareView::default() }),
        }
        self
    }
}

impl Default for Body {
    fn default() -> Self {
        Self::new(BareView::default())
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.to_text() == other.to_text()
    }
}

impl Serialize for Body {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.source {
            Some(source) => source.serialize(serializer),
            None => self.view.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = RawJson::deserialize(deserializer)?;
        if source.as_str().starts_with('{') { Ok(Self::parse(source)) } else { Err(Error::custom("expected a map")) }
    }
}
