//! Runs the session's one job as a helper: a turn's check, or our own binary, which makes a job's git calls one after
//! the other so that the loop need not.

use std::ffi::OsString;
use std::io;
use std::process::{ExitCode, ExitStatus};
use std::time::Instant;

use super::child::{OutputTail, Pipe, describe_exit};
use super::helper::{Helper, HelperCommand, HelperEnd};
use super::launcher::Launcher;
use crate::model::{Code, Failure, GitJob, GitReport, Worktree, limits, redact, tail};
use crate::os::{self, Pid, Poller};
use crate::session::{Job, JobEnd, State};
use crate::{git, wire};

/// The hidden verb by which our own binary does a git job.
pub const GIT_VERB: &str = "__git";
/// More of a check's output is redacted than is kept, so that the cut does not separate a secret from its name.
const REDACTED_BYTES: usize = 4 * limits::CHECK_OUTPUT_BYTES;
const MAX_GIT_REPORT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct JobRunner {
    helper: Option<Helper>,
    is_check: bool,
}

/// The other side of a git job: it comes on stdin, and its result goes to stdout.
pub fn run_git() -> ExitCode {
    let Ok((worktree, job)) = serde_json::from_reader::<_, (Worktree, GitJob)>(io::stdin().lock()) else {
        return ExitCode::FAILURE;
    };
    let mut line = Vec::new();
    wire::encode(&git::run(&worktree, &job), &mut line);
    os::write_all(io::stdout(), &line).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

impl JobRunner {
    /// Returns the job's end if it cannot be started.
    pub fn start(&mut self, job: Job, state: &State, launcher: &Launcher) -> Option<JobEnd> {
        self.is_check = matches!(job, Job::Check(_));
        let command = match job {
            Job::Check(words) => check_command(words, state, launcher),
            Job::Git(job) => git_command(&job, state, launcher),
        };
        match command.and_then(|command| Helper::start(command, state.job_marker())) {
            Ok(helper) => self.helper = Some(helper),
            Err(error) if self.is_check => {
                return Some(JobEnd::Check { exit_status: None, output: format!("{error:#}") });
            }
            Err(error) => return Some(JobEnd::Git(Err(Failure::new(Code::GitFailed, format!("{error:#}"))))),
        }
        None
    }

    pub fn pid(&self) -> Option<Pid> {
        self.helper.as_ref().map(Helper::pid)
    }

    /// A check runs what the agent wrote, so its processes count as the agent's.
    pub fn is_check_process(&self, pid: Pid) -> bool {
        self.is_check && self.helper.as_ref().is_some_and(|helper| helper.has_process(pid))
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.helper.as_ref()?.deadline()
    }

    pub fn watch<'fd, T>(&'fd self, poller: &mut Poller<'fd, T>, tag: impl Fn(Pipe) -> T) {
        if let Some(helper) = &self.helper {
            helper.watch(poller, tag);
        }
    }

    pub fn serve_pipe(&mut self, pipe: Pipe) {
        if let Some(helper) = &mut self.helper {
            helper.serve_pipe(pipe);
        }
    }

    pub fn exited(&mut self, pid: Pid, status: ExitStatus) {
        self.helper.iter_mut().for_each(|helper| helper.exited(pid, status));
    }

    pub fn stop(&mut self) {
        self.helper.iter_mut().for_each(Helper::stop);
    }

    /// Returns the job's end once its processes are gone.
    pub fn advance(&mut self) -> Option<JobEnd> {
        let end = Helper::advance(&mut self.helper)?;
        Some(if self.is_check { check_end(&end) } else { JobEnd::Git(git_report(&end)) })
    }

    /// Stops the job, and blocks until its processes are gone.
    pub fn abort(&mut self) {
        self.stop();
        while let (None, Some(next_step)) = (self.advance(), self.deadline()) {
            std::thread::sleep(next_step.saturating_duration_since(Instant::now()));
        }
    }
}

fn check_command(words: Vec<String>, state: &State, launcher: &Launcher) -> anyhow::Result<HelperCommand> {
    Ok(HelperCommand {
        words: words.into_iter().map(OsString::from).collect(),
        cwd: launcher.cwd.clone(),
        env: launcher.environment(&state.settings.program())?,
        input: Vec::new(),
        kept_bytes: REDACTED_BYTES,
        owns_orphans: true,
        time_limit: None,
    })
}

fn git_command(job: &GitJob, state: &State, launcher: &Launcher) -> anyhow::Result<HelperCommand> {
    let mut input = Vec::new();
    wire::encode(&(&state.worktree, job), &mut input);
    Ok(HelperCommand {
        words: vec![os::own_program()?.into(), GIT_VERB.into()],
        cwd: "/".into(),
        env: launcher.base_environment(false),
        input,
        kept_bytes: MAX_GIT_REPORT_BYTES,
        owns_orphans: false,
        time_limit: None,
    })
}

fn check_end(HelperEnd { status, output }: &HelperEnd) -> JobEnd {
    // A NUL could not be passed on to an agent that takes its prompt in argv.
    let text = String::from_utf8_lossy(output).replace('\0', "");
    let mut output = tail(redact::text(&text).trim_end(), limits::CHECK_OUTPUT_BYTES).to_owned();
    let exit_status = status.and_then(|status| status.code());
    if exit_status.is_none() {
        let how = status.map_or_else(|| "was stopped".to_owned(), describe_exit);
        output = format!("{output}\nthe check {how}").trim_start().to_owned();
    }
    JobEnd::Check { exit_status, output }
}

fn git_report(HelperEnd { status, output }: &HelperEnd) -> Result<GitReport, Failure> {
    serde_json::from_slice(output).unwrap_or_else(|_| {
        let how = status.map_or_else(|| "took too long, and was stopped".to_owned(), describe_exit);
        let said = OutputTail::default().quote([output.as_slice()]);
        Err(Failure::new(Code::GitFailed, format!("git {how} {said}").trim_end()))
    })
}
