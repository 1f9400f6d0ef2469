//! A sidecar that crashes says why. The binary has no way to make it panic, so here it runs out of memory.

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::session::{await_event, launched, release, sidecar};

#[test]
fn the_cause_is_in_the_log_and_the_lost_turn_leads_there() {
    let world = launched("");
    let caller = world.call(format!("prompt a '[[say a]] [[gate go]] [[line {}]]'", 40 << 20)).spawn();
    await_event(&world, "accepted");
    for (resource, bytes) in [(Resource::Data, 16 << 20), (Resource::Core, 0)] {
        let cap = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        prlimit(Pid::from_raw(sidecar(&world).try_into().unwrap()), resource, cap).unwrap();
    }
    release(&world);
    let lost = caller.reply().fails(6, "lost");
    for words in ["its sidecar crashed (memory allocation of", "sidecall inspect a diagnostics"] {
        assert!(lost.str("error/message").contains(words), "{lost}");
    }
    let found = world.ok("inspect a diagnostics");
    assert!(found.str("diagnostics/problems/0").contains("crashed: memory allocation of"), "{found}");
    world.prompt("a", "next").ok();
}
