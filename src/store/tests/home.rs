//! The layout, the creation and removal of sessions, and the log.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::*;
use crate::model::Code;
use crate::os::tests::in_own_process;
use crate::store::{Log, log};

#[test]
fn the_state_folder_is_found_by_the_first_variable_that_is_set() {
    let here = std::env::current_dir().unwrap();
    for ([own, xdg, home], expected) in [
        (["/own", "/xdg", "/home"], Some("/own".into())),
        (["relative", "", ""], Some(here.join("relative"))),
        (["", "/xdg", "/home"], Some("/xdg/sidecall".into())),
        (["", "relative", "/home"], Some("/home/.local/state/sidecall".into())),
        (["~/state", "", "/home"], Some("/home/state".into())),
        (["$HOME/state", "", "/home"], Some("/home/state".into())),
        (["", "${HOME}/xdg", "/home"], Some("/home/xdg/sidecall".into())),
        (["./~/state", "", "/home"], Some(here.join("~/state"))),
        (["~/state", "", ""], None),
        (["~other/state", "", "/home"], None),
        (["$STATE/sidecall", "", "/home"], None),
        (["", "", ""], None),
    ] {
        let vars = [("SIDECALL_HOME", own), ("XDG_STATE_HOME", xdg), ("HOME", home)];
        let found = Home::from_vars(|name| vars.iter().find(|var| var.0 == name).map(|var| var.1.into()));
        assert_eq!(found.ok(), expected.map(Home::at), "{vars:?}");
    }
}

#[test]
fn looking_creates_nothing() {
    let folder = TempDir::new().unwrap();
    let dir = session_in(&folder, "a");
    assert_eq!(dir.home().names().unwrap(), []);
    assert_eq!(Journal::open::<Seen>(&dir).err().unwrap().code, Code::UnknownSession);
    assert_eq!(dir.life_holder(), None);
    assert_eq!(Log::new(&dir).tail(5), [""; 0]);
    assert!(!dir.home().path().exists());
}

fn all_under(path: &Path) -> Vec<PathBuf> {
    let below = std::fs::read_dir(path).into_iter().flatten().flat_map(|entry| all_under(&entry.unwrap().path()));
    below.chain([path.to_owned()]).collect()
}

#[test]
fn of_racing_creations_one_wins_and_a_removal_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let dir = session_in(&folder, "a");
    let won =
        std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(|| dir.create(&first()))).map(|t| t.join().unwrap()));
    assert_eq!(won.into_iter().map(Result::unwrap).filter(|&won| won).count(), 1);
    assert_eq!(dir.home().names().unwrap(), [dir.name().clone()]);

    let life = dir.lock_life(None).unwrap().unwrap();
    std::fs::create_dir(dir.home().path().join("tmp/interrupted.removed")).unwrap();
    assert_eq!([dir.remove(&life), dir.remove(&life)], [Ok(true), Ok(false)]);
    drop(life);
    assert_eq!(all_under(dir.home().path()).len(), 4, "the state folder and three empty ones");
}

#[test]
fn everything_is_private_under_any_umask() {
    in_own_process(|| {
        for umask in [0o000, 0o022, 0o277] {
            let folder = TempDir::new().unwrap();
            let usual = rustix::process::umask(rustix::fs::Mode::from_raw_mode(umask));
            let dir = session_in(&folder, "a");
            dir.create(&first()).unwrap();
            let life = dir.lock_life(None).unwrap().unwrap();
            let (mut writer, state) = Writer::open::<Seen>(&dir, &life).unwrap();
            writer.checkpoint(&state).unwrap();
            Log::new(&dir).write("hello");
            crate::store::write_private(&dir.scratch().unwrap().join("prompt"), b"hello").unwrap();
            rustix::process::umask(usual);

            let paths = all_under(dir.home().path());
            assert_eq!(paths.len(), 12, "{paths:?}");
            for path in paths {
                let mode = path.metadata().unwrap().permissions().mode() & 0o777;
                assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?} under {umask:o}");
            }
        }
    });
}

#[test]
fn the_log_keeps_its_newest_lines_within_its_bound() {
    let session = Fixture::new();
    let mut log = Log::new(&session.dir);
    for number in 0..400 {
        log.write(&format!("{number} {}", "é".repeat(5_000)));
        assert!(session.file("sidecar.log").metadata().unwrap().len() <= log::MAX_BYTES);
    }
    log.write("two\nlines \x1b[2J\n");
    let lines = log.tail(usize::MAX);
    assert!(lines.len() > 50 && lines.iter().all(|line| line.starts_with("20") && line.len() < 2_100));
    assert!(lines.last().unwrap().ends_with(r"Z two\nlines \u{1b}[2J"));
}

#[test]
fn a_pinned_session_touches_nothing_of_a_later_one_of_its_name() {
    let session = Fixture::new();
    let (dir, old) = (&session.dir, session.dir.pin().unwrap());
    std::fs::remove_dir_all(dir.path()).unwrap();
    let kept = [dir.client_files(), dir.path().join("scratch")];
    kept.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
    let _listener = dir.listen().unwrap();

    old.clear_client_files();
    old.clear_scratch();
    old.clear_socket();
    Log::new(&old).write("late");
    assert!(old.listen().is_err() && old.is_displaced());
    assert!(kept.iter().all(|folder| folder.exists()) && dir.socket().exists());
    assert_eq!(dir.path().read_dir().unwrap().count(), 3);
}
