//! A turn as it runs: JSON lines for `--stream`, and for a person the answer as it comes, above a status line.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use super::printer::{Format, Output};
use super::style::Style;
use super::{sanitize, text};
use crate::client::{EventSink, Stored};
use crate::model::{Event, EventView, Failure, Op, Report, Until, Utc};
use crate::os;
use crate::store::SessionDir;

const CLEAR_LINE: &str = "\r\x1b[K";
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

pub struct Progress<'a> {
    output: &'a mut Output,
    mode: ProgressMode,
    started: Instant,
    /// What has been shown of the agent's current message.
    message: String,
    mid_line: bool,
    /// The tool calls that have not ended: id and description.
    tools: Vec<(String, String)>,
    activity: Activity,
    status_shown: bool,
}

/// What the status line says while no tool is at work.
#[derive(Clone, Copy)]
enum Activity {
    Working,
    Checking,
    Paused(Utc),
}

#[derive(Clone, Copy, PartialEq)]
enum ProgressMode {
    Silent,
    JsonLines,
    /// The answer streams, on stdout for `--format text` and on stderr otherwise.
    Narration,
}

impl<'a> Progress<'a> {
    /// `streamed` is `--stream`.
    pub fn new(output: &'a mut Output, streamed: bool) -> Self {
        let mode = match output.format {
            Format::Json if streamed => ProgressMode::JsonLines,
            _ if streamed || output.interactive => ProgressMode::Narration,
            _ => ProgressMode::Silent,
        };
        if mode == ProgressMode::JsonLines {
            output.use_lines();
        }
        let (started, message, tools) = (Instant::now(), String::new(), Vec::new());
        Self {
            output,
            mode,
            started,
            message,
            mid_line: false,
            tools,
            activity: Activity::Working,
            status_shown: false,
        }
    }

    pub fn wants_events(&self) -> bool {
        self.mode != ProgressMode::Silent
    }

    /// Takes up a pause or a check that began before this call, since no event will tell of it. A pause holds up
    /// the queue too, while a check is shown only for the turn that the call waits for.
    pub fn catch_up(&mut self, dir: &SessionDir, op: &Op) {
        let Some(Ok(stored)) = self.has_status_line().then(|| Stored::read(dir)) else { return };
        let awaited = match *op {
            Op::Wait { turn } => match stored.turn(turn).as_ref().ok().and_then(Report::turn) {
                Some(turn) if turn.goes_on() => Some(turn.turn),
                _ => return,
            },
            Op::Prompt { until: Until::Accepted | Until::Done, .. } => None,
            _ => return,
        };
        if let Some(until) = stored.state.paused_until() {
            self.pause(until.utc());
        } else if awaited.is_some() && awaited == stored.state.checked_turn() {
            self.activity = Activity::Checking;
        }
    }

    /// Leaves the cursor on a clean line, and with `--format text` the whole answer shown.
    pub fn finish(mut self, report: &Report) {
        self.hide_status();
        if self.mode == ProgressMode::Narration && self.output.format == Format::Text {
            let answer = report.turn().map_or("", |turn| &turn.text);
            // A turn that ends on a tool call answers with the message before it.
            if !self.message.is_empty() || answer != self.output.last_message {
                self.complete(answer);
            }
            self.output.answer_shown = true;
        }
        self.end_line();
        self.flush();
    }

    fn narrate(&mut self, event: EventView) {
        match event {
            EventView::TextDelta { text } => self.append(&text),
            // An attempt that ends on a tool call answers with the message before it.
            EventView::AttemptEnded { text } if self.message.is_empty() && text == self.output.last_message => {}
            EventView::Message { text } | EventView::AttemptEnded { text } => {
                self.complete(&text);
                self.end_line();
                self.output.last_message = std::mem::take(&mut self.message);
            }
            EventView::ToolStarted(call) if self.output.interactive => {
                let description = text::tool_call_summary(&call);
                self.note(Style::Cyan, &format!("• {description}"));
                self.tools.push((call.id, description));
            }
            EventView::ToolEnded { id } => self.tools.retain(|(open, _)| *open != id),
            EventView::Denied(denial) if self.output.interactive => {
                self.note(Style::Yellow, &format!("denied: {}", text::denial_summary(&denial)));
            }
            EventView::Dispatched {} => self.activity = Activity::Working,
            EventView::Checking { command } => {
                self.begin(Activity::Checking, format!("checking: {}", shell_words::join(command)));
            }
            EventView::Checked { ok: true, .. } => self.begin(Activity::Working, "the check passed".to_owned()),
            EventView::Checked { ok: false, exit_status, output } => {
                let status = exit_status.map(|status| format!(" (exit {status})")).unwrap_or_default();
                let said = output.lines().next_back().map(|last| format!(": {last}")).unwrap_or_default();
                self.begin(Activity::Working, format!("the check failed{status}{said}"));
            }
            EventView::Paused { until } => self.pause(until),
            EventView::Retrying { fallback: Some(name) } => {
                self.begin(Activity::Working, format!("falling back on {name}"))
            }
            EventView::Retrying { fallback: None } => self.begin(Activity::Working, "trying again".to_owned()),
            EventView::ToolStarted(_) | EventView::Denied(_) | EventView::Other => {}
        }
    }

