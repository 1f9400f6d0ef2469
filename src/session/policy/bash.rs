//! Splits a shell line into its simple commands.
//!
//! The parser is made for editors, and reads a few odd lines otherwise than bash does. So each token is checked too,
//! and a line that bash might split in another way counts as one that cannot be parsed.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// A list nests one level for each `&&`, so this bounds its length too.
const MAX_DEPTH: usize = 200;
/// The parser reports after each hundred steps. The longest sound line takes about a third of this.
const MAX_PROGRESS_REPORTS: usize = 20_000;
/// Unquoted, each of these ends a word or begins something other than a word.
const METACHARACTERS: &str = ";&|<>()`'\" \t\n";

#[derive(Debug, Default)]
pub struct Line {
    /// Wherever they stand, in loops and substitutions too.
    pub commands: Vec<Command>,
    /// It is more than lists and pipelines of commands whose words are written out, with no redirection but `2>&1`
    /// and `>/dev/null`.
    pub is_complex: bool,
}

#[derive(Debug)]
pub struct Command {
    /// The `NAME=value` words before it, as written.
    pub assignments: Vec<String>,
    /// The rest as written, less redirections.
    pub source: String,
    pub words: Vec<Word>,
    pub joint: Joint,
}

/// The operator before a command.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Joint {
    /// `;`, `&`, a newline, or nothing.
    #[default]
    Sequence,
    And,
    /// `||` or a pipe.
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    /// Without its quotes, as far as it can be known.
    pub text: String,
    /// Otherwise an expansion follows `text`, and may give any number of words.
    pub is_whole: bool,
}

/// `None` if the line cannot be parsed, or not for sure.
pub fn parse(line: &str) -> Option<Line> {
    if line.contains(|c: char| c.is_ascii_control() && !"\t\n".contains(c)) {
        return None;
    }
    let tree = syntax_tree(line)?;
    let root = tree.root_node();
    let mut reader = Reader { source: line, read_to: 0, joint: Joint::default(), line: Line::default() };
    if root.has_error() {
        return None;
    }
    reader.visit(root, 0)?;
    reader.skip_to(line.len(), true)?;
    Some(reader.line)
}

fn syntax_tree(line: &str) -> Option<Tree> {
    // To bash every other byte is a letter, while the parser knows Unicode's spaces.
    let ascii: Vec<u8> = line.bytes().map(|byte| if byte.is_ascii() { byte } else { b'%' }).collect();
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0;
    let mut progress = |state: &ParseState| {
        reports += 1;
        if state.has_error() || reports > MAX_PROGRESS_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| ascii.get(at..).unwrap_or_default(), None, Some(options))
}

