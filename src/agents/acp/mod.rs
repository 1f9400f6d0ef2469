//! The Agent Client Protocol: one driver for every agent that speaks it, and a dialect for each vendor that strays.

pub mod cursor;
pub mod grok;
pub mod kimi;

mod action;
mod dialect;
mod driver;
mod form;
mod headless;
mod late;
mod link;
mod offers;
mod opening;
mod permission;
mod shelf;
mod tools;
mod tuning;
mod turn;
mod updates;

#[cfg(test)]
mod tests;

use std::ffi::OsString;

use self::dialect::Dialect;
use self::driver::Acp;
use super::{Launch, Start, Vendor};
use crate::model::{Capabilities, Capability, Failure};

/// An agent of which we know only the arguments that make it speak ACP.
#[derive(Clone, Copy)]
pub struct Plain {
    args: &'static [&'static str],
    lacks: &'static [Capability],
    /// It is our own program, which reads nothing from the directory and sends no text late.
    is_ours: bool,
}

impl Plain {
    pub const fn new(args: &'static [&'static str]) -> Self {
        Self { args, lacks: &[], is_ours: false }
    }

    /// Our own agent, which `lacks` some of what the protocol takes for granted.
    pub const fn ours(args: &'static [&'static str], lacks: &'static [Capability]) -> Self {
        Self { args, lacks, is_ours: true }
    }
}

impl Vendor for Plain {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        Ok(launch(self.args, *self, start))
    }

    fn can_distrust(&self) -> bool {
        self.is_ours
    }
}

impl Dialect for Plain {
    type Call = ();

    fn may_send_late(&self) -> bool {
        !self.is_ours
    }

    /// The demo touches no file, so every directory is the same to it.
    fn adds_directories(&self) -> bool {
        self.is_ours
    }

    fn amend(&self, capabilities: &mut Capabilities) {
        capabilities.retain(|capability| !self.lacks.contains(capability));
    }
}

fn launch(args: &[&str], dialect: impl Dialect, start: &Start<'_>) -> Launch {
    let args = args.iter().map(OsString::from).collect();
    Launch { args, env: Vec::new(), files: Vec::new(), driver: Box::new(Acp::new(dialect, start)) }
}
