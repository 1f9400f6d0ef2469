//! Splits a shell line into its simple commands.
//!
//! The parser is made for editors, and reads a few lines otherwise than bash does. So it is given a copy in which the
//! everyday ones of those are put right, and its tree is then checked against the line itself. A line that bash might
//! split in another way counts as one that cannot be parsed.

mod line;
mod reader;
mod words;

use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

pub use line::{Command, Joint, ShellLine};
pub use words::Word;

/// The parser reports after each hundred steps. This many leave room for the longest sound line.
const MAX_PROGRESS_REPORTS: usize = 20_000;
/// Each here-document costs the parser time for every token after it.
const MAX_HEREDOCS: usize = 64;
/// A line is parsed again for each newline that the parser has passed over.
const MAX_PARSES: usize = 16;

/// `None` if the line cannot be parsed, or not for sure.
pub fn parse(line: &str) -> Option<ShellLine> {
    if line.contains(|c: char| c.is_ascii_control() && !"\t\n".contains(c)) || line.matches("<<").count() > MAX_HEREDOCS
    {
        return None;
    }
    let (mut copy, mut reports) = (for_the_parser(line), 0);
    for _ in 0..MAX_PARSES {
        match reader::read(line, syntax_tree(&copy, &mut reports)?.root_node()) {
            Ok(line) => return Some(line),
            // The parser misses the newline after a pipeline of three commands, but no semicolon.
            Err(missed_newline) => *copy.get_mut(missed_newline?)? = b';',
        }
    }
    None
}

/// The line byte for byte, but with plain stand-ins for what the parser would misread.
fn for_the_parser(line: &str) -> Vec<u8> {
    // To bash every other byte is a letter, while the parser knows Unicode's spaces.
    let mut copy: Vec<u8> = line.bytes().map(|byte| if byte.is_ascii() { byte } else { b'%' }).collect();
    let has_conditions = line.contains("[[") || line.contains("((");
    for word in copy.split_mut(u8::is_ascii_whitespace) {
        match &*word {
            // It would be dropped before a redirection.
            b"-" => word.copy_from_slice(b"%"),
            // It would be taken to begin a pattern.
            b"==" | b"=~" if !has_conditions => word.copy_from_slice(b"!="),
            _ => {}
        }
    }
    copy
}

/// `reports` counts the work of all parses of one line.
fn syntax_tree(ascii: &[u8], reports: &mut usize) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut progress = |state: &ParseState| {
        *reports += 1;
        if state.has_error() || *reports > MAX_PROGRESS_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut |at, _| ascii.get(at..).unwrap_or_default(), None, Some(options))?;
    (!tree.root_node().has_error()).then_some(tree)
}
