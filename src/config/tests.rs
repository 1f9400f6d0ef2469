//! What the readers' tests share.

use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
