//! All that is specific to the operating system, and all `unsafe`. It knows nothing of sessions.
//!
//! Linux is tested. Elsewhere most calls have a plain fallback, but `process` reads `/proc`, so a
//! port must give it another source before a `Sweep` finds anything.

mod alarm;
mod confine;
mod detached;
mod files;
mod poll;
pub mod process;
mod signals;
pub mod socket;
mod spawn;
mod stdio;
mod sweep;
pub mod watch;

pub use alarm::Alarm;
pub use confine::{Overrun, limit_cpu, limit_memory};
pub use detached::detached_from;
pub use files::{check_writable, expand_home, open_regular, path_through, read_tail, rename_new, reserve_space};
pub use poll::{Interest, Poller, Ready, would_block};
pub use process::{ExitWatch, Pid};
pub use signals::{Signals, is_background_job, keep_exit_statuses, survive_file_size_limit};
pub use spawn::{
    Child, ChildCommand, MARKER_VAR, SESSION_VAR, SIDECAR_VERB, become_supervisor, detach, own_program, reap,
    release_heap,
};
pub use stdio::{
    Peeked, discard_typeahead, is_foreground, peek, read_within, redirect_stderr, silence_stdio, terminal_width,
    write_all,
};
pub use sweep::{Sweep, SweepStep, is_sidecar, is_sidecar_of, is_within, marker_of};

#[cfg(test)]
pub(crate) mod tests;
