//! What the readers' tests share.

use proptest::test_runner::Config;

pub fn seeded() -> Config {
    Config { cases: 2000, ..crate::model::seeded() }
}
