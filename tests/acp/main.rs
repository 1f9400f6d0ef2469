//! The ACP providers that need nothing installed, through the real binary: the demo, and a fake of Cursor.

mod cursor;
mod demo;
#[path = "../support/mod.rs"]
mod support;
