//! The project as a user's git repository.

use crate::support::World;

/// The stdout of a script that must succeed.
#[track_caller]
pub fn shell(world: &World, script: &str) -> String {
    let output = world.bash(script).output();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Makes a repository of the project, with all its files in one commit on `main`.
pub fn commit_project(world: &World) {
    shell(world, "git init -qb main; git config user.name test; git config user.email test@localhost");
    shell(world, "git add .; git commit -qm base");
}

/// The checkout's HEAD, index and files. Times are included, so a file that was written and put back shows too.
pub fn checkout(world: &World) -> String {
    let files = "find . .git/HEAD .git/index -name .git -prune -o -printf '%p %i %m %s %T@\\n' | sort";
    shell(world, &format!("git rev-parse HEAD; {files}"))
}

/// The paths that differ between `main` and the branch of session `name`.
pub fn changed_on_branch(world: &World, name: &str) -> Vec<String> {
    shell(world, &format!("git diff --name-only main...sidecall/{name}")).lines().map(Into::into).collect()
}
