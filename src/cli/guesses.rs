//! Verbs that people bring from other tools. They get a hint and are never run, since a guess may mean another thing.

/// The guesses, the words that they most likely stand for, and what those do.
const GUESSES: &[(&[&str], &str, &str)] = &[
    (&["stop", "abort", "interrupt"], "cancel", "It stops a turn; close stops the whole session"),
    (&["kill", "terminate"], "close --force", "It stops all that a session runs; cancel stops only a turn"),
    (&["quit", "exit", "end", "down"], "close", "It lets the running turn end first"),
    (&["sleep", "pause", "suspend"], "close --keep", "It puts a session to sleep"),
    (&["send", "say", "tell", "message", "chat"], "prompt", "It waits for the answer; wake does not"),
    (&["ask", "exec"], "run", "It needs no session; prompt asks one that you have launched"),
    (&["start", "new", "create", "spawn", "init", "up"], "launch", "It creates a session, or reuses it"),
    (&["fork", "clone", "copy"], "launch --fork", "It starts from a copy of another session"),
    (&["continue", "restart", "reopen", "adopt"], "resume", "It brings a session back; prompt goes on talking"),
    (&["ps", "sessions"], "list", "It shows every session"),
    (&["show", "info", "describe", "get"], "status", "It shows one session"),
    (&["logs", "history", "transcript", "cat"], "log", "It shows the conversation; events has the journal"),
    (&["changes", "diff"], "log", "It lists the files that each turn changed in a worktree"),
    (&["tail", "follow", "watch"], "log --follow", "It shows the conversation as it goes on"),
    (&["result", "output", "fetch", "await"], "wait", "It prints a turn's answer, once there is one"),
    (&["allow", "accept", "yes"], "approve", "It allows what the agent asks to do"),
    (&["deny", "reject", "refuse", "no"], "approve --deny", "It refuses what the agent asks to do"),
    (&["reply", "respond"], "answer", "It answers the agent's question; prompt begins a turn"),
    (&["open", "connect", "enter", "takeover"], "attach", "It opens the vendor's own client"),
    (&["delete", "del", "remove", "destroy"], "rm", "It deletes our record of a session"),
    (&["prune", "clean", "gc"], "rm --older-than", "It deletes the sessions of that age"),
    (&["undo", "revert", "rollback"], "rewind", "It goes back to before a turn"),
    (
        &["config", "configure", "change", "settings"],
        "set",
        "It changes a session's settings; defaults are in config.toml",
    ),
    (&["agents", "providers", "check"], "doctor", "It shows which agents are installed"),
    (&["models", "quota"], "inspect", "It asks a session's agent"),
];

/// The hint for a word that is no verb, if it is a known guess or a whole prompt.
pub fn hint(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let (meant, remark) = match GUESSES.iter().find(|(guesses, ..)| guesses.contains(&word.as_str())) {
        Some((_, meant, remark)) => (*meant, *remark),
        None if word.trim().contains(char::is_whitespace) => ("run", "A prompt needs a command before it"),
        None => return None,
    };
    let verb = meant.split(' ').next()?;
    // A flag may be in the full help alone.
    Some(format!(
        "Did you mean {meant}? {remark}. See: sidecall {verb} {}",
        if verb == meant { "-h" } else { "--help" }
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_guess_is_a_verb_and_each_leads_to_one() {
        let root = crate::cli::command();
        for (guesses, meant, _) in GUESSES {
            assert!(guesses.iter().all(|guess| root.find_subcommand(guess).is_none()), "{guesses:?}");
            let mut words = meant.split(" --");
            let verb = root.find_subcommand(words.next().unwrap()).expect(meant);
            assert!(words.all(|long| verb.get_arguments().any(|flag| flag.get_long() == Some(long))), "{meant}");
        }
    }
}
