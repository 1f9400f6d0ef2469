//! Generated commands, in which programs, paths and operands are named like secrets.

use proptest::prelude::*;
use proptest::sample::select;

use super::output::tokens;
use crate::model::redact::hide::HIDDEN;
use crate::model::redact::{preview, text};

/// In each command, `§` is a program, a path or an operand, and `¤` is a word that makes it look like a secret.
const COMMANDS: [&str; 26] = [
    "§",
    "./§ now",
    "tool §",
    "tool -o § now",
    "tool dir/§",
    "tool §/file",
    "python3 §.py",
    "bash §",
    "env -u ¤ §",
    "sudo -p ¤ '§'",
    "flock ¤ §",
    "X=¤ §",
    "API_TOKEN= §",
    "2>¤ §",
    "rm -rf ¤ §",
    "rm ';' $(true) ¤ \"§\"",
    "cp \\\n ¤ § dir",
    "rm TOKEN=§",
    "echo ¤ >§",
    "echo § | xargs rm",
    "rm $(echo §)",
    "TOKEN=§; tool \"${TOKEN}\"",
    "export SECRET=§ && $SECRET",
    "CREDENTIALS=./§ make",
    "curl https://§.example/",
    "dd if=x of=§",
];

const DECOYS: [&str; 9] =
    ["bearer", "Bearer", "--token", "--password", "token:", "'secret':", "password", "api_key=", "Authorization:"];

fn config() -> ProptestConfig {
    ProptestConfig { cases: 2000, ..crate::model::seeded() }
}

fn command() -> impl Strategy<Value = String> {
    let words = ["build", "hunter2hunter2", "sk-old-project-folder-2024"].map(str::to_owned);
    let word = prop_oneof![select(words.to_vec()), select(tokens())];
    (select(&COMMANDS[..]), select(&DECOYS[..]), word)
        .prop_map(|(command, decoy, word)| command.replace('¤', decoy).replace('§', &word))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_program_path_or_operand_is_hidden(
        commands in prop::collection::vec(command(), 1..4),
        separator in select(&["; ", " && ", " || ", "\n", " & "][..]),
        frame in select(&["§", "(§)", "if true; then §; fi", "cd dir && §", "DB_PASS=a1b2c3d4e5 make; §"][..]),
    ) {
        let line = frame.replace('§', &commands.join(separator));
        prop_assert_eq!(preview(&line), line.replace("=a1b2c3d4e5 ", &format!("={HIDDEN} ")));
    }

    #[test]
    fn no_text_causes_a_panic_and_a_preview_keeps_all_that_separates_commands(
        pieces in prop::collection::vec(select(&[
            "token", "Cookie", "curl", "mysql", "-p", "-u", "=", ":", "://", "@", " ", "\n", "'", "\"", "\\", "é", "$(", ")",
            ";", "|", "`", "<", ">", "</", "\x1b[", "a1b2c3d4", "eyJ", ".", "Bearer ",
        ][..]), 0..24),
    ) {
        let given = pieces.concat();
        let syntax = |text: &str| text.replace(|c| !" \n;|`()<>'\"".contains(c), "");
        prop_assert_eq!(syntax(&preview(&given)), syntax(&given));
        prop_assert_eq!(text(&given).lines().count(), given.lines().count());
    }
}
