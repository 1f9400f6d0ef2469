//! The build script: link options that make a release start sooner and keep less resident. Unlike a
//! `.cargo/config.toml`, it also holds under `cargo install`. The binary does the same without them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "x86_64-unknown-linux-gnu";
/// The unwinder, so that libgcc_s need not be loaded.
const LIBRARY: &str = "static:-bundle=gcc_eh";

fn main() {
    println!("cargo::rerun-if-changed=src/link");
    // Whoever chooses flags or a linker gets just those.
    let is_stock = var("CARGO_ENCODED_RUSTFLAGS").is_empty() && var("RUSTC_LINKER").is_empty();
    // At a fixed address, ten thousand pointers in tables need no patching at each start.
    let args = ["-no-pie".to_owned(), format!("-T{}/src/link/layout.ld", var("CARGO_MANIFEST_DIR"))];
    if var("PROFILE") == "release" && var("TARGET") == TARGET && is_stock && work_here(&args) {
        println!("cargo::rustc-link-lib={LIBRARY}");
        args.iter().for_each(|arg| println!("cargo::rustc-link-arg-bins={arg}"));
    }
}

/// Whether an empty program links and runs with them. Not every linker reads the layout.
fn work_here(args: &[String]) -> bool {
    let program = Path::new(&var("OUT_DIR")).join("probe");
    let source = program.with_extension("rs");
    let mut rustc = Command::new(var("RUSTC"));
    rustc.arg(&source).args(["--target", TARGET, "-l", LIBRARY, "-o"]).arg(&program);
    rustc.args(args.iter().map(|arg| format!("-Clink-arg={arg}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    fs::write(&source, "fn main() {}").is_ok() && succeeds(&mut rustc) && succeeds(&mut Command::new(&program))
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
