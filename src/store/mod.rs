//! What is kept on disk.

pub mod user_file;
