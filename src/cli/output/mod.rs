//! Where results go: one JSON object or plain text on stdout, and for a person at a terminal, stderr too.

mod ask;
pub mod harmless;
mod progress;
mod stream;
mod style;
mod text;

use std::io::{self, ErrorKind, IsTerminal};

use clap::ValueEnum;
use serde_json::Value;

pub use ask::ask;
pub use progress::Progress;
pub use text::request_in_brief;

use self::stream::Stream;
use self::style::Style;
use crate::model::{Code, Failure, Report};
use crate::{os, wire};

/// What a shell shows for a program that SIGPIPE ended.
const READER_LEFT: u8 = 141;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Json,
    Text,
}

pub struct Output {
    format: Format,
    stdout: Stream<io::Stdout>,
    stderr: Stream<io::Stderr>,
    /// Stdin, stdout and stderr are all terminals.
    interactive: bool,
    /// The result is the last of several lines, so it is one line too.
    in_lines: bool,
    /// The turn's answer is out already.
    answer_shown: bool,
    /// The latest message that was streamed whole.
    last_message: String,
    /// The call was given up because stdout failed.
    abandoned: bool,
}

impl Output {
    pub fn new(format: Format) -> Self {
        let stdout = Stream::new(io::stdout());
        let stderr = Stream::new(io::stderr());
        let interactive = stdout.is_terminal && stderr.is_terminal && io::stdin().is_terminal();
        Self {
            format,
            stdout,
            stderr,
            interactive,
            in_lines: false,
            answer_shown: false,
            last_message: String::new(),
            abandoned: false,
        }
    }

    /// Whether a person is there to be asked. A background job that read the terminal would be stopped.
    pub fn can_ask(&self) -> bool {
        self.interactive && os::is_foreground(io::stdin())
    }

    /// Whether JSON goes out as it is: on one line, and with nothing escaped for a terminal.
    pub fn is_plain_json(&self) -> bool {
        matches!(self.format, Format::Json) && !self.stdout.is_terminal
    }

    /// A remark for a person at a terminal, and for nobody else.
    pub fn aside(&mut self, remark: &str) {
        if self.interactive {
            let remark = self.stderr.paint(Style::Dim, &harmless::text(remark));
            self.stderr.write(format!("{remark}\n"));
        }
    }

    /// From here on all JSON is printed a line each, at a terminal too.
    pub fn use_lines(&mut self) {
        self.in_lines = true;
    }

    /// Adds an event. It goes out with the next `flush`, or sooner.
    pub fn line(&mut self, event: &Value) {
        match self.format {
            Format::Json => self.json(event),
            Format::Text => self.stdout.push(text::event(event)),
        }
    }

    /// Adds text as it is, whatever the format.
    pub fn verbatim(&mut self, text: &str) {
        self.stdout.push(text);
    }

    /// False once nothing more can be printed.
    pub fn flush(&mut self) -> bool {
        self.stdout.flush();
        self.is_open()
    }

    pub fn is_open(&self) -> bool {
        self.stdout.error().is_none()
    }

    /// Prints the result, and returns the exit status.
    pub fn finish(mut self, report: Report) -> u8 {
        let status = report.exit_status();
        match self.format {
            Format::Json => self.json(&report.into_json()),
            Format::Text => self.text(report),
        }
        self.status(status)
    }

    /// The exit status, given what became of stdout. A reader that left wanted no more; any other loss is a failure.
    pub fn status(&mut self, status: u8) -> u8 {
        self.stdout.flush();
        match self.stdout.error() {
            None => status,
            Some(error) if error.kind() == ErrorKind::BrokenPipe => {
                if self.abandoned {
                    READER_LEFT
                } else {
                    status
                }
            }
            Some(error) => {
                self.stderr.write(format!("sidecall: cannot write to stdout: {error}\n"));
                1
            }
        }
    }

    /// Ends a call whose output nobody can see.
    fn keep_going(&mut self) -> Result<(), Failure> {
        self.abandoned = !self.flush();
        if self.abandoned { Err(Failure::new(Code::Internal, "stdout is closed")) } else { Ok(()) }
    }

    fn json(&mut self, value: &Value) {
        if !self.stdout.is_terminal {
            let mut line = Vec::new();
            wire::encode(value, &mut line);
            return self.stdout.push(line);
        }
        let text = if self.interactive && !self.in_lines { format!("{value:#}\n") } else { format!("{value}\n") };
        self.stdout.push(harmless::json(&text));
    }

    fn text(&mut self, report: Report) {
        let report = report.into_json();
        if !self.answer_shown {
            let answer = text::result(&report);
            self.stdout.push_untrusted(&answer);
            self.stdout.flush();
        }
        if !self.abandoned {
            let remarks = text::remarks(&report, &self.stderr);
            self.stderr.write(remarks);
        }
    }
}
