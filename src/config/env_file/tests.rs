use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::config::Findings;
use crate::config::tests::seeded;

fn read_after(text: &str, earlier: &[&str]) -> Result<(Vec<(String, String)>, Findings), Failure> {
    let caller = [("SET", "old"), ("EMPTY", ""), ("HOME", "/home/me")].into_iter().collect();
    let mut expansion = Expansion::new(caller, earlier.iter().map(ToString::to_string).collect());
    let variables = EnvFile::parse(text, "it".to_owned())?.variables(&mut expansion)?;
    let text = |text: &OsString| text.to_str().unwrap().to_owned();
    Ok((variables.iter().map(|(name, value)| (text(name), text(value))).collect(), expansion.finish()))
}

#[track_caller]
fn value_of_a(text: &str) -> (String, Vec<String>) {
    let (variables, findings) = read_after(text, &[]).unwrap_or_else(|failure| panic!("{text}: {failure}"));
    (variables.into_iter().find(|(name, _)| name == "A").unwrap().1, findings.warnings)
}

#[track_caller]
fn refusal(text: &str) -> Failure {
    read_after(text, &[]).err().unwrap_or_else(|| panic!("{} was read", head(text, 80)))
}

#[test]
fn values_are_what_compose_reads() {
    for (text, expected) in [
        ("A=Default Team", "Default Team"),
        (r#"A="$HOME/bin""#, "/home/me/bin"),
        (r"A=C:\Users\me", r"C:\Users\me"),
        (r"A=C:\new", r"C:\new"),
        (r#"A={"a":"b"}"#, r#"{"a":"b"}"#),
        ("A=it's", "it's"),
        ("A=#fff", "#fff"),
        ("A=a#b # why", "a#b"),
        ("export A = b ", "b"),
        ("A: b=c", "b=c"),
        (r"A='$SET \n it\'s'", r"$SET \n it's"),
        (r#"A="\t\"\\\$SET\q\0101" # why"#, "\t\"\\$SET\\qA"),
        ("A='x\n# y\n'", "x\n# y\n"),
        ("A=$$SET $ $1 $(id) `id`", "$SET $ $1 $(id) `id`"),
        ("A=${NOPE:-north}${NOPE-1}${EMPTY:-2}${EMPTY-3}", "north12"),
        ("A=${SET:+1}${EMPTY+2}${EMPTY:+3}${NOPE+4}", "12"),
        ("A=${NOPE:-${NEITHER:-$SET}}", "old"),
        ("A=${SET:-${NOPE:?never}}${EMPTY?}", "old"),
        (r#"A=${NOPE:-{"a":1}}}"#, r#"{"a":1}}"#),
        ("B='$SET'\nA=$B", "$SET"),
        ("A=1\nA=${A}2", "12"),
    ] {
        assert_eq!(value_of_a(text), (expected.to_owned(), vec![]), "{text}");
    }
}

#[test]
fn what_a_shell_reads_and_compose_does_not_is_kept() {
    for (text, expected) in [
        ("A= # to be filled in", ""),
        ("A=a\t# why", "a"),
        (r"A='it'\''s'", "it's"),
        (r#"A="$SET"x'$y'"#, "oldx$y"),
        ("a.b=1\nA=${a.b}", "1"),
        ("B=1\n\u{feff}A=2", "2"),
    ] {
        assert_eq!(value_of_a(text), (expected.to_owned(), vec![]), "{text}");
    }
}

#[test]
fn the_file_wins_over_the_caller_and_only_the_callers_names_are_noted() {
    let (variables, findings) = read_after("A=$SET\nSET=new\nB=$SET\nC=$B\nHOME\n", &[]).unwrap();
    let expected = [("A", "old"), ("B", "new"), ("C", "new"), ("HOME", "/home/me"), ("SET", "new")];
    assert_eq!(variables, expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    assert_eq!(findings.inherited, BTreeSet::from(["HOME".to_owned(), "SET".to_owned()]));
}

#[test]
fn whatever_may_not_be_as_meant_has_one_warning_that_quotes_no_secret() {
    for (text, expected, words) in [
        ("A=${NOPE}$NOPE", "", "line 1 of it uses NOPE, which is not set"),
        ("A=$NOPE:/x", ":/x", "uses NOPE"),
        ("A=pa$hunter2", "pa", "single quotes"),
        ("A=pa$HUNTER2", "pa", "single quotes"),
        ("A=$hunter2", "", "single quotes"),
        ("A=1\nhunter2", "1", "line 2 of it has no `=`"),
        ("A=1\nNOPE\n", "1", "NOPE is not set"),
        (r"A=hunter2\ b", r"hunter2\ b", "keeps its backslashes"),
        (r"A=hunter2\nb", r"hunter2\nb", "keeps its backslashes"),
        ("A=$SET:'hunter2 b'", "old:'hunter2 b'", "inner quotes"),
    ] {
        let (value, warnings) = value_of_a(text);
        assert_eq!(value, expected);
        assert!(matches!(&warnings[..], [only] if only.contains(words)), "{text}: {warnings:?}");
        assert!(!warnings[0].to_lowercase().contains("hunter2"), "{warnings:?}");
    }
    let many: String = (0..50).map(|n| format!("A=$NOPE{n}\n")).collect();
    assert!(value_of_a(&many).1.last().unwrap().contains("30 more warnings"));
}

#[test]
fn a_variable_that_an_earlier_start_had_is_named_even_if_it_has_a_default() {
    for text in ["A=${GONE:-north}", "A=${GONE:+x}", "A=$GONE", "GONE"] {
        let warnings = read_after(text, &["GONE"]).unwrap().1.warnings;
        assert!(matches!(&warnings[..], [only] if only.contains("GONE, which was set at an earlier")), "{warnings:?}");
    }
}

#[test]
fn an_error_names_the_line_where_the_entry_starts() {
    for (bad, cause) in [
        ("my hunter2=1", "not NAME=value"),
        ("=hunter2", "not NAME=value"),
        ("K='hunter2\nL=1", "never closed"),
        ("K=${hunter2", "never closed"),
        ("K=${K:=hunter2}", "${NAME:-default}"),
        (r#"K="hunter2\0000""#, "NUL"),
        ("K=${NOPE:?ask for it $SET}", "needs a value for NOPE: ask for it"),
        ("K=${EMPTY:?}", "needs a value for EMPTY"),
    ] {
        let failure = refusal(&format!("A='1\n'\n# note\n{bad}\nZ=1"));
        let message = &failure.message;
        assert!(failure.code == Code::InvalidInput && message.starts_with("line 4 "), "{message}");
        assert!(message.contains(cause) && !message.contains("hunter2") && !message.ends_with(" old"), "{message}");
    }
}

#[test]
fn a_file_that_would_grow_without_bound_is_refused_at_a_limit() {
    let big = format!("B={}\n", "x".repeat(100_000));
    for (text, limit) in [
        (format!("A=xx\n{}", "A=$A$A\n".repeat(60)), "131071 bytes"),
        (format!("{big}A={}", "$B".repeat(100_000)), "8 MiB"),
        (format!("{big}{}", "B\n".repeat(9_000)), "8 MiB"),
        (big.clone() + &(0..20).map(|n| format!("A{n}=$B\n")).collect::<String>(), "1.5 MiB"),
        ("A=1\n".repeat(10_001), "10000 variables"),
        (format!("A={}", "$a".repeat(100_001)), "100000 `$`"),
    ] {
        let failure = refusal(&text);
        assert!(failure.code == Code::TooLarge && failure.message.contains(limit), "{failure}");
    }
    assert!(refusal(&format!("A={}", "${B:-".repeat(100_000))).message.contains("limit of 32"));
}

fn any_file() -> impl Strategy<Value = String> {
    const PARTS: [&str; 24] = [
        "A=", "\nB=", "\n", "export ", "SET", "$", "${", "}", "{", ":-", "?", "+", "'", "\"", "\\", "#", " ", "\t",
        "é", "\u{a0}", ":", "0", "n", "${SET}",
    ];
    prop::collection::vec(select(&PARTS[..]), 0..14).prop_map(|parts| format!("A={}", parts.concat()))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_reads_the_same_with_any_line_ending(text in any_file()) {
        let read = |text: &str| read_after(text, &[]).map(|(variables, findings)| (variables, findings.warnings));
        for ending in ["\r\n", "\r"] {
            prop_assert_eq!(read(&text.replace('\n', ending)), read(&text));
        }
    }

    #[test]
    fn any_value_comes_back_from_its_quoted_forms(value in "[ -~\t\né🦀]{0,24}") {
        let double = value.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
        prop_assert_eq!(value_of_a(&format!("A=\"{double}\"  \nB=1")), (value.clone(), vec![]));
        if !value.contains('\\') {
            let single = value.replace('\'', r"'\''");
            prop_assert_eq!(value_of_a(&format!("A='{single}' # why\nB=1")), (value, vec![]));
        }
    }
}
