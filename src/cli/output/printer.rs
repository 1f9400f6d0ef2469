//! Stdout and stderr for the length of a command, and the exit status that follows from what became of them.

use std::io::{self, ErrorKind, IsTerminal};

use clap::ValueEnum;

use super::printout::Printout;
use super::stream::Stream;
use super::style::Style;
use super::{sanitize, text};
use crate::model::{Code, Event, Failure};
use crate::os;

/// What a shell shows for a program that SIGPIPE ended.
const READER_LEFT: u8 = 141;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Json,
    Text,
}

pub struct Output {
    pub(super) format: Format,
    pub(super) stdout: Stream<io::Stdout>,
    pub(super) stderr: Stream<io::Stderr>,
    /// Stdin, stdout and stderr are all terminals.
    pub(super) interactive: bool,
    /// The result is the last of several lines, so it is one line too.
    json_lines: bool,
    /// The turn's answer has been streamed, so it is not printed again.
    pub(super) answer_shown: bool,
    /// The latest message that was streamed whole.
    pub(super) last_message: String,
    /// The result has been printed piece by piece, and ended in this error.
    pub(super) printed_error: Option<Code>,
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
            json_lines: false,
            answer_shown: false,
            last_message: String::new(),
            printed_error: None,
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
    pub fn remark(&mut self, remark: &str) {
        if self.interactive {
            let remark = self.stderr.paint(Style::Dim, &sanitize::text(remark));
            self.stderr.write(format!("{remark}\n"));
        }
    }

    /// From here on all JSON is printed a line each, at a terminal too.
    pub fn use_lines(&mut self) {
        self.json_lines = true;
    }

    /// Adds an event. It goes out with the next `flush`, or sooner.
    pub fn event(&mut self, event: &Event) {
        match self.format {
            Format::Json => self.json_line(event.as_str()),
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
    pub fn finish(mut self, printout: Printout) -> u8 {
        let status = printout.report.exit_status();
        match self.format {
            Format::Json if self.interactive && !self.json_lines => {
                self.json_line(&format!("{:#}", printout.report.into_json()));
            }
            Format::Json => self.json_line(&printout.report.to_line()),
            Format::Text => self.text(&printout),
        }
        self.exit_status(status)
    }

    /// The exit status, given what became of stdout. A reader that left wanted no more; any other loss is a failure.
    pub fn exit_status(&mut self, status: u8) -> u8 {
        let status = self.printed_error.map_or(status, Code::exit_status);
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

    /// Fails if stdout is closed, to end a call whose output nobody can see.
    pub(super) fn flush_or_abandon(&mut self) -> Result<(), Failure> {
        self.abandoned = !self.flush();
        if self.abandoned { Err(Failure::new(Code::Internal, "stdout is closed")) } else { Ok(()) }
    }

    pub(super) fn json_line(&mut self, json: &str) {
        if self.stdout.is_terminal {
            self.stdout.push_line(&sanitize::json(json));
        } else {
            self.stdout.push_line(json);
        }
    }

    pub(super) fn json_part(&mut self, json: &str) {
        if self.stdout.is_terminal { self.stdout.push(sanitize::json(json)) } else { self.stdout.push(json) }
    }

    fn text(&mut self, printout: &Printout) {
        if !self.answer_shown {
            let answer = text::result(printout);
            self.stdout.push_untrusted(&answer);
            self.stdout.flush();
        }
        if !self.abandoned {
            let remarks = text::remarks(printout, &self.stderr);
            self.stderr.write(remarks);
        }
    }
}
