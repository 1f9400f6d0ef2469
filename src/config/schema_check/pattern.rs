//! Respells a `pattern` in the strict ECMA-262 that the validator reads.
//!
//! Generators copy a pattern as it was written: zod for JavaScript, which forgives much, and pydantic for Python's `re`
//! or Rust's `regex`. Where they read a bracket in a class differently, as in `[]a]` or `[[:alpha:]]`, the useful reading wins.

const ANY_CHARACTER: &str = r"[\s\S]";
const POSIX_CLASSES: [(&str, &str); 9] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", r"\t "),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:punct:]", r"!-/:-@\[-`{-~"),
    ("[:space:]", r"\t-\r "),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

pub(super) fn to_strict(pattern: &str) -> String {
    let (flags, body) = split_flags(pattern);
    let mut speller = Speller { flags, rest: body, strict: String::with_capacity(pattern.len()) };
    while !speller.rest.is_empty() {
        speller.term();
    }
    if flags.is_empty() { speller.strict } else { format!("(?{flags}:{})", speller.strict) }
}

/// Takes off a leading `(?i)` or the like, which ECMA-262 knows only as a group.
fn split_flags(pattern: &str) -> (&str, &str) {
    let split = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    let are_flags = |flags: &str| !flags.is_empty() && flags.chars().all(|flag| "ims".contains(flag));
    split.filter(|(flags, _)| are_flags(flags)).unwrap_or(("", pattern))
}

struct Speller<'a> {
    flags: &'a str,
    rest: &'a str,
    strict: String,
}

impl<'a> Speller<'a> {
    /// Spells what comes next outside a class.
    fn term(&mut self) {
        let (start, end) = if self.flags.contains('m') { (r"(?<![\s\S])", r"(?![\s\S])") } else { ("^", "$") };
        let dot = if self.flags.contains('s') { ANY_CHARACTER } else { "." };
        let spellings =
            [(r"\A", start), (r"\Z", end), (r"\z", end), (".", dot), ("(?P<", "(?<"), ("]", r"\]"), ("}", r"\}")];
        if self.respell(&spellings) {
            return;
        }
        if let Some(name) = self.take_between("(?P=", ')') {
            self.strict.extend([r"\k<", name, ">"]);
        } else if self.take_between("(?#", ')').is_some() {
            // It is a comment.
        } else if self.rest.starts_with('{') {
            self.brace();
        } else if self.rest.starts_with('[') {
            self.class();
        } else {
            self.character();
        }
    }

    /// A brace that opens no count is itself. Python may leave out a count's lower bound.
    fn brace(&mut self) {
        let inside = self.rest.get(1..).unwrap_or_default();
        let after = inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let count = inside.strip_suffix(after).unwrap_or_default();
        if let (Some(after), false) = (after.strip_prefix('}'), count.is_empty()) {
            self.strict.extend([if count.starts_with(',') { "{0" } else { "{" }, count, "}"]);
            self.rest = after;
        } else {
            self.respell(&[("{", r"\{")]);
        }
    }

    fn class(&mut self) {
        // JavaScript's `[^]` is any character. Where a class can go on, it is Python's, which begins with a bracket.
        let is_whole = |after: &str| after.starts_with(['*', '+', '?', '{', ')', '$', '|']) || !after.contains(']');
        if self.rest.strip_prefix("[^]").is_some_and(is_whole) {
            self.respell(&[("[^]", ANY_CHARACTER)]);
            return;
        }
        self.respell(&[("[^]", r"[^\]"), ("[]", r"[\]"), ("[", "[")]);
        while !self.rest.is_empty() && !self.respell(&[("]", "]")]) {
            // A dash beside a set such as `\w` makes no range.
            let is_set = starts_with_set(self.rest);
            if !(self.rest.strip_prefix('-').is_some_and(starts_with_set) && self.respell(&[("-", r"\-")])
                || self.respell(&POSIX_CLASSES))
            {
                self.character();
            }
            if is_set {
                self.respell(&[("-", r"\-")]);
            }
        }
    }

    /// Copies one character, or one escape with its braces.
    fn character(&mut self) {
        // The engine would read these as the edges of a word.
        if self.respell(&[(r"\<", "<"), (r"\>", ">")]) {
            return;
        }
        for opening in [r"\p{", r"\P{", r"\u{", r"\x{"] {
            if let Some(inside) = self.take_between(opening, '}') {
                return self.strict.extend([opening, inside, "}"]);
            }
        }
        let mut characters = self.rest.chars();
        self.strict.extend(characters.by_ref().take(if self.rest.starts_with('\\') { 2 } else { 1 }));
        self.rest = characters.as_str();
    }

    /// If the rest starts with the first of a pair, writes the second in its place.
    fn respell(&mut self, spellings: &[(&str, &str)]) -> bool {
        let found = spellings.iter().find_map(|(loose, strict)| Some((*strict, self.rest.strip_prefix(loose)?)));
        let Some((strict, after)) = found else { return false };
        self.strict.push_str(strict);
        self.rest = after;
        true
    }

    fn take_between(&mut self, opening: &str, closing: char) -> Option<&'a str> {
        let (inside, after) = self.rest.strip_prefix(opening)?.split_once(closing)?;
        self.rest = after;
        Some(inside)
    }
}

fn starts_with_set(text: &str) -> bool {
    text.strip_prefix('\\').is_some_and(|rest| rest.starts_with(['d', 'D', 's', 'S', 'w', 'W']))
}
