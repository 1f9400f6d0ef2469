//! `-h` fits one screen, `--help` has the rest, and a flag that has left the help still works.

use clap::Command;
use serde_json::json;

use crate::support::{World, quote};
use crate::{launched, text};

fn verbs() -> Vec<Command> {
    sidecall::testing::command().get_subcommands().filter(|verb| verb.get_name() != "help").cloned().collect()
}

/// No page is wider than 80 columns, however much room there is.
#[track_caller]
fn page(world: &World, line: &str) -> String {
    let output = world.call(line).env("COLUMNS", "200").output();
    assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    let page = text(&output.stdout);
    assert!(page.lines().all(|line| line.chars().count() <= 80), "{line} is too wide:\n{page}");
    page.to_owned()
}

/// The long flags that a page has an entry for.
fn flags(page: &str) -> Vec<&str> {
    let entries = page.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    entries.filter_map(|entry| entry.split("--").nth(1)?.split([' ', '[']).next()).collect()
}

#[test]
fn every_verb_is_in_one_group() {
    let world = World::new();
    let (brief, full) = (page(&world, "-h"), page(&world, "--help"));
    assert!(brief.lines().count() <= 30 && brief.contains("`sidecall --help`"), "{brief}");
    assert!(brief.contains("\nExample: sidecall ") && !full.contains("__"), "{brief}{full}");
    let described = |page: &str, verb: &str| page.matches(&format!("\n  {verb}  ")).count();
    let named = brief.lines().filter_map(|line| line.split_once(": ")).flat_map(|(_, names)| names.split(", "));
    for verb in verbs() {
        let verb = verb.get_name();
        let places =
            (described(&brief, verb) + named.clone().filter(|name| *name == verb).count(), described(&full, verb));
        assert_eq!(places, (1, 1), "give {verb} one place in src/cli/help/groups.rs");
    }
    assert_eq!(flags(&full), ["timeout", "format", "help", "version"]);
    assert_eq!([page(&world, "help"), page(&world, "--help status")], [full.clone(), full]);
}

#[test]
fn each_verb_has_a_screen_with_its_examples_and_a_page_with_the_rest() {
    let world = World::new();
    for verb in verbs() {
        let name = verb.get_name();
        let (brief, full) = (page(&world, &format!("{name} -h")), page(&world, &format!("{name} --help")));
        assert!(brief.lines().count() <= 30, "choose fewer flags in src/cli/help/flags.rs:\n{brief}");
        assert!(brief.ends_with(&format!("See `sidecall {name} --help` for the rest.\n")), "{brief}");
        let examples = verb.get_after_help().unwrap().to_string();
        assert!(brief.contains(&examples) && full.contains(&examples), "an example is too long for a line:\n{brief}");
        let offered = verb.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(|arg| arg.get_long());
        let (mut offered, mut listed) = (offered.collect::<Vec<_>>(), flags(&full));
        offered.sort();
        listed.sort();
        assert_eq!(offered, listed, "{name}");
        assert_eq!(page(&world, &format!("help {name}")), full);
        for page in [&brief, &full].into_iter().filter(|page| flags(page).contains(&"check")) {
            assert!(page.split_whitespace().collect::<Vec<_>>().join(" ").contains("outside any sandbox"), "{page}");
        }
    }
    assert_eq!(page(&world, "--timeout 5 ls -h"), page(&world, "list -h"));
    assert_eq!(page(&world, "prompt a hi --no-wait -h"), page(&world, "prompt -h"));
    assert!(!world.state().exists());
}

#[test]
fn every_command_has_examples_that_parse() {
    let tree = sidecall::testing::command();
    tree.clone().debug_assert();
    for verb in verbs() {
        let examples = verb.get_after_help().unwrap_or_else(|| panic!("{verb} has no example")).to_string();
        for example in examples.lines().skip(1) {
            let call = example.split(" | ").find(|part| part.contains("sidecall ")).unwrap();
            let call = call.split(" >").next().unwrap();
            let parsed = tree.clone().try_get_matches_from(shell_words::split(call).unwrap());
            assert_eq!(
                parsed.unwrap_or_else(|error| panic!("{call}: {error}")).subcommand_name(),
                Some(verb.get_name())
            );
        }
    }
}

#[test]
fn a_flag_that_means_nothing_to_a_verb_is_not_offered_but_still_taken() {
    let world = launched("");
    world.write("schema.json", "{}");
    world.write("picture.gif", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;");
    let fish = text(&world.call("completions fish").output().stdout).to_owned();
    let (cwd, run) = (format!("--cwd {}", quote(world.cwd())), format!("run hi {}", world.agent("")));
    for (line, more, status) in [
        ("prompt a hi", cwd.as_str(), 0),
        ("set a --title x", &cwd, 0),
        (&run, "--context fresh --idle 1h --title x", 0),
        ("completions bash", "--timeout 5 --format text", 0),
        // The scripted agent cannot compact, which is found out once the flags have been taken.
        ("compact a", &format!("{cwd} --image picture.gif --schema schema.json --tries 2 --fail-on-denied"), 5),
    ] {
        let verb = line.split(' ').next().unwrap();
        let full = page(&world, &format!("{verb} --help"));
        let completed: Vec<_> = fish.lines().filter(|rule| rule.contains(&format!("subcommand {verb}\""))).collect();
        for flag in more.split(' ').filter_map(|word| word.strip_prefix("--")) {
            assert!(!flags(&full).contains(&flag), "{full}");
            assert!(!completed.is_empty() && !completed.iter().any(|rule| rule.contains(&format!(" -l {flag} "))));
        }
        let output = world.call(format!("{line} {more}")).output();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
    world.run("prompt a hi --cwd /").fails(4, "cwd_mismatch").has(json!({"delivery": "not_dispatched"}));
}
