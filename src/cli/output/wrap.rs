//! Breaks a line so that no terminal breaks it again. It holds one row at a time, however long the line is.

use unicode_width::UnicodeWidthChar;

use super::sanitize;

/// Characters of no width would fill a row without end.
const MAX_BYTES_A_COLUMN: usize = 32;
const PIECE_BYTES: usize = 4_096;

/// Gives `emit` each row of `line`, safe to show. Rows end between words, unless a word is longer than a row.
pub fn rows(line: &str, columns: usize, emit: impl FnMut(&str)) {
    let mut row = Row { text: String::new(), width: 0, columns, is_first: true, emit };
    let mut rest = line;
    while !rest.is_empty() {
        let piece = crate::model::head(rest, PIECE_BYTES);
        sanitize::text(piece).replace('\t', "    ").chars().for_each(|c| row.push(c));
        rest = &rest[piece.len()..];
    }
    if row.is_first || !row.text.is_empty() {
        row.end_at(row.text.len());
    }
}

struct Row<F> {
    text: String,
    width: usize,
    columns: usize,
    is_first: bool,
    emit: F,
}

impl<F: FnMut(&str)> Row<F> {
    fn push(&mut self, c: char) {
        while !self.text.is_empty() && !self.has_room_for(c) {
            self.end_at(self.break_before(c));
        }
        if c != ' ' || self.is_first || !self.text.is_empty() {
            self.width += self.added_width(c);
            self.text.push(c);
        }
    }

    fn added_width(&self, c: char) -> usize {
        sanitize::added_width(self.text.chars().next_back(), c)
    }

    fn has_room_for(&self, c: char) -> bool {
        self.width + self.added_width(c) <= self.columns && self.text.len() < self.columns * MAX_BYTES_A_COLUMN
    }

    /// Where the row ends if `c` does not fit. That is never at its start.
    fn break_before(&self, c: char) -> usize {
        let indent = self.text.len() - self.text.trim_start_matches(' ').len();
        let word = self.text.rfind(' ').filter(|&space| c != ' ' && space > indent).map(|space| space + 1);
        // A mark stays with the character that it changes.
        let marked =
            self.text.char_indices().next_back().map(|(at, _)| at).filter(|&at| at > 0 && c.width() == Some(0));
        word.or(marked).unwrap_or(self.text.len())
    }

    fn end_at(&mut self, end: usize) {
        (self.emit)(self.text[..end].trim_end_matches(' '));
        self.text.drain(..end);
        (self.width, self.is_first) = (sanitize::width(&self.text), false);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_width::UnicodeWidthStr;

    use super::*;
    use crate::model::seeded;

    fn wrapped(line: &str, columns: usize) -> Vec<String> {
        let mut all = Vec::new();
        rows(line, columns, |row| all.push(row.to_owned()));
        all
    }

    #[test]
    fn rows_end_between_words_where_they_can() {
        assert_eq!(wrapped("one two   three four ", 7), ["one two", "three", "four"]);
        assert_eq!(wrapped("\tabcdefghijk l", 7), ["    abc", "defghij", "k l"]);
        assert_eq!(wrapped("a\x1b", 4), [r"a\u{", "1b}"]);
        assert_eq!(wrapped("", 7), [""]);
        assert_eq!(wrapped("❤\u{fe0f}❤\u{fe0f}", 3), ["❤\u{fe0f}"; 2]);
    }

    #[test]
    fn a_row_fits_by_either_measure_and_nothing_is_lost() {
        let units =
            ["❤\u{fe0f}", "👨\u{200d}👩\u{200d}👧", "1\u{fe0f}\u{20e3}", "日本", "e\u{301}", "لا", "\u{301}", "ab "];
        for (first, second) in units.iter().flat_map(|first| units.map(|second| (first, second))) {
            let line = format!("{first}{second}").repeat(600) + "= completed (fake)";
            for columns in [28, 29] {
                let rows = wrapped(&line, columns);
                for row in &rows {
                    let apart: usize = row.chars().filter_map(UnicodeWidthChar::width).sum();
                    assert!(apart.max(row.width()) <= columns && row.len() < 1_000, "{row}");
                }
                assert_eq!(rows.concat().replace(' ', ""), line.replace(' ', ""));
            }
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_line_is_shown_whole_in_rows_that_fit(line in "[a 日❤\u{fe0f}\u{301}\u{200d}\t\x1b]{0,60}", columns in 4..20usize) {
            let rows = wrapped(&line, columns);
            prop_assert!(rows.iter().all(|row| row.width() <= columns && !row.contains(char::is_control)), "{:?}", rows);
            prop_assert_eq!(rows.concat().replace(' ', ""), sanitize::text(&line).replace([' ', '\t'], ""));
        }
    }
}
