//! The build script: link options that make a release start sooner and keep less resident. Unlike a
//! `.cargo/config.toml`, it also holds under `cargo install`. `docs/performance.md` says what each is worth.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=src/link");
    let var = |name| env::var(name).unwrap_or_default();
    // Whoever chooses flags or a linker gets just those: some linkers cannot read the layout.
    let is_stock = var("CARGO_ENCODED_RUSTFLAGS").is_empty() && var("RUSTC_LINKER").is_empty();
    if var("PROFILE") == "release" && var("TARGET") == "x86_64-unknown-linux-gnu" && is_stock {
        // At a fixed address, ten thousand pointers in tables need no patching at each start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder, so that libgcc_s need not be loaded.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        println!("cargo::rustc-link-arg-bins=-T{}/src/link/layout.ld", var("CARGO_MANIFEST_DIR"));
    }
}
