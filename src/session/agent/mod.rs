//! The agent's process: which one is needed, starting and stopping it, and the controls that it has yet to answer.
//!
//! It knows turns and commands only as the [`Owner`] of a start. It never ends a turn or answers a caller.

pub mod bounds;
mod caveats;
mod controls;
mod held;
pub mod remnants;
mod spec;
mod stage;
mod start;
mod stop;
mod supervisor;

pub use caveats::Caveat;
pub use controls::{CONTROL_TIMEOUT, Controls, unexpected_reply};
pub use held::HeldEvents;
pub use spec::{AgentSpec, Owner, concerns_agent, unsupported};
pub use stage::{AgentStage, Stop};
pub use start::{Preparation, start_timeout, with_stderr_tail};
pub use stop::Swept;
pub use supervisor::Supervisor;
