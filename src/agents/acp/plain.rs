//! The vendor of an agent that is fully described by its quirks.

use super::dialect::Dialect;
use super::driver::launch;
use super::quirks::Quirks;
use crate::agents::{Launch, LaunchContext, Vendor};
use crate::model::{Capability, Failure};

/// An agent that needs no hooks, and whose files we do not read.
pub struct Plain {
    quirks: Quirks,
    can_distrust: bool,
    reports_usage: Option<bool>,
}

impl Plain {
    /// An agent of which we know only the arguments that make it speak ACP.
    pub const fn new(args: &'static [&'static str]) -> Self {
        Self::with(Quirks { args, ..Quirks::NONE })
    }

    pub const fn with(quirks: Quirks) -> Self {
        Self { quirks, can_distrust: false, reports_usage: None }
    }

    /// Our own agent. It touches no file, so it loads no project's settings and every directory is the same to it.
    pub const fn ours(args: &'static [&'static str], lacks: &'static [Capability]) -> Self {
        let quirks = Quirks { args, lacks, reaches_added_dirs: true, sends_text_late: false, ..Quirks::NONE };
        Self { quirks, can_distrust: true, reports_usage: Some(false) }
    }
}

impl Vendor for Plain {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        Ok(launch(self.quirks, PlainDialect, start))
    }

    fn can_distrust(&self) -> bool {
        self.can_distrust
    }

    fn reports_tokens(&self) -> Option<bool> {
        self.reports_usage
    }

    fn reports_cost(&self) -> Option<bool> {
        self.reports_usage
    }
}

struct PlainDialect;

impl Dialect for PlainDialect {
    type Purpose = ();
}
