//! The driver, frame by frame. Every frame that it sends in any of these tests is held against the official types.

mod actions;
pub mod bench;
mod late_text;
mod opening;
mod turns;