/// Goes through the tree in the order of the text, and accounts for every byte.
struct Reader<'a> {
    source: &'a str,
    read_to: usize,
    joint: Joint,
    line: Line,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Passes over what lies between two tokens, which must be blank.
    fn skip_to(&mut self, at: usize, may_end_line: bool) -> Option<()> {
        let gap = self.source.get(self.read_to..at)?;
        // With no blank beside it, a continued line joins two tokens into one.
        let blank = gap.replace("\\\n", "");
        let is_blank = blank.chars().all(|c| c == ' ' || c == '\t' || c == '\n' && may_end_line);
        if blank.contains('\n') && !self.source.get(..self.read_to)?.ends_with(['&', '|']) {
            self.joint = Joint::Sequence;
        }
        self.read_to = at;
        (is_blank && (gap.is_empty() || !blank.is_empty())).then_some(())
    }

    fn visit(&mut self, node: Node<'_>, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        let (kind, text) = (node.kind(), self.text(node));
        self.line.is_complex |= node.is_named() && !is_plain(kind, text);
        match kind {
            "string" => return self.string(node, depth),
            "heredoc_redirect" => self.check_heredoc(node)?,
            // Between backquotes bash removes backslashes, and finds the end, before it parses.
            "command_substitution" if text.ends_with('`') && text.contains(['\\', '\'', '"', '#']) => return None,
            // `[` is a command like any other, so an operator inside it ends it.
            "test_command" if !text.starts_with("[[") && text.contains([';', '&', '|', '\n', '<', '>']) => return None,
            _ => {}
        }
        if node.child_count() == 0 && kind != "program" || matches!(kind, "expansion" | "heredoc_body") {
            return self.token(node);
        }
        let is_command = matches!(kind, "command" | "declaration_command" | "unset_command" | "test_command");
        let is_one_line = is_command || matches!(kind, "file_redirect" | "herestring_redirect" | "concatenation");
        let joint = self.joint;
        let children = children(node);
        for (index, child) in children.iter().enumerate() {
            let continues_line = is_one_line || child.kind().ends_with("_redirect") && kind == "redirected_statement";
            // An assignment by itself lasts, and can change what the commands after it run.
            self.line.is_complex |= child.kind() == "variable_assignment" && !is_command;
            self.skip_to(child.start_byte(), !continues_line || index == 0)?;
            self.visit(*child, depth + 1)?;
        }
        match kind {
            _ if is_command => self.add_command(&children, joint),
            "file_redirect" | "heredoc_redirect" => self.check_operands(node),
            _ => Some(()),
        }
    }

    fn token(&mut self, node: Node<'_>) -> Option<()> {
        let text = self.text(node);
        let is_sound = match node.kind() {
            "raw_string" | "heredoc_start" | "heredoc_body" | "heredoc_end" => true,
            "ansi_c_string" => !text.contains("\\\\") && !text.contains("\\'"),
            "comment" => {
                self.source.get(..node.start_byte())?.chars().next_back().is_none_or(|c| " \t\n;&|".contains(c))
            }
            // The parser does not look for commands in all parts of `${...}`.
            "expansion" => !text.get(2..text.len() - 1)?.contains(|c| "(`'\"\\{}\n".contains(c)),
            _ if node.is_named() => {
                !text.starts_with('#') && !has_unescaped(text, |c| METACHARACTERS.contains(c)) || text == "#"
            }
            "&&" => return self.operator(node, Joint::And),
            "||" | "|" | "|&" => return self.operator(node, Joint::Other),
            ";" | "&" => return self.operator(node, Joint::Sequence),
            kind => {
                self.line.is_complex |= matches!(kind, ";;" | "$" | "``");
                text == kind
            }
        };
        self.read_to = node.end_byte();
        is_sound.then_some(())
    }

    fn operator(&mut self, node: Node<'_>, joint: Joint) -> Option<()> {
        (self.joint, self.read_to) = (joint, node.end_byte());
        Some(())
    }

    /// Between double quotes all is text but for expansions.
    fn string(&mut self, node: Node<'_>, depth: usize) -> Option<()> {
        let is_text = |text: &str| !has_unescaped(text, |c| "`\"".contains(c)) && !has_expansion(text);
        self.read_to = node.start_byte() + 1;
        for child in children(node).into_iter().filter(|child| child.is_named() && child.kind() != "string_content") {
            // The parser counts the blanks before an expansion as a part of it.
            is_text(self.source.get(self.read_to..child.start_byte())?).then_some(())?;
            self.read_to = child.start_byte();
            self.visit(child, depth + 1)?;
        }
        let rest = self.source.get(self.read_to..node.end_byte())?.strip_suffix('"')?;
        self.read_to = node.end_byte();
        (is_text(rest) && self.text(node).starts_with('"')).then_some(())
    }

    /// The parser must end the document where bash does, and must not have missed a substitution in it.
    fn check_heredoc(&self, node: Node<'_>) -> Option<()> {
        let part = |kind: &str| children(node).into_iter().find(|child| child.kind() == kind);
        let (start, body, end) = (part("heredoc_start")?, part("heredoc_body")?, part("heredoc_end")?);
        let delimiter = self.text(start).trim_matches(['\'', '"']);
        let (_, lines) = self.source.get(start.end_byte()..end.end_byte())?.split_once('\n')?;
        let tabs: &[char] = if part("<<-").is_some() { &['\t'] } else { &[] };
        let ends_at = lines.split('\n').position(|line| line.trim_start_matches(tabs) == delimiter)?;
        let is_expanded = delimiter == self.text(start);
        let is_sound = delimiter.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && ends_at == lines.matches('\n').count()
            && body.start_byte() >= end.end_byte() - lines.len()
            && self.source.get(end.end_byte()..)?.chars().next().is_none_or(|c| c == '\n')
            && !(is_expanded && (lines.contains(['`', '\\']) || lines.contains("$(")));
        is_sound.then_some(())
    }

    /// The parser takes the words after a redirection for more of its targets. They belong to the command.
    fn check_operands(&mut self, node: Node<'_>) -> Option<()> {
        let mut cursor = node.walk();
        let operands: Vec<_> = match node.kind() {
            "file_redirect" => node.children_by_field_name("destination", &mut cursor).collect(),
            _ => node.children_by_field_name("argument", &mut cursor).collect(),
        };
        let has_target = node.kind() == "file_redirect" && !children(node).iter().any(|it| it.kind().ends_with('-'));
        (self.words(&operands)?.len() <= usize::from(has_target)).then_some(())
    }

    fn add_command(&mut self, children: &[Node<'_>], joint: Joint) -> Option<()> {
        let is_prefix =
            |child: &&Node<'_>| child.kind() == "variable_assignment" || child.kind().ends_with("_redirect");
        let (prefix, rest) = children.split_at(children.iter().take_while(is_prefix).count());
        let assignments = prefix.iter().filter(|child| child.kind() == "variable_assignment");
        let assignments = assignments.map(|child| self.text(*child).to_owned()).collect();
        let rest: Vec<_> =
            rest.iter().copied().filter(|it| !it.kind().ends_with("_redirect") && it.kind() != "comment").collect();
        let source = self.source.get(rest.first()?.start_byte()..rest.last()?.end_byte())?.to_owned();
        self.line.commands.push(Command { assignments, source, words: self.words(&rest)?, joint });
        Some(())
    }

    /// Parts that touch are one word, however the parser groups them.
    fn words(&self, nodes: &[Node<'_>]) -> Option<Vec<Word>> {
        let (mut words, mut end) = (Vec::<Word>::new(), None);
        let mut stack: Vec<_> = nodes.iter().rev().copied().collect();
        while let Some(node) = stack.pop() {
            if matches!(
                node.kind(),
                "command_name" | "concatenation" | "variable_assignment" | "unary_expression" | "binary_expression"
            ) {
                stack.extend(children(node).into_iter().rev());
                continue;
            }
            let part = self.word_part(node)?;
            match words.last_mut().filter(|_| end == Some(node.start_byte())) {
                Some(word) if word.is_whole => *word = Word { text: word.text.clone() + &part.text, ..part },
                Some(_) => {}
                None => words.push(part),
            }
            end = Some(node.end_byte());
        }
        Some(words)
    }

    fn word_part(&self, node: Node<'_>) -> Option<Word> {
        let text = self.text(node);
        let known = match node.kind() {
            "raw_string" => text,
            "string" if !has_expansion(text) && !has_unescaped(text, |c| c == '`') => text,
            "word" | "number" | "variable_name" | "test_operator" => text.split(['*', '?', '[', '{', '$']).next()?,
            "$" | "``" => "",
            _ if !node.is_named() => text,
            _ => "",
        };
        // A backslash at the end of what is known has escaped the character that follows.
        let known = if known.len() < text.len() { known.trim_end_matches('\\') } else { known };
        Some(Word { text: shell_words::split(&format!("''{known}")).ok()?.concat(), is_whole: known == text })
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn is_plain(kind: &str, text: &str) -> bool {
    match kind {
        "program" | "list" | "pipeline" | "redirected_statement" | "command" | "command_name" | "comment" => true,
        "declaration_command" | "unset_command" | "variable_assignment" | "variable_name" | "file_descriptor" => true,
        "test_command" | "unary_expression" | "binary_expression" | "test_operator" => !text.starts_with("[["),
        "word" | "number" | "string" | "raw_string" | "concatenation" | "brace_expression" => true,
        "file_redirect" => {
            let redirection = text.replace([' ', '\t'], "");
            let to_nowhere = redirection.strip_suffix("/dev/null").map(|it| it.trim_start_matches(['1', '2', '&']));
            redirection == "2>&1" || matches!(to_nowhere, Some(">" | ">>"))
        }
        _ => false,
    }
}

/// The characters that no backslash escapes, with their offsets.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |(_, c)| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = *c == '\\' && !was_escaped;
        !was_escaped
    })
}

fn has_unescaped(text: &str, which: impl Fn(char) -> bool) -> bool {
    unescaped(text).any(|(_, c)| which(c))
}

/// A `$` that no name, bracket or backslash follows stands for itself, as in `grep "end$"`.
fn has_expansion(text: &str) -> bool {
    let expands = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_({[\\@*#?!$-".contains(c));
    unescaped(text).any(|(at, c)| c == '$' && expands(&text[at + 1..]))
}
