//! The rules on a fake clock, disk and agent: worked examples, and a seeded simulation with crashes.

mod any_input;
mod attempts;
mod budgets;
mod edges;
mod examples;
mod holds;
mod limits;
mod machine;
mod overnight;
mod script;
mod seeds;
mod simulation;
mod validation;
