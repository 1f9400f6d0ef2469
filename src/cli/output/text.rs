//! `--format text`: reports, requests and events in words. It returns strings, and prints nothing.

use std::io::Stderr;
use std::time::{Duration, SystemTime};

use super::layout::{self, or_dash, plain};
use super::printout::{Printout, TextLayout};
use super::sanitize;
use super::stream::Stream;
use super::style::Style;
use crate::model::{
    ApprovalView, DenialView, Event, EventFields, Finding, HistoryEntry, Kind, Question, Report, RequestView,
    SessionName, SubjectView, Timestamp, ToolCall, Utc,
};

const MAX_WAITING_CHARS: usize = 60;
const MAX_DENIAL_CHARS: usize = 240;

/// What goes to stdout.
pub fn result(Printout { report, layout }: &Printout) -> String {
    match layout {
        TextLayout::View => view(report),
        TextLayout::Checkup(checkup) => checkup.text(&report.warnings),
        TextLayout::Turns(turns) => turns.iter().map(titled_answer).collect(),
        TextLayout::Sessions(sessions) => sessions_table(sessions),
    }
}

fn view(report: &Report) -> String {
    match (report.turn(), report.view().finding()) {
        (Some(turn), _) => answer(&turn.text),
        (_, Some(Finding::History(turns))) => turns.iter().map(history_entry).collect(),
        _ if report.error.is_some() => String::new(),
        _ => fields(report),
    }
}

fn fields(report: &Report) -> String {
    let mut fields = report.body.to_map();
    layout::single_list(&fields).unwrap_or_else(|| {
        // Open requests go to stderr, with the remarks.
        fields.shift_remove("requests");
        layout::outline(&fields)
    })
}

