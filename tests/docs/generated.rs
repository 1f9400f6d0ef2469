//! `completions/` and `man/` are made from the clap definitions, and committed for those who package the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::man;
use crate::support::World;

const UPDATE: &str = "SIDECALL_TEST_UPDATE";

#[test]
fn completions_are_fresh() {
    let world = World::new();
    let script = |(file, shell): (&str, &str)| {
        let output = world.call(format!("completions {shell}")).output();
        assert!(output.status.success(), "{output:?}");
        (file.to_owned(), String::from_utf8(output.stdout).unwrap())
    };
    check(
        "completions",
        [("sidecall.bash", "bash"), ("_sidecall", "zsh"), ("sidecall.fish", "fish")].map(script).into(),
    );
}

#[test]
fn man_pages_are_fresh() {
    check("man", man::pages());
}

fn check(folder: &str, fresh: BTreeMap<String, String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    if std::env::var_os(UPDATE).is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        fresh.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let present = fs::read_dir(&folder).into_iter().flatten().map(|file| file.unwrap().file_name());
    let names = present.map(|name| name.to_string_lossy().into_owned()).chain(fresh.keys().cloned());
    let stale: BTreeSet<_> =
        names.filter(|name| fs::read_to_string(folder.join(name)).ok().as_ref() != fresh.get(name)).collect();
    assert!(stale.is_empty(), "stale in {folder:?}: {stale:?}\nRegenerate them: {UPDATE}=1 cargo test --test docs");
}
