//! OpenCode and Kilo.

use std::path::PathBuf;

use super::Vendor;
use crate::support::World;

pub struct OpenCode;

impl Vendor for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[]
    }

    fn seal(&self, _world: &mut World, _url: &str) {
        panic!("opencode must not run before its other traffic is stopped");
    }

    fn config_files(&self, _world: &World) -> Vec<PathBuf> {
        Vec::new()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }
}

pub struct Kilo;

impl Vendor for Kilo {
    fn name(&self) -> &'static str {
        "kilo"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[]
    }

    fn seal(&self, _world: &mut World, _url: &str) {
        panic!("kilo must not run before its other traffic is stopped");
    }

    fn config_files(&self, _world: &World) -> Vec<PathBuf> {
        Vec::new()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }
}