fn answer(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

fn titled_answer(report: &Report) -> String {
    let (session, turn) = (or_dash(report.session()), or_dash(report.turn().map(|turn| turn.turn)));
    format!("==> {session}:{turn} <==\n{}", view(report))
}

fn history_entry(entry: &HistoryEntry) -> String {
    let prompt: String = entry.prompt.iter().flat_map(|text| text.lines()).map(|line| format!("> {line}\n")).collect();
    let status = if entry.rewound { "rewound".to_owned() } else { entry.status.to_string() };
    format!("==> turn {}, {status} <==\n{prompt}{}", entry.turn, answer(&entry.text))
}

fn sessions_table(sessions: &[Report]) -> String {
    let row = |report: &Report| {
        let status = report.status();
        let last_turn = status.and_then(|status| status.last_turn.as_ref());
        let waiting = match report.view().requests().first() {
            Some(open) => format!("{} {}", open.id, request_summary(open)),
            None => or_dash(report.error.as_ref()),
        };
        vec![
            or_dash(report.session()),
            or_dash(status.map(|status| &status.state)),
            or_dash(status.map(|status| &status.provider)),
            or_dash(last_turn.map(|last| match status.and_then(|status| status.paused_until) {
                Some(until) => format!("{} paused until {until}", last.turn),
                None => format!("{} {}", last.turn, last.status),
            })),
            or_dash(status.map(|status| status.queued)),
            or_dash(status.and_then(|status| status.updated_at.known().copied()).map(age)),
            or_dash(status.map(|status| status.cwd.display())),
            sanitize::line(&waiting, MAX_WAITING_CHARS),
        ]
    };
    let heading = ["NAME", "STATE", "PROVIDER", "LAST TURN", "QUEUED", "UPDATED", "DIRECTORY", "WAITING FOR YOU"];
    layout::table(heading.map(str::to_owned).into(), sessions.iter().map(row))
}

fn age(at: Utc) -> String {
    let elapsed = Timestamp::from(SystemTime::now()).since(at.timestamp()).as_secs();
    let whole = humantime::format_duration(Duration::from_secs(elapsed)).to_string();
    format!("{} ago", whole.split(' ').next().unwrap_or_default())
}

/// What goes to stderr: open requests, denials, warnings and the error.
pub fn remarks(Printout { report, layout }: &Printout, stderr: &Stream<Stderr>) -> String {
    let session = report.session().map(SessionName::as_str);
    let hint = report.error.as_ref().map(|failure| failure.hint_for(session));
    let on_report = |report| remarks_on(report, hint.as_deref(), stderr);
    let mut out = match layout {
        TextLayout::Turns(turns) => turns.iter().map(on_report).collect(),
        TextLayout::Sessions(sessions) => sessions.iter().map(|session| warnings(session, stderr)).collect(),
        TextLayout::View | TextLayout::Checkup(_) => String::new(),
    };
    if !matches!(layout, TextLayout::Checkup(_)) {
        out += &on_report(report);
    }
    if let Some((failure, hint)) = report.error.as_ref().zip(hint.as_deref()) {
        out += &labelled(&format!("error ({})", failure.code), Style::Red, &failure.message, stderr);
        out += &labelled("hint", Style::Cyan, hint, stderr);
    }
    out
}

/// A request's hint is left out if it is the `final_hint`, which comes after the error anyway.
fn remarks_on(report: &Report, final_hint: Option<&str>, stderr: &Stream<Stderr>) -> String {
    let mut out = String::new();
    for open in report.view().requests() {
        out += &match &open.subject {
            SubjectView::Questions { questions } => questions.iter().map(|one| question(one, stderr)).collect(),
            SubjectView::Approval(asked) => approval(asked, stderr),
        };
        if let Some(hint) = report.session().map(|session| open.how_to_decide(session))
            && Some(hint.as_str()) != final_hint
        {
            out += &labelled("hint", Style::Cyan, &hint, stderr);
        }
    }
    for denial in report.turn().iter().flat_map(|turn| &turn.denied) {
        let words = format!("{} (by {})", sanitize::line(&denial_summary(denial), MAX_DENIAL_CHARS), denial.by);
        out += &labelled("denied", Style::Yellow, &words, stderr);
    }
    if let Some(changes) = report.turn().and_then(|turn| turn.changes.as_ref()).filter(|it| it.from != it.to) {
        let count = changes.files.len();
        let words = format!("{count} {} on {}", if count == 1 { "file" } else { "files" }, changes.branch);
        out += &labelled("changed", Style::Cyan, &words, stderr);
    }
    out + &warnings(report, stderr)
}

fn warnings(report: &Report, stderr: &Stream<Stderr>) -> String {
    report.warnings.iter().map(|warning| labelled("warning", Style::Yellow, warning, stderr)).collect()
}

fn labelled(label: &str, style: Style, words: &str, stderr: &Stream<Stderr>) -> String {
    format!("{}: {}\n", stderr.paint(style, label), sanitize::text(words))
}

/// Each line of the preview has a margin, so that none can pass for one of ours.
pub fn approval(approval: &ApprovalView, stderr: &Stream<Stderr>) -> String {
    let (tool, kind) = (approval.tool.as_ref(), approval.kind.as_ref());
    let heading = format!("The agent asks to use {} ({})", or_dash(tool), or_dash(kind));
    let mut out = stderr.paint(Style::Yellow, &sanitize::line(&heading, 200)) + "\n";
    let preview = approval.preview.as_deref().unwrap_or("(it does not say with what input)");
    let is_diff = kind.is_some_and(|kind| *kind == Kind::Edit);
    for line in sanitize::text(preview).lines() {
        let line = match line.chars().next() {
            Some('+') if is_diff => stderr.paint(Style::Green, line),
            Some('-') if is_diff => stderr.paint(Style::Red, line),
            Some('@') if is_diff => stderr.paint(Style::Cyan, line),
            _ => line.to_owned(),
        };
        out += &format!("  │ {line}\n");
    }
    out
}

pub fn question(question: &Question, stderr: &Stream<Stderr>) -> String {
    let heading = stderr.paint(Style::Yellow, &sanitize::text(&question.question)) + "\n";
    let option = |(option, number): (&String, usize)| format!("  {number}. {}\n", sanitize::line(option, 500));
    std::iter::once(heading).chain(question.options.iter().zip(1..).map(option)).collect()
}

/// The tool, and the part of its input that says most.
pub fn tool_call_summary(call: &ToolCall) -> String {
    let candidates = ["command", "file_path", "path", "url", "pattern", "title"];
    let detail = candidates.iter().find_map(|field| call.input.get(field)).filter(|detail| !detail.is_null());
    summary(&call.tool, detail.map(plain).as_deref())
}

pub fn denial_summary(denial: &DenialView) -> String {
    summary(&denial.tool, denial.preview.as_deref())
}

/// An approval's tool call, or the first question.
pub fn request_summary(request: &RequestView) -> String {
    match &request.subject {
        SubjectView::Questions { questions } => or_dash(questions.first().map(|first| &first.question)),
        SubjectView::Approval(approval) => summary(&or_dash(approval.tool.as_ref()), approval.preview.as_deref()),
    }
}

fn summary(tool: &str, detail: Option<&str>) -> String {
    detail.map_or_else(|| tool.to_owned(), |detail| format!("{tool}: {detail}"))
}

/// One line of `events`.
pub fn event(event: &Event) -> String {
    let EventFields { seq, at, turn, event_type, rest } = event.fields();
    let rest: String =
        rest.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| format!(" {name}={value}")).collect();
    sanitize::text(&format!("{:>4} {} {:>3} {event_type}{rest}\n", or_dash(seq), or_dash(at), or_dash(turn)))
}
