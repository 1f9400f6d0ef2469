//! What all calls have in common: whether one repeats an earlier call, whether it fits the session, and when its
//! caller gets a reply. What each verb does is in `commands` and `turns`.

pub mod admission;
pub mod asleep;
pub mod deadlock;
pub mod idempotency;
pub mod waiting;
