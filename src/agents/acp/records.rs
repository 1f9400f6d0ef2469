//! Follows the records that an agent keeps of its own turns.
