//! The command line of Codex's terminal client.

use std::ffi::OsString;

use super::project;
use super::sandbox::sandbox_mode;
use crate::agents::{ClientLaunch, LaunchContext};
use crate::model::Failure;

pub fn launch(start: &LaunchContext<'_>) -> Result<ClientLaunch, Failure> {
    if !start.tuning.denied_kinds.is_empty() {
        return Err(ClientLaunch::refusal("Codex's client cannot be given --deny rules"));
    }
    let tuning = start.tuning;
    let mut args: Vec<OsString> = ["resume", "--no-daemon"].map(Into::into).into();
    args.extend(tuning.sandbox.into_iter().flat_map(|sandbox| ["--sandbox", sandbox_mode(sandbox)]).map(Into::into));
    args.extend(tuning.add_dirs.iter().flat_map(|folder| ["--add-dir".into(), folder.into()]));
    if tuning.untrusted {
        args.extend(["-c".into(), format!("projects={}", project::distrust(start.cwd)).into()]);
    }
    args.extend(["--", start.resumed()?.as_str()].map(Into::into));
    Ok(ClientLaunch { args, ..ClientLaunch::default() })
}
