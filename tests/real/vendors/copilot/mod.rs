//! Copilot.

use std::path::PathBuf;

use super::Vendor;
use crate::support::World;

pub struct Copilot;

impl Vendor for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[]
    }

    fn seal(&self, _world: &mut World, _url: &str) {
        panic!("copilot must not run before its other traffic is stopped");
    }

    fn config_files(&self, _world: &World) -> Vec<PathBuf> {
        Vec::new()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }
}
