//! Whether a deny glob may fit a shell line: any command in it, however it is quoted, wrapped or substituted.

use std::collections::BTreeSet;

use super::bash::{self, Word};
use super::glob::{Glob, literal_start};
use crate::model::limits;

/// Lines within lines, as in `sudo sh -c "eval ..."`.
const MAX_NESTING: usize = 4;
/// Bounds the work for one line, since each word after a wrapper may begin a command.
const MAX_BYTES: usize = 8 * limits::COMMAND_BYTES;
const MAX_PARSES: usize = 256;
/// So many words after a program may be its own options and their values.
const MAX_LEADING_WORDS: usize = 8;

/// Programs and keywords that run their arguments, as a command or as a line.
const WRAPPERS: [&str; 60] = [
    "!",
    "alias",
    "builtin",
    "bundle",
    "bunx",
    "busybox",
    "caffeinate",
    "chroot",
    "chrt",
    "command",
    "coproc",
    "direnv",
    "do",
    "doas",
    "elif",
    "else",
    "env",
    "eval",
    "exec",
    "fakeroot",
    "fd",
    "find",
    "flock",
    "if",
    "ionice",
    "ltrace",
    "nice",
    "nocorrect",
    "noglob",
    "nohup",
    "npx",
    "nsenter",
    "parallel",
    "pkexec",
    "poetry",
    "prlimit",
    "runuser",
    "screen",
    "script",
    "setpriv",
    "setsid",
    "ssh",
    "stdbuf",
    "strace",
    "su",
    "sudo",
    "systemd-run",
    "taskset",
    "then",
    "time",
    "timeout",
    "tmux",
    "trap",
    "unbuffer",
    "unshare",
    "until",
    "uv",
    "watch",
    "while",
    "xargs",
];
/// Wrappers that add words of their own to the command.
const FEEDERS: [&str; 4] = ["xargs", "parallel", "find", "fd"];
const SHELLS: [&str; 10] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "source", "."];

/// One way to read a command: its words without quotes, as far as they are known.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    text: String,
    /// Otherwise anything may follow.
    is_whole: bool,
}

#[derive(Default)]
struct Search {
    readings: BTreeSet<Reading>,
    bytes: usize,
    parses: usize,
}

/// All that the line may run. `None` if that cannot be told.
pub fn commands(line: &str) -> Option<BTreeSet<Reading>> {
    let mut search = Search::default();
    search.line(line, 0)?;
    Some(search.readings)
}

/// A glob also covers the command with more arguments, so `rm` does as `rm *` would, and the other way round.
pub fn may_fit(glob: &str, commands: &BTreeSet<Reading>) -> bool {
    let (start, globs) = (literal_start(glob), [glob, &format!("{glob} *")].map(Glob::text));
    commands.iter().any(|Reading { text, is_whole }| match is_whole {
        true => globs.iter().any(|glob| glob.may_fit(text) || glob.may_fit(&format!("{text} "))),
        false if start == glob => start.starts_with(text) || text.starts_with(&format!("{start} ")),
        false => start.starts_with(text) || text.starts_with(start),
    })
}

impl Search {
    fn line(&mut self, line: &str, nesting: usize) -> Option<()> {
        (self.parses, self.bytes) = (self.parses + 1, self.bytes + line.len());
        if nesting > MAX_NESTING || self.parses > MAX_PARSES || self.bytes > MAX_BYTES {
            return None;
        }
        for command in bash::parse(line)?.commands {
            // A glob may spell out quotes and assignments too.
            self.add([command.assignments, vec![command.source.clone()]].concat().join(" "), true)?;
            self.add(command.source, true)?;
            self.command(&command.words, nesting)?;
        }
        Some(())
    }

