//! `-h`, which fits one screen, and `--help`, which has the rest. No ordinary call does any of this work.

mod depth;
mod flags;
mod groups;

use clap::Command;

pub use self::depth::Depth;
pub use self::flags::tailored;

const ROOT_IN_BRIEF: &str = "\
Example: sidecall run --provider claude 'What does this do?' --format text
See `sidecall COMMAND -h` for a command, and `sidecall --help` for the rest.";

const CONVENTIONS: &str = "\
D is a duration: 90s, 5m, 2h, plain seconds, or never.

Exit status:
  0  done                 4  refused in this state     10   waiting for you
  1  failed               5  the agent cannot be used  124  timeout
  2  bad usage or input   6  lost                      130  Ctrl-C
  3  no such thing        7  cancelled";

/// The command whose help is the page for `verb`, or without one for sidecall as a whole.
pub fn page(root: Command, verb: Option<&str>, depth: Depth) -> Command {
    match verb.and_then(|verb| root.find_subcommand(verb)) {
        Some(verb) => verb_page(verb.clone(), depth),
        None => root_page(root, depth),
    }
}

fn root_page(root: Command, depth: Depth) -> Command {
    let header = root.get_styles().get_header();
    let (rest, footer) = match depth {
        Depth::Brief => (ROOT_IN_BRIEF.to_owned(), String::new()),
        Depth::Full => (format!("{header}Options:{header:#}\n{{options}}{{after-help}}"), full_footer(&root)),
    };
    // The listing goes in the template, since clap's wrapping loses count at a line that begins with a style.
    let listing = groups::listing(&root, depth);
    root.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}\n\n{rest}")).after_help(footer)
}

fn verb_page(verb: Command, depth: Depth) -> Command {
    let (footer, verb) = match depth {
        Depth::Brief => {
            let pointer = format!("See `sidecall {} --help` for the rest.", verb.get_name());
            (format!("{}\n\n{pointer}", examples(&verb)), flags::abridged(verb))
        }
        Depth::Full => (full_footer(&verb), verb),
    };
    verb.after_help(footer)
}

fn full_footer(command: &Command) -> String {
    format!("{}\n\n{}", examples(command), styled(command, CONVENTIONS))
}

fn examples(command: &Command) -> String {
    styled(command, &command.get_after_help().map(ToString::to_string).unwrap_or_default())
}

/// Gives the lines that end in a colon the look of clap's own headings.
fn styled(command: &Command, text: &str) -> String {
    let header = command.get_styles().get_header();
    let line = |line: &str| if line.ends_with(':') { format!("{header}{line}{header:#}") } else { line.to_owned() };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
