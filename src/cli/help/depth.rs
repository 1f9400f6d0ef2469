//! How much help is asked for.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// `-h`
    Brief,
    /// `--help`
    Full,
}
