//! Finds out which argument the cursor is in, from a command line that is not finished.

use clap::{Arg, ArgAction, Command, ValueHint};

pub struct Position<'a> {
    pub verb: &'a str,
    pub arg: &'a Arg,
    /// The verb's earlier words that are neither flags nor their values.
    pub operands: Vec<&'a str>,
    /// What there is of the value so far.
    pub typed: &'a str,
}

impl<'a> Position<'a> {
    /// `None` unless the last of `words` is a value that only we can complete.
    pub fn find(root: &'a Command, words: &[&'a str]) -> Option<Self> {
        let (&last, earlier) = words.split_last()?;
        let (mut command, mut operands, mut open_flag, mut flags_ended) = (root, Vec::new(), None, false);
        for &word in earlier {
            match word {
                _ if open_flag.take().is_some() => {}
                "--" if !flags_ended => flags_ended = true,
                _ if word.len() > 1 && word.starts_with('-') && !flags_ended => {
                    open_flag = flag(command, word).filter(|flag| !flag.is_require_equals_set());
                }
                _ if command.has_subcommands() => command = command.find_subcommand(word)?,
                _ => operands.push(word),
            }
        }
        let (arg, typed) = match open_flag {
            Some(flag) => (flag, last),
            None if last.starts_with('-') && !flags_ended => {
                let (name, typed) = last.split_once('=')?;
                (flag(command, name)?, typed)
            }
            None => {
                let repeating = || command.get_positionals().find(|arg| matches!(arg.get_action(), ArgAction::Append));
                (command.get_positionals().nth(operands.len()).or_else(repeating)?, last)
            }
        };
        let is_ours = arg.is_positional() || !is_left_to_the_shell(arg);
        is_ours.then_some(Self { verb: command.get_name(), arg, operands, typed })
    }
}

/// Paths, commands and fixed lists of words.
pub fn is_left_to_the_shell(flag: &Arg) -> bool {
    flag.get_value_hint() != ValueHint::Unknown || !flag.get_possible_values().is_empty()
}

/// The flag that `word` names, if it takes a value.
fn flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_opts().find(|flag| match word.strip_prefix("--") {
        Some(long) => flag.get_long() == Some(long),
        None => flag.get_short().is_some_and(|short| word.chars().eq(['-', short])),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_completed_is_the_end_of_the_last_word(words in prop::collection::vec("(a|é|-|--|-p|--allow|--allow=re|--untrusted|=|)", 1..6)) {
            thread_local!(static ROOT: Command = crate::cli::args::command());
            let words: Vec<_> = ["prompt"].into_iter().chain(words.iter().map(String::as_str)).collect();
            ROOT.with(|root| {
                if let Some(Position { verb, operands, typed, .. }) = Position::find(root, &words) {
                    let (last, earlier) = words.split_last().unwrap();
                    prop_assert!(verb == "prompt" && last.ends_with(typed) && operands.iter().all(|word| earlier.contains(word)));
                }
                Ok(())
            })?;
        }
    }
}
