//! Qwen.

use std::path::PathBuf;

use super::Vendor;
use crate::support::World;

pub struct Qwen;

impl Vendor for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[]
    }

    fn seal(&self, _world: &mut World, _url: &str) {
        panic!("qwen must not run before its other traffic is stopped");
    }

    fn config_files(&self, _world: &World) -> Vec<PathBuf> {
        Vec::new()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }
}
