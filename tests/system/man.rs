//! The committed man pages, as mandoc reads them.

use crate::support::World;
use crate::{PROJECT, bash};

#[test]
fn every_page_passes_lint_and_has_its_sections() {
    let world = World::new();
    assert_eq!(bash(&world, &format!("mandoc -T lint '{PROJECT}'/man/*.1"), 0), "");
    let root = sidecall::testing::command();
    let verbs = root.get_subcommands().map(|verb| verb.get_name()).filter(|verb| *verb != "help");
    for page in verbs.map(|verb| format!("sidecall-{verb}")).chain(["sidecall".to_owned()]) {
        let text = bash(&world, &format!("mandoc -T ascii '{PROJECT}/man/{page}.1' | sed 's/.\\x08//g'"), 0);
        for heading in ["NAME", "SYNOPSIS", "DESCRIPTION", "EXAMPLES", "EXIT STATUS", "ENVIRONMENT", "FILES"] {
            assert!(text.contains(&format!("\n{heading}\n       ")), "{page} has no {heading}:\n{text}");
        }
        assert!(text.split_once("\nEXAMPLES\n").unwrap().1.contains(&page.replace('-', " ")), "{text}");
    }
}
