//! Splits a preview into words, and says what role each would have if a shell ran it.
//!
//! This is no parser, because a preview may be a diff or prose as well, and a quoted string may be a script for
//! another shell. So quoted text is split into words too, and a program counts wherever its name stands in a command.

use std::ops::Range;

use super::slices::{after, before, is_one_of, leading};

/// Programs that take every operand for a file or a process, whatever it looks like.
const FILE_PROGRAMS: &str = "rm rmdir unlink shred mv cp ln cat tac head tail less touch mkdir chmod chown chgrp dd tee \
                             truncate tar zip unzip gzip rsync scp find cd pushd ls source kill killall pkill mount umount";

/// Programs that run one of their operands.
const RUNNERS: &str = "env sudo doas su exec eval command builtin xargs time timeout nice nohup setsid stdbuf flock \
                       chroot watch strace ssh npx sh bash dash zsh ksh fish python python3 node perl ruby php";

const OTHER_PROGRAMS: &str = "reboot shutdown halt poweroff curl wget nc git make docker kubectl npm pip cargo echo";

/// Whether a value is the name of a well-known program.
pub(super) fn is_program(word: &str) -> bool {
    [FILE_PROGRAMS, RUNNERS, OTHER_PROGRAMS].iter().any(|programs| is_one_of(word, programs))
}

#[derive(Clone, Default)]
pub(super) struct Word<'a> {
    pub range: Range<usize>,
    /// The word before it in its command, or nothing if it is the first.
    pub previous: &'a str,
    /// What the words before it say about its command.
    pub command: Command,
    /// It follows `<` or `>`.
    pub is_redirection: bool,
    /// It starts inside quotes.
    pub is_quoted: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Command {
    pub takes_files: bool,
    pub runs_operand: bool,
    /// It is `echo` or `printf`.
    pub prints: bool,
    /// It is an HTTP client.
    pub fetches: bool,
    /// It has a word such as `login`.
    pub logs_in: bool,
    /// It is a database client, whose `--password` takes no value.
    pub prompts_for_password: bool,
    /// `--` has ended its flags.
    pub has_only_operands: bool,
    /// It reads from a pipe.
    pub is_piped: bool,
    /// It is inside `$(`, `(` or backticks, so its output may become part of another.
    pub is_nested: bool,
}

impl Word<'_> {
    /// Whether a runner would take this word as an argument of its own, and so run the next: `env -u WORD next`.
    pub fn may_precede_program(&self) -> bool {
        self.is_redirection
            || self.command.runs_operand
                && (self.previous.starts_with('-') || is_one_of(program(self.previous), RUNNERS))
    }
}

/// The name of the program that this word would be.
pub(super) fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or_default().trim_matches(['"', '\'', '\\'])
}

pub(super) fn words(text: &str) -> Words<'_> {
    Words {
        text,
        at: 0,
        next: Word::default(),
        quotes: Vec::new(),
        file_program_depth: 0,
        nesting: 0,
        assigned_at: None,
        in_backticks: false,
    }
}

pub(super) struct Words<'a> {
    text: &'a str,
    at: usize,
    next: Word<'a>,
    /// The open quotes, outermost first.
    quotes: Vec<char>,
    /// How many quotes were open at the file program's name. A `;` in deeper ones is only part of an operand.
    file_program_depth: usize,
    nesting: usize,
    /// The nesting around an open substitution whose output is assigned to a variable.
    assigned_at: Option<usize>,
    in_backticks: bool,
}

