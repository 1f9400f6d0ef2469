//! The core journey, which is one shell script for every agent.

use std::collections::BTreeSet;

use sidecall::testing::Capability;

use crate::manual;
use crate::rig::Rig;
use crate::support::{Call, SIDECALL};

pub fn run(rig: &Rig) {
    let mut script = rig.program("bash");
    script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/journey.sh"));
    script.args(shell_words::split(&rig.provider()).unwrap()).env("SIDECALL", SIDECALL);
    let output = Call::new(script).spawn().with_more_deadlines(3).output();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let session = rig.ok("status s");
    let listed: BTreeSet<_> = session.list("capabilities").iter().filter_map(|word| word.as_str()).collect();
    assert_eq!(listed, Capability::WORDS.iter().copied().filter(|word| rig.can(word)).collect());
    manual::check_column(rig, &session);
}