    fn pause(&mut self, until: Utc) {
        self.begin(Activity::Paused(until), format!("paused at a rate limit until {until}"));
    }

    /// Tells a person at a terminal what happens between attempts.
    fn begin(&mut self, activity: Activity, step: String) {
        self.activity = activity;
        if self.output.interactive {
            self.note(Style::Cyan, &format!("• {step}"));
        }
    }

    /// Shows what is missing of a message: its end, or after a gap all of it.
    fn complete(&mut self, whole: &str) {
        let rest = whole.strip_prefix(&self.message).unwrap_or_else(|| {
            self.end_line();
            self.message.clear();
            whole
        });
        self.append(rest);
    }

    fn append(&mut self, words: &str) {
        if !words.is_empty() {
            self.message.push_str(words);
            self.print(words);
        }
    }

    fn print(&mut self, words: &str) {
        self.hide_status();
        self.mid_line = !words.ends_with('\n');
        match self.output.format {
            Format::Text => self.output.stdout.push_untrusted(words),
            Format::Json => self.output.stderr.push_untrusted(words),
        }
    }

    fn end_line(&mut self) {
        if self.mid_line {
            self.print("\n");
        }
    }

    fn note(&mut self, style: Style, words: &str) {
        self.hide_status();
        self.end_line();
        self.flush();
        let line = self.output.stderr.paint(style, &sanitize::line(words, width()));
        self.output.stderr.write(line + "\n");
    }

    fn flush(&mut self) {
        self.output.stdout.flush();
        self.output.stderr.flush();
    }

    fn has_status_line(&self) -> bool {
        self.mode == ProgressMode::Narration && self.output.can_ask() && self.output.stderr.is_screen()
    }

    fn show_status(&mut self) {
        let elapsed = self.started.elapsed();
        if self.mid_line || elapsed < REDRAW_INTERVAL || !self.has_status_line() {
            return;
        }
        let doing = match (self.tools.last(), self.activity) {
            (Some((_, description)), _) => description.clone(),
            (None, Activity::Working) => "working".to_owned(),
            (None, Activity::Checking) => "checking".to_owned(),
            (None, Activity::Paused(until)) => match until.timestamp().since(SystemTime::now().into()) {
                left if left.as_secs() == 0 => "going on".to_owned(),
                left => format!("paused for another {}", whole_seconds(left)),
            },
        };
        let status = format!("[{}] {doing}", whole_seconds(elapsed));
        let status = self.output.stderr.paint(Style::Dim, &sanitize::line(&status, width()));
        // Without wrapping, so that wide characters cannot push it onto a line that is never cleared.
        self.output.stderr.write(format!("{CLEAR_LINE}\x1b[?7l{status}\x1b[?7h"));
        self.status_shown = true;
    }

    fn hide_status(&mut self) {
        if std::mem::take(&mut self.status_shown) {
            self.output.stderr.write(CLEAR_LINE);
        }
    }
}

impl EventSink for Progress<'_> {
    fn show(&mut self, events: Vec<Event>) -> Result<(), Failure> {
        for event in &events {
            match self.mode {
                ProgressMode::Silent => {}
                ProgressMode::JsonLines => self.output.event(event),
                ProgressMode::Narration => self.narrate(event.view()),
            }
        }
        self.flush();
        self.show_status();
        self.output.flush_or_abandon()
    }

    fn redraw_interval(&self) -> Option<Duration> {
        self.has_status_line().then_some(REDRAW_INTERVAL)
    }
}

fn whole_seconds(span: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(span.as_secs()))
}

fn width() -> usize {
    os::terminal_width(io::stderr()).unwrap_or(80).saturating_sub(1)
}
