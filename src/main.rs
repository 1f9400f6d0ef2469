//! The binary is the command line, the sidecar and the demo agent in one.

fn main() -> std::process::ExitCode {
    sidecall::main()
}
