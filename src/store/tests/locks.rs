//! Exclusion, deadlines, and who holds what.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::*;
use crate::store::LockHolder;

fn within(span: Duration) -> Option<Instant> {
    Some(Instant::now() + span)
}

const MOMENT: Duration = Duration::from_millis(5);
const LONG: Duration = Duration::from_secs(60);

#[test]
fn a_lock_has_one_holder_though_its_file_comes_and_goes_and_others_look() {
    let folder = TempDir::new().unwrap();
    let (dir, inside) = (session_in(&folder, "a"), AtomicBool::new(false));
    let take_turns = || {
        for _ in 0..100 {
            let _life = dir.lock_life(within(LONG)).unwrap().unwrap();
            assert!(!inside.swap(true, SeqCst));
            assert!(dir.life_holder().is_some());
            inside.store(false, SeqCst);
        }
    };
    std::thread::scope(|scope| {
        let takers = [(); 4].map(|()| scope.spawn(take_turns));
        while !takers.iter().all(|taker| taker.is_finished()) {
            dir.life_holder();
        }
    });
    assert_eq!(dir.life_holder(), None);
    assert_eq!(std::fs::read_dir(dir.home().locks()).unwrap().count(), 0);
}

#[test]
fn a_handed_over_gate_stays_shut_until_it_is_closed() {
    let folder = TempDir::new().unwrap();
    let dir = session_in(&folder, "a");
    let handed = dir.lock_gate(None).unwrap().unwrap().hand_over().unwrap();
    assert!(dir.lock_gate(within(MOMENT)).unwrap().is_none());
    // As when the sidecar dies. The wait that was given up must not keep the lock either.
    drop(handed);
    let handed = dir.lock_gate(within(LONG)).unwrap().unwrap().hand_over().unwrap();
    dir.clear_gate(&handed);
    assert_eq!(std::fs::read_dir(dir.home().locks()).unwrap().count(), 0);
}

#[test]
fn a_refusal_names_the_holder_of_a_conversation() {
    let folder = TempDir::new().unwrap();
    let [a, b] = ["a", "b"].map(|name| session_in(&folder, name));
    let claim = |dir: &SessionDir, provider: &str| {
        dir.lock_conversation(&provider.parse().unwrap(), &"/an/id".parse().unwrap()).unwrap()
    };
    let held = claim(&a, "one").unwrap();
    assert_eq!(
        claim(&b, "one").unwrap_err(),
        LockHolder { pid: Some(std::process::id()), session: Some(a.name().clone()) }
    );
    assert!(claim(&b, "other").is_ok());
    drop(held);
    assert!(claim(&b, "one").is_ok());
}

#[test]
fn a_holder_that_could_not_sign_is_still_named() {
    let session = Fixture::new();
    std::fs::write(session.dir.home().locks().join("a.life"), "").unwrap();
    assert_eq!(session.dir.life_holder(), Some(LockHolder { pid: Some(std::process::id()), session: None }));
}