    fn command(&mut self, words: &[Word], nesting: usize) -> Option<()> {
        let program = words.first().filter(|word| word.is_whole).map(name)?;
        self.readings_of(words, false)?;
        if !WRAPPERS.contains(&program) {
            return if SHELLS.contains(&program) { self.shell(words, nesting) } else { Some(()) };
        }
        // Which words are the wrapper's own options is not known, so any of them may begin the command.
        let first = match program {
            "find" => words.iter().position(|word| word.text.starts_with("-exec") || word.text.starts_with("-ok")),
            _ => Some(0),
        };
        let is_fed = words.iter().any(|word| FEEDERS.contains(&name(word)));
        let mut may_be_program = true;
        for at in first.map_or(0..0, |first| first + 1..words.len()) {
            let (word, rest) = (&words[at], &words[at..]);
            if !word.is_whole && !word.text.starts_with('-') && !word.text.contains('=') {
                // An expansion is taken for an argument only once a program has been named.
                (!may_be_program && program != "eval").then_some(())?;
                continue;
            }
            self.readings_of(rest, is_fed)?;
            if SHELLS.contains(&name(word)) && word.text != "." {
                self.shell(rest, nesting)?;
            }
            if let Some(line) = line_in(word) {
                word.is_whole.then_some(())?;
                self.line(line, nesting + 1)?;
            }
            let is_option = word.text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.text.contains('=');
            let is_its_value = words[at - 1].text.starts_with('-') && program != "find";
            may_be_program = WRAPPERS.contains(&name(word))
                || word.text.starts_with("-exec")
                || may_be_program && (is_option || is_its_value);
        }
        Some(())
    }

    /// A shell runs the line after `-c`, or a script, whose content no rule sees. One that reads its input is in doubt.
    fn shell(&mut self, words: &[Word], nesting: usize) -> Option<()> {
        let has_flag = |flag: char| {
            words
                .iter()
                .any(|word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains(flag))
        };
        let is_options_value =
            |at: usize| words[at - 1].text.starts_with(['-', '+']) && words[at - 1].text.ends_with(['o', 'O']);
        let at = (1..words.len()).find(|&at| !words[at].text.starts_with(['-', '+']) && !is_options_value(at));
        let Some(operand) = at.map(|at| &words[at..]) else {
            return words.iter().any(|word| ["--version", "--help"].contains(&word.text.as_str())).then_some(());
        };
        let first = operand
            .first()
            .filter(|word| word.is_whole && !word.text.starts_with("/dev/") && !word.text.starts_with("/proc/"))?;
        match (has_flag('c'), has_flag('s')) {
            (true, _) => self.line(&first.text, nesting + 1),
            (_, true) => None,
            _ => self.readings_of(operand, false),
        }
    }

    /// The command by its path and by its name, and also without leading options, as `git -C dir push` is `git push`.
    fn readings_of(&mut self, words: &[Word], is_fed: bool) -> Option<()> {
        let (program, arguments) = words.split_first()?;
        let has_options = arguments.first().is_some_and(|word| word.text.starts_with('-'));
        let after_options = (1..arguments.len()).filter(|_| has_options).take(MAX_LEADING_WORDS);
        for start in std::iter::once(0).chain(after_options) {
            let arguments = &arguments[start..];
            let known = arguments.iter().position(|word| !word.is_whole);
            let shown = arguments.iter().take(known.map_or(usize::MAX, |at| at + 1));
            let mut rest: String = shown.flat_map(|word| [" ", &word.text]).collect();
            if is_fed && known.is_none() {
                rest.push(' ');
            }
            for program in BTreeSet::from([program.text.as_str(), name(program)]) {
                self.add(format!("{program}{rest}"), known.is_none() && !is_fed)?;
            }
        }
        Some(())
    }

    fn add(&mut self, text: String, is_whole: bool) -> Option<()> {
        self.bytes += text.len();
        self.readings.insert(Reading { text, is_whole });
        (self.bytes <= MAX_BYTES).then_some(())
    }
}

/// A program's name without its folder.
fn name(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default()
}

/// What a wrapper may hand to a shell, as in `watch 'a; b'`, `env -S'a b'` or `alias x='a b'`.
fn line_in(word: &Word) -> Option<&str> {
    let text = word.text.as_str();
    let line = text.strip_prefix("-S").or(text.strip_prefix("-c")).unwrap_or(text);
    let line = line.split_once('=').filter(|(name, _)| !name.contains(' ')).map_or(line, |(_, value)| value);
    (line.len() > 1 && line.contains(|c| " \t\n;&|`$'\"\\".contains(c))).then_some(line)
}
