//! The driver on frames shaped like those that Claude Code sends.
