//! Frame by frame.
