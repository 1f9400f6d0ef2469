//! The table of `list`. A name is never cut, since the next command needs it, and neither is a request's id.

use std::path::Path;
use std::time::Duration;

use super::layout::or_dash;
use super::printout::SessionRow;
use super::{figures, sanitize};
use crate::model::{
    Attention, Code, Concern, Gist, Kind, RequestView, Spending, SpendingView, StatusView, SubjectView, Timestamp, Utc,
};

const GAP: usize = 2;
/// Enough for a request's id and the start of its preview, or for any code and its turn.
const MIN_NEEDS_COLUMNS: usize = 35;
/// An optional column is shown only if it leaves the needs this much, or all that they take.
const AMPLE_NEEDS_COLUMNS: usize = 60;
const MAX_CELL_COLUMNS: usize = 240;
/// A later release's state may be any word.
const MAX_STATE_COLUMNS: usize = 12;

const BETWEEN_NEEDS: &str = "; ";

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// A long name gets a line of its own, and so do needs that do not fit together.
    Person,
    /// A session is exactly one row, even if that is too wide.
    Script,
}

/// A phrase that is safe to show.
struct Need {
    text: String,
    /// The columns of the start that is never cut off, and of the mark after it.
    least: usize,
}

impl Need {
    fn new(word: &str, rest: &str) -> Self {
        Self { text: sanitize::fit(&format!("{word}{rest}"), MAX_CELL_COLUMNS), least: sanitize::width(word) + 1 }
    }

    fn cut(&self, columns: usize) -> String {
        sanitize::cut(&self.text, columns.max(self.least))
    }
}

/// The longest needs are cut first. The result is wider than `columns` only if their words alone are.
fn joined(needs: &[Need], columns: usize) -> String {
    let each_within = |most| needs.iter().map(|need| need.cut(most)).collect::<Vec<_>>().join(BETWEEN_NEEDS);
    let longest = needs.iter().map(|need| sanitize::width(&need.text)).max().unwrap_or(0);
    let mut tries = (0..=longest.min(columns)).rev().map(each_within);
    tries.find(|all| sanitize::width(all) <= columns).unwrap_or_else(|| each_within(0))
}

/// The cells between a session's name and its needs.
struct Column {
    heading: &'static str,
    cells: Vec<String>,
    /// It is left out where there is no room for it.
    is_optional: bool,
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().map(|cell| sanitize::width(cell)).fold(self.heading.len(), usize::max) + GAP
    }
}

pub fn table(rows: &[SessionRow], reader: Reader, width: usize, now: Timestamp) -> String {
    let names: Vec<_> = rows.iter().map(|row| or_dash(row.report.session())).collect();
    let needs: Vec<_> = rows.iter().map(|row| needs(row, now)).collect();
    let longest_need = needs.iter().map(|needs| sanitize::width(&joined(needs, usize::MAX))).max().unwrap_or(0);
    let room = |for_needs| width.saturating_sub(longest_need.clamp("NEEDS".len(), for_needs));
    let total = |columns: &[Column]| columns.iter().map(Column::width).sum::<usize>();

    let mut columns = columns(rows, now);
    let required: usize = columns.iter().filter(|column| !column.is_optional).map(Column::width).sum();
    let fitting = names.iter().map(|name| name.len() + GAP).filter(|name| name + required <= room(MIN_NEEDS_COLUMNS));
    let name_width = fitting.fold("NAME".len() + GAP, usize::max);
    let widest_name = match reader {
        Reader::Person => name_width,
        Reader::Script => names.iter().map(|name| name.len() + GAP).fold(name_width, usize::max),
    };
    while widest_name + total(&columns) > room(AMPLE_NEEDS_COLUMNS)
        && let Some(last) = columns.iter().rposition(|column| column.is_optional)
    {
        columns.remove(last);
    }

    let widths: Vec<_> = columns.iter().map(Column::width).collect();
    let start = name_width + widths.iter().sum::<usize>();
    let needs_width = width.saturating_sub(start).max(MIN_NEEDS_COLUMNS / 2);
    let line = |name: &str, cells: Vec<&str>, needs: &[Need]| {
        let aligned: String = cells.iter().zip(&widths).map(|(cell, width)| padded(cell, *width)).collect();
        let gap = " ".repeat(GAP);
        match reader {
            Reader::Person => {
                let name = match name.len() + GAP > name_width {
                    true => format!("{name}\n{:name_width$}", ""),
                    false => padded(name, name_width),
                };
                let fit_together = sanitize::width(&joined(needs, usize::MAX)) <= needs_width;
                let separator = if fit_together { BETWEEN_NEEDS.to_owned() } else { format!("\n{:start$}", "") };
                let needs: Vec<_> = needs.iter().map(|need| need.cut(needs_width)).collect();
                format!("{name}{aligned}{}\n", needs.join(&separator))
            }
            Reader::Script => {
                let after =
                    |cells: String| format!("{cells}{}", joined(needs, width.saturating_sub(sanitize::width(&cells))));
                let row = after(padded(&format!("{name}{gap}"), name_width) + &aligned);
                // A row that is too wide gives up its alignment.
                let row =
                    if sanitize::width(&row) <= width { row } else { after(format!("{name} {} ", cells.join(" "))) };
                row + "\n"
            }
        }
    };
    let mut table = line("NAME", columns.iter().map(|column| column.heading).collect(), &[Need::new("NEEDS", "")]);
    for (place, (name, needs)) in names.iter().zip(&needs).enumerate() {
        let needs = if needs.is_empty() { &[Need::new("-", "")] } else { needs.as_slice() };
        table += &line(name, columns.iter().map(|column| column.cells[place].as_str()).collect(), needs);
    }
    table
}

