//! Holds the source to the rules of the architecture page.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::modules::{Crate, ModulePath};

const PAGE: &str = include_str!("../../docs/architecture.md");
const MAX_FILES_WITH_METHODS: usize = 4;

/// The names in the first column of the table under `heading`, a list for each row.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let lines = PAGE.lines().skip_while(|line| *line != heading).skip_while(|line| !line.starts_with('|'));
    let cells = lines.take_while(|line| line.starts_with('|')).skip(2).map(|line| line.split('|').nth(1).unwrap());
    let name = |name: &'static str| name.trim_end_matches('/').trim_end_matches(".rs");
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(name).collect()).collect()
}

#[test]
fn imports_point_down_each_table_of_parts() {
    let source = Crate::read();
    for (heading, folder) in [("## Folders", &[][..]), ("## Inside a session", &["session".to_owned()])] {
        let rows = rows(heading);
        let row_of = |module: &ModulePath| {
            let name = module.strip_prefix(folder)?.first()?;
            let row = rows.iter().position(|row| row.contains(&name.as_str()));
            Some((row.unwrap_or_else(|| panic!("{name} is not in the table under {heading}")), name.clone()))
        };
        let imports = source.imports();
        let known = imports.iter().filter_map(|(from, to)| Some((from, to, row_of(from)?, row_of(to)?)));
        let upward: Vec<_> = known.filter(|(.., from, to)| from.1 != to.1 && from.0 >= to.0).collect();
        assert!(rows.len() > 5 && upward.is_empty(), "{upward:?}");
    }
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let mut imports = Crate::read().imports();
    assert!(imports.len() > 500, "only {} imports were found", imports.len());
    // An import is on no cycle if nothing leads to its start, or away from its end.
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
        let before = imports.len();
        imports.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if imports.len() == before {
            break;
        }
    }
    let cycles: Vec<_> = imports.iter().map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn no_type_has_its_methods_in_many_files() {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for (of_type, file) in Crate::read().inherent_impls() {
        files.entry(of_type).or_default().insert(file);
    }
    assert!(files.values().any(|files| files.len() > 1), "no impl was traced to a type in another file");
    files.retain(|_, files| files.len() > MAX_FILES_WITH_METHODS);
    assert!(files.is_empty(), "{files:#?}");
}

#[test]
fn every_file_that_the_page_names_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_path = |span: &&str| span.contains('/') && !span.contains(' ') && !span.contains(char::is_uppercase);
    let paths: Vec<_> =
        PAGE.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2)).filter(is_path).collect();
    let exists = |path: &&&str| ["", "src", "src/session"].iter().any(|base| root.join(base).join(path).exists());
    assert_eq!(paths.iter().filter(|path| !exists(path)).collect::<Vec<_>>(), [&""; 0]);
    assert!(paths.len() > 30);
}
