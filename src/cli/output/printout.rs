//! A command's result, with what `--format text` needs to know beyond its report.

use crate::model::Report;

pub struct Printout {
    pub report: Report,
    pub layout: TextLayout,
}

pub enum TextLayout {
    /// As suits the report's view.
    View,
    /// Every field, even if the report has an error.
    Fields,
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
