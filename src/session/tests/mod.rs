//! The rules on a fake clock, disk and agent: worked examples, and a seeded simulation with crashes.

mod edges;
mod examples;
mod machine;
mod script;
mod simulation;
