//! The driver, frame by frame. Every frame that it sends in any of these tests is held against the official types.

mod actions;
mod bench;
mod grok;
mod kimi;
mod late;
mod opening;
mod property;
mod turns;
