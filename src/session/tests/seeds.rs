//! Running a seeded test once for each seed. Three variables steer that:
//!
//! - `SIDECALL_TEST_SCHEDULES=N` runs N seeds, as CI does.
//! - `SIDECALL_TEST_SEED=N` runs that seed alone, and prints its records and effects.
//! - `SIDECALL_TEST_TRACE=DIR` writes every seed's records and effects to a file in DIR. A change that is to keep
//!   behaviour as it is must leave those files the same.

use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::machine::Machine;

const QUICK_RUN: u64 = 500;

pub struct Dice(u64);

impl Dice {
    /// SplitMix64.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }
}

/// Returns the number of seeds, or `None` if only a chosen one ran.
pub fn for_each_seed(name: &str, mut run: impl FnMut(Dice, Machine) -> Machine) -> Option<u64> {
    let machine = |is_traced: bool| {
        let mut machine = Machine::new();
        machine.trace = is_traced.then(String::new);
        machine
    };
    if let Ok(seed) = std::env::var("SIDECALL_TEST_SEED") {
        print!("{}", run(Dice(seed.parse().unwrap()), machine(true)).trace.unwrap());
        return None;
    }
    let seeds = std::env::var("SIDECALL_TEST_SCHEDULES").map_or(QUICK_RUN, |count| count.parse().unwrap());
    let mut file = std::env::var_os("SIDECALL_TEST_TRACE").map(|dir| File::create(Path::new(&dir).join(name)).unwrap());
    for seed in 0..seeds {
        let ran = catch_unwind(AssertUnwindSafe(|| run(Dice(seed), machine(file.is_some()))));
        let trace = ran.unwrap_or_else(|_| panic!("SIDECALL_TEST_SEED={seed}")).trace;
        if let Some((file, trace)) = file.as_mut().zip(trace) {
            write!(file, "seed {seed}\n{trace}").unwrap();
        }
    }
    Some(seeds)
}
