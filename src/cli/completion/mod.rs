//! Shell completion. Clap writes the part of a script that knows commands, flags and paths. The part that we add asks
//! `sidecall __complete` for every other value.

mod position;
mod values;

use std::collections::BTreeSet;
use std::ffi::OsString;

use clap::{Arg, ArgAction, Command, ValueEnum};

use self::position::Position;
use super::output::{Format, Output};

/// `sidecall __complete WORD...`: the words after `sidecall`, up to the cursor.
pub const VERB: &str = "__complete";

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn script(shell: Shell, command: Command) -> String {
    let mut command = command.mut_subcommands(as_offered);
    let mut by_clap = |shell: clap_complete::Shell| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "sidecall", &mut script);
        String::from_utf8_lossy(&script).into_owned()
    };
    // Our function takes the name that the shell calls, and falls back on clap's.
    let wrapped =
        |script: String, ours: &str| script.replacen("_sidecall() {", &format!("{ours}\n_sidecall_flags() {{"), 1);
    match shell {
        Shell::Bash => wrapped(by_clap(clap_complete::Shell::Bash), include_str!("values.bash")),
        Shell::Zsh => wrapped(by_clap(clap_complete::Shell::Zsh), include_str!("values.zsh")),
        Shell::Fish => by_clap(clap_complete::Shell::Fish) + include_str!("values.fish") + &fish_flag_values(&command),
    }
}

/// Clap's scripts would offer hidden flags, and put a space before a value that must follow `=`.
fn as_offered(verb: Command) -> Command {
    if verb.has_subcommands() {
        return verb;
    }
    let offered = verb.get_arguments().filter(|arg| !arg.is_hide_set()).map(|arg| match arg.get_long() {
        Some(long) if arg.is_require_equals_set() => {
            let help = arg.get_help().cloned().unwrap_or_default();
            Arg::new(arg.get_id()).long(long.to_owned()).help(help).action(ArgAction::SetTrue)
        }
        _ => arg.clone(),
    });
    Command::new(verb.get_name().to_owned())
        .bin_name(format!("sidecall {}", verb.get_name()))
        .visible_aliases(verb.get_visible_aliases().map(str::to_owned))
        .about(verb.get_about().cloned().unwrap_or_default())
        .disable_help_flag(true)
        .args(offered)
}

/// After a flag that takes a value, fish tries only the rules that name that flag.
fn fish_flag_values(command: &Command) -> String {
    let mut rules = BTreeSet::new();
    for verb in command.get_subcommands() {
        for flag in verb.get_opts().filter(|flag| !position::is_left_to_the_shell(flag)) {
            let short = flag.get_short().map(|short| format!(" -s {short}")).unwrap_or_default();
            rules.extend(flag.get_long().map(|long| {
                let condition =
                    format!("__fish_sidecall_using_subcommand {}", verb.get_name_and_visible_aliases().join(" "));
                format!("complete -c sidecall -n '{condition}'{short} -l {long} -x -k -a '(__sidecall_values)'\n")
            }));
        }
    }
    rules.into_iter().collect()
}

/// Prints each value that fits, then a tab and a few words on it. Exits 1 if the word is for clap's part to complete.
pub fn run(command: &Command, words: &[OsString]) -> u8 {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let Some(position) = Position::find(command, &words) else { return 1 };
    let mut output = Output::new(Format::Text);
    output.verbatim(&values::at(&position).iter().map(|candidate| format!("{candidate}\n")).collect::<String>());
    output.exit_status(0)
}
