//! The only code that can change more than one part. It hands each input to the part that it is for, and passes on
//! what that part returns. The rules themselves are in the parts.

mod advance;
mod calls;
mod events;
mod parts;

pub use parts::Coordinator;
