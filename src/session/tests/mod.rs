//! The rules on a fake clock, disk and agent: worked examples, and a seeded simulation with crashes.

mod examples;
mod machine;
mod simulation;
