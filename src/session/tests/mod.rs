//! The rules on a fake clock, disk and agent: worked examples, and a seeded simulation with crashes.

mod any_input;
mod edges;
mod examples;
mod machine;
mod script;
mod seeds;
mod simulation;