fn padded(cell: &str, width: usize) -> String {
    format!("{cell}{}", " ".repeat(width.saturating_sub(sanitize::width(cell))))
}

fn columns(rows: &[SessionRow], now: Timestamp) -> Vec<Column> {
    let column = |heading, is_optional, most, cell: &dyn Fn(&StatusView) -> Option<String>| {
        let cells = rows.iter().map(|row| sanitize::fit(&or_dash(row.report.status().and_then(cell)), most));
        Column { heading, cells: cells.collect(), is_optional }
    };
    let age = |status: &StatusView| status.updated_at.known().map(|at| figures::age(now.since(at.timestamp())));
    let state =
        |status: &StatusView| Some(if status.attached { "attached".to_owned() } else { status.state.to_string() });
    let agent = |status: &StatusView| Some(status.fallback.as_ref().unwrap_or(&status.provider).to_string());
    vec![
        column("STATE", false, MAX_STATE_COLUMNS, &state),
        column("AGE", false, MAX_CELL_COLUMNS, &age),
        column("COST", false, MAX_STATE_COLUMNS, &cost),
        column("AGENT", true, MAX_CELL_COLUMNS, &agent),
        column("DIRECTORY", true, MAX_CELL_COLUMNS, &|status| Some(status.cwd.display().to_string())),
    ]
}

/// In dollars if the agent reports them. A sidecar of 0.1.0 has only `usage`.
fn cost(status: &StatusView) -> Option<String> {
    let spent = if status.spent == SpendingView::default() { Spending::of(status.usage).into() } else { status.spent };
    figures::dollars(spent.usd).or_else(|| Some(format!("{} tok", figures::tokens(spent.tokens)?)))
}

/// Concerns of one kind and code share a phrase.
fn needs(SessionRow { report, concerns }: &SessionRow, now: Timestamp) -> Vec<Need> {
    let (requests, cwd) = (report.view().requests(), report.status().map(|status| status.cwd.as_path()));
    let mut needs: Vec<_> = requests.first().map(|first| request(first, cwd)).into_iter().collect();
    if requests.len() > 1 {
        needs.push(Need::new(&format!("{} requests", requests.len()), " in all"));
    }
    for group in concerns.chunk_by(|a, b| (a.kind, &a.code) == (b.kind, &b.code)) {
        let Concern { kind, code, turn, .. } = &group[0];
        let paused_until = report.status().and_then(|status| status.paused_until);
        let rest = match (kind, code, paused_until) {
            (Attention::Request, ..) => continue,
            (Attention::Paused, _, Some(until)) => format!(" until {}", time(until, now)),
            (Attention::Stalled, Some(code), _) if *code == Code::Timeout => ": no answer".to_owned(),
            (Attention::Stalled, ..) => ": no sidecar".to_owned(),
            (Attention::Failed, Some(code), _) if turn.is_none() => format!(": {code}"),
            (Attention::Failed, Some(code), _) => format!(": {code}{}", turns(group)),
            _ => turns(group),
        };
        needs.push(Need::new(kind.as_str(), &rest));
    }
    if let Some(status) =
        report.status().filter(|status| status.queued > 0 && (status.attached || status.held_by.is_some()))
    {
        let holder = status.held_by.map_or("its client".to_owned(), |pid| format!("pid {pid}"));
        needs.push(Need::new(&format!("{} queued", status.queued), &format!(" until {holder} quits")));
    }
    needs
}

/// Its id, and what it is about.
fn request(request: &RequestView, cwd: Option<&Path>) -> Need {
    let subject = match &request.subject {
        SubjectView::Questions { questions } => questions.first().map(|first| first.question.clone()),
        SubjectView::Approval(approval) => {
            let kind = approval.kind.as_ref().and_then(|kind| kind.known().copied()).unwrap_or(Kind::Other);
            let directory = cwd.filter(|_| matches!(kind, Kind::Read | Kind::Edit));
            let gist = approval.preview.as_deref().map(|preview| Gist::of_preview(kind, preview, approval.truncated));
            let deed = gist.as_ref().and_then(|gist| gist.deed(directory));
            deed.or_else(|| match (&approval.tool, gist.map(|gist| gist.subject(directory))) {
                (Some(tool), Some(subject)) if kind != Kind::Shell => Some(format!("{tool}: {subject}")),
                (tool, subject) => subject.or(tool.clone()),
            })
        }
    };
    // The space keeps the mark of a cut apart from the id.
    Need::new(&format!("request {} ", request.id), &subject.unwrap_or_default())
}

fn turns(group: &[Concern]) -> String {
    let numbers: Vec<_> = group.iter().filter_map(|concern| concern.turn).map(|turn| turn.to_string()).collect();
    match numbers.as_slice() {
        [] => String::new(),
        [only] => format!(" (turn {only})"),
        _ => format!(" (turns {})", numbers.join(", ")),
    }
}

/// The date is left out where the time of day can only mean the coming one.
fn time(at: Utc, now: Timestamp) -> String {
    let whole = figures::minute(at);
    let is_near = at.timestamp() > now && at.timestamp().since(now) < Duration::from_secs(12 * 3600);
    whole.split_once(' ').filter(|_| is_near).map_or(whole.as_str(), |(_, time)| time).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_queue_behind_a_person_says_whom_it_waits_for() {
        let fields = json!({"session": "a", "state": "idle", "queued": 2, "attached": true, "held_by": 77});
        let report = serde_json::from_str(&json!({"fields": fields}).to_string()).unwrap();
        let table = table(&[SessionRow { report, concerns: Vec::new() }], Reader::Script, 60, Timestamp(0));
        assert_eq!(table, "NAME  STATE     AGE  COST  NEEDS\na     attached  -    -     2 queued until pid 77 quits\n");
    }
}