impl<'a> Words<'a> {
    fn note_separator(&mut self, separator: char, is_escaped: bool) {
        // What runs inside `NAME=$(...)` says nothing about the words after it.
        if separator == ')' && self.assigned_at.take_if(|nesting| *nesting + 1 == self.nesting).is_some() {
            self.next.command.takes_files = false;
        }
        if separator == '('
            && !self.next.command.takes_files
            && ["=$", "=\"$"].iter().any(|it| self.next.previous.ends_with(it))
        {
            self.assigned_at.get_or_insert(self.nesting);
        }
        match separator {
            '(' => self.nesting += 1,
            ')' => self.nesting = self.nesting.saturating_sub(1),
            '`' => self.in_backticks = !self.in_backticks,
            _ => {}
        }
        let is_nested = self.nesting > 0 || self.in_backticks;
        let is_in_operand = self.next.command.takes_files && (is_nested || self.quotes.len() > self.file_program_depth);
        match separator {
            '<' | '>' => self.next.is_redirection = true,
            // `2>&1` is a redirection.
            '&' if self.next.is_redirection => {}
            _ if is_escaped || is_in_operand => {}
            // A command goes on after a substitution.
            '(' | ')' | '`' if self.next.command.takes_files => {}
            '(' | ')' | '`' => {
                let runs_operand = self.next.command.runs_operand;
                self.next = Word::default();
                self.next.command = Command { runs_operand, is_nested, ..Command::default() };
            }
            '\n' | ';' | '&' | '|' => {
                // An apostrophe in prose or in a comment does not quote the lines below it.
                if separator == '\n' {
                    self.quotes.clear();
                }
                self.next = Word::default();
                self.next.command = Command { is_piped: separator == '|', is_nested, ..Command::default() };
            }
            _ => {}
        }
    }

    fn note_word(&mut self, word: &'a str) {
        let mut is_escaped = false;
        for c in word.chars() {
            if matches!(c, '"' | '\'') && !is_escaped {
                match self.quotes.iter().position(|open| *open == c) {
                    Some(depth) => self.quotes.truncate(depth),
                    None => self.quotes.push(c),
                }
            }
            is_escaped = c == '\\' && !is_escaped && self.quotes.first() != Some(&'\'');
        }
        let is_first = self.next.previous.is_empty();
        // A diff puts a sign before each line.
        let name = program(if is_first { word.trim_start_matches(['+', '-']) } else { word });
        let command = &mut self.next.command;
        if !command.takes_files && (is_one_of(name, FILE_PROGRAMS) && !word.contains("://") || is_first && word == ".")
        {
            (command.takes_files, self.file_program_depth) = (true, self.quotes.len());
        }
        command.runs_operand |= is_one_of(name, RUNNERS);
        command.prints |= is_first && is_one_of(name, "echo printf");
        command.fetches |= is_one_of(name, "curl wget");
        command.logs_in |= is_one_of(word, "login auth");
        command.prompts_for_password |= is_one_of(name, "psql pg_dump mysql mysqldump mariadb");
        command.has_only_operands |= word == "--";
        // A keyword and a script for another shell are followed by a command of their own.
        let starts_script = command.runs_operand && is_one_of(word, "-c -lc -ec")
            || is_first && is_one_of(word, "if then else elif while until do { !");
        if !std::mem::take(&mut self.next.is_redirection) {
            self.next.previous = if starts_script { "" } else { word };
        }
    }
}

fn is_separator(c: char) -> bool {
    c.is_ascii_whitespace() || ";&|()<>`".contains(c)
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        let mut is_escaped = before(self.text, self.at).ends_with('\\');
        for separator in leading(after(self.text, self.at), is_separator).chars() {
            self.note_separator(separator, std::mem::take(&mut is_escaped));
            self.at += 1;
        }
        let text = leading(after(self.text, self.at), |c| !is_separator(c));
        if text.is_empty() {
            return None;
        }
        let word =
            Word { range: self.at..self.at + text.len(), is_quoted: !self.quotes.is_empty(), ..self.next.clone() };
        self.at = word.range.end;
        // Neither a backslash that continues the line nor the `2` of `2>` is a word of the command.
        let is_descriptor =
            text.bytes().all(|byte| byte.is_ascii_digit()) && after(self.text, self.at).starts_with(['<', '>']);
        if text != "\\" && !is_descriptor {
            self.note_word(text);
        }
        Some(word)
    }
}
