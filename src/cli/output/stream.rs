//! Stdout or stderr, written without panics: the first error is kept, and ends the writing.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use super::sanitize;
use super::style::Style;
use crate::os;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Stream<F> {
    file: F,
    pub is_terminal: bool,
    buffer: Vec<u8>,
    error: Option<io::Error>,
}

impl<F: AsFd + IsTerminal> Stream<F> {
    pub fn new(file: F) -> Self {
        Self { is_terminal: file.is_terminal(), file, buffer: Vec::new(), error: None }
    }

    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    /// Whether the cursor can be moved.
    pub fn is_screen(&self) -> bool {
        self.is_terminal && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    pub fn paint(&self, style: Style, text: &str) -> String {
        let coloured = self.is_screen() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        if coloured { style.paint(text) } else { text.to_owned() }
    }

    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        self.buffer.extend(bytes.as_ref());
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.buffer.extend(line.as_bytes());
        self.push("\n");
    }

    /// An agent's words: sanitized on a terminal, and unaltered anywhere else.
    pub fn push_untrusted(&mut self, text: &str) {
        if self.is_terminal { self.push(sanitize::text(&text.replace("\r\n", "\n"))) } else { self.push(text) }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.push(bytes);
        self.flush();
    }

    pub fn flush(&mut self) {
        if self.error.is_none() {
            self.error = os::write_all(&self.file, &self.buffer).err();
        }
        self.buffer.clear();
    }
}
