//! A command's result, with what `--format text` needs to know beyond its report.

use serde::Serialize;

use super::checkup::Checkup;
use crate::model::{Body, RawJson, Report};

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
    Sessions(Vec<Report>),
}

impl From<Report> for Printout {
    fn from(report: Report) -> Self {
        Self { report, layout: TextLayout::View }
    }
}

impl Printout {
    pub fn of_sessions(statuses: Vec<Report>) -> Self {
        #[derive(Serialize)]
        struct Sessions {
            sessions: Vec<RawJson>,
        }
        let body = Body::custom(&Sessions { sessions: statuses.iter().map(Report::to_raw).collect() });
        Self { report: Report::new(body), layout: TextLayout::Sessions(statuses) }
    }
}
