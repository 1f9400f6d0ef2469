//! A command's result, with what `--format text` needs to know beyond its report.

use std::time::SystemTime;

use serde::Serialize;

use super::checkup::Checkup;
use crate::client::Listed;
use crate::model::{Body, Concern, RawJson, Report, Span, Timestamp};

pub struct Printout {
    pub report: Report,
    pub layout: TextLayout,
}

pub enum TextLayout {
    /// As suits the report's view.
    View,
    /// What `doctor` found, with the report's warnings among it.
    Checkup(Box<Checkup>),
    /// The answer of each of these turns.
    Turns(Vec<Report>),
    /// A table of these sessions.
    Sessions(Vec<SessionRow>),
}

/// A session, with what it needs.
pub struct SessionRow {
    pub report: Report,
    pub concerns: Vec<Concern>,
}

impl SessionRow {
    /// How far back failures, losses and denials count, unless `--since` says otherwise.
    pub const RECENT: Span = Span::seconds(24 * 3600);

    /// With the concerns that still go on, or that arose within `since`.
    pub fn since(listed: Listed, since: Span) -> Self {
        let mut concerns = listed.concerns();
        concerns.retain(|concern| is_within(concern, since));
        Self { report: listed.report, concerns }
    }
}

/// With its recent concerns, and those of its last turn however long ago that was.
impl From<Listed> for SessionRow {
    fn from(listed: Listed) -> Self {
        let last_turn = listed.report.status().and_then(|status| Some(status.last_turn.as_ref()?.turn));
        let mut concerns = listed.concerns();
        concerns.retain(|concern| is_within(concern, Self::RECENT) || concern.turn == last_turn);
        Self { report: listed.report, concerns }
    }
}

fn is_within(concern: &Concern, since: Span) -> bool {
    let age = concern.at.map(|at| Timestamp::from(SystemTime::now()).since(at.timestamp()));
    age.zip(since.length()).is_none_or(|(age, since)| age < since)
}

impl From<Report> for Printout {
    fn from(report: Report) -> Self {
        Self { report, layout: TextLayout::View }
    }
}

impl Printout {
    pub fn of_sessions(rows: Vec<SessionRow>) -> Self {
        #[derive(Serialize)]
        struct Sessions {
            sessions: Vec<RawJson>,
        }
        let body = Body::custom(&Sessions { sessions: rows.iter().map(|row| row.report.to_raw()).collect() });
        Self { report: Report::new(body), layout: TextLayout::Sessions(rows) }
    }
}
