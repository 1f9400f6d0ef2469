//! Pi.

use std::path::PathBuf;

use super::Vendor;
use crate::support::World;

pub struct Pi;

impl Vendor for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[]
    }

    fn seal(&self, _world: &mut World, _url: &str) {
        panic!("pi must not run before its other traffic is stopped");
    }

    fn config_files(&self, _world: &World) -> Vec<PathBuf> {
        Vec::new()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }
}
