//! A program in a tmux server of the test's own: a real terminal, whose screen can be read.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::{Call, DEADLINE, World, eventually};

pub const BASH: &str = "PS1='$ ' exec bash --norc";

pub struct Tmux<'a> {
    world: &'a World,
    socket: PathBuf,
}

impl<'a> Tmux<'a> {
    /// Returns when `shell` shows its prompt, which must be `$ `.
    pub fn start(world: &'a World, shell: &str, width: usize) -> Self {
        let tmux = Self::running(world, shell, width);
        tmux.at_prompt();
        tmux
    }

    /// Returns as soon as `sh` has been given `script`.
    pub fn running(world: &'a World, script: &str, width: usize) -> Self {
        static SERVERS: AtomicUsize = AtomicUsize::new(0);
        let socket = world.root().join(format!("tmux-{}", SERVERS.fetch_add(1, Ordering::Relaxed)));
        let tmux = Self { world, socket };
        tmux.run(&["new-session", "-d", "-x", &width.to_string(), "-y", "80", "sh", "-c", script]);
        tmux
    }

    fn call(&self, args: &[&str]) -> Call {
        let mut command = self.world.program("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket).args(args);
        Call::new(command)
    }

    pub fn run(&self, args: &[&str]) -> String {
        let output = self.call(args).output();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn types(&self, text: &str) -> &Self {
        self.run(&["send-keys", "-l", "--", text]);
        self
    }

    pub fn enters(&self, line: &str) -> &Self {
        self.types(&format!("{line}\r"))
    }

    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"]).trim_end().to_owned()
    }

    /// The screen with the escape sequences that would colour it.
    pub fn colours(&self) -> String {
        self.run(&["capture-pane", "-p", "-e"])
    }

    /// The screen, once it matches `pattern`, in which `^` and `$` are the ends of a line.
    #[track_caller]
    pub fn shows(&self, pattern: &str) -> String {
        let (regex, start) = (regex_lite::Regex::new(&format!("(?m){pattern}")).unwrap(), Instant::now());
        let mut screen = String::new();
        eventually(pattern, || {
            screen = self.screen();
            regex.is_match(&screen) || start.elapsed() > DEADLINE / 2
        });
        assert!(regex.is_match(&screen), "{pattern} is not on the screen:\n{screen}");
        screen
    }

    #[track_caller]
    pub fn at_prompt(&self) -> String {
        self.shows(r"^\$\z")
    }

    /// Closes the terminal, as a person closes its window.
    pub fn hang_up(&self) {
        self.call(&["kill-server"]).output();
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.hang_up();
    }
}
