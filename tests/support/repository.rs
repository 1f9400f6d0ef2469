//! A world whose project is a git repository.

use super::{Call, World};

impl World {
    /// The project has one commit on `main`, of `README`, `sub/file` and a `.gitignore`. Git knows no user.
    pub fn with_repository() -> Self {
        let world = Self::new();
        for (name, text) in [("README", "one\ntwo\n"), ("sub/file", "below\n"), (".gitignore", "/ignored\n")] {
            world.write(name, text);
        }
        world.git("init -b main");
        world.commit();
        world
    }

    /// Commits all that is in the project.
    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -m Work");
    }

    /// What git prints in the project, without the last newline. It must succeed.
    #[track_caller]
    pub fn git(&self, line: impl AsRef<str>) -> String {
        let mut git = self.program("git");
        git.args(["-c", "user.name=User", "-c", "user.email=user@example.com"]);
        git.args(shell_words::split(line.as_ref()).expect("balanced quotes"));
        let output = Call::new(git).output();
        assert!(output.status.success(), "git {}: {output:?}", line.as_ref());
        String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()
    }

    /// The sessions' branches.
    #[track_caller]
    pub fn branches(&self) -> Vec<String> {
        self.git("for-each-ref --format=%(refname:short) refs/heads/sidecall").lines().map(str::to_owned).collect()
    }

    /// Neither git nor the state folder has a worktree.
    #[track_caller]
    pub fn assert_no_worktree(&self) {
        assert_eq!(self.git("worktree list").lines().count(), 1);
        assert_eq!(self.state().join("worktrees").read_dir().map_or(0, Iterator::count), 0);
    }
}
