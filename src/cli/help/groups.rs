//! The verbs by purpose, as the root's help lists them. A test fails for a verb that is in no group.

use clap::Command;

use super::depth::Depth;

struct Group {
    heading: &'static str,
    verbs: &'static [&'static str],
    /// `-h` describes the verbs of a main group, and only names the others.
    is_main: bool,
}

const GROUPS: [Group; 5] = [
    Group { heading: "Send work", verbs: &["run", "launch", "prompt", "wake", "steer"], is_main: true },
    Group { heading: "See how it goes", verbs: &["wait", "status", "list", "log"], is_main: true },
    Group { heading: "Step in", verbs: &["approve", "answer", "cancel", "attach"], is_main: true },
    Group {
        heading: "Manage sessions",
        verbs: &["resume", "close", "rm", "set", "compact", "rewind", "mcp"],
        is_main: false,
    },
    Group { heading: "Look up and set up", verbs: &["events", "inspect", "doctor", "completions"], is_main: false },
];

pub fn listing(root: &Command, depth: Depth) -> String {
    let (header, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let is_described = |group: &Group| group.is_main || depth == Depth::Full;
    let described = GROUPS.iter().filter(|group| is_described(group)).flat_map(|group| group.verbs);
    let width = described.map(|verb| verb.len()).max().unwrap_or_default();
    let mut text = String::new();
    for group in &GROUPS {
        let verbs = group.verbs.iter().filter_map(|verb| root.find_subcommand(verb));
        text += &format!("{header}{}:{header:#}", group.heading);
        if is_described(group) {
            for verb in verbs {
                let (name, about) = (verb.get_name(), verb.get_about().cloned().unwrap_or_default());
                let aliases: String = verb.get_visible_aliases().map(|alias| format!(" [alias: {alias}]")).collect();
                text += &format!("\n  {literal}{name:width$}{literal:#}  {about}{aliases}");
            }
            text += "\n\n";
        } else {
            let names: Vec<_> = verbs.map(|verb| format!("{literal}{}{literal:#}", verb.get_name())).collect();
            text += &format!(" {}\n", names.join(", "));
        }
    }
    text.trim_end().to_owned()
}
