//! Calls to many sessions at once, where a hung sidecar holds up no other.

use std::thread;
use std::time::Duration;

use super::exchange::Exchange;
use super::switchboard::Switchboard;
use super::{Deadline, Stored, named, new_call};
use crate::model::{Code, Failure, Op, Report, SessionName, Span, TurnNumber};
use crate::store::{Home, SessionDir};

/// Well below the usual limit of 1,024 open files.
const AT_ONCE: usize = 256;
/// So many sessions take some ten times as long to read as a thread takes to start.
const WORTH_A_THREAD: usize = 32;
const MOST_THREADS: usize = 4;
/// When no sidecar has spoken for this long, the journals of the rest speak for them.
const LULL: Duration = Duration::from_millis(250);

/// What `digest` makes of each session's status, in the order of their names. Many sessions are shared among threads.
pub fn statuses<T: Send>(
    home: &Home,
    deadline: Deadline,
    digest: impl Fn(Report) -> Option<T> + Sync,
) -> Result<Vec<T>, Failure> {
    let names = home.names()?;
    let threads = match names.len().div_ceil(WORTH_A_THREAD) {
        0 | 1 => 1,
        wanted => thread::available_parallelism().map_or(1, usize::from).min(wanted).min(MOST_THREADS),
    };
    let work = |share: &[SessionName]| {
        let mut digests = Vec::with_capacity(share.len());
        for names in share.chunks(AT_ONCE / threads) {
            digests.extend(ask_at_once(home, names, deadline)?.filter_map(&digest));
        }
        Ok::<_, Failure>(digests)
    };
    thread::scope(|scope| {
        let mut shares = names.chunks(names.len().div_ceil(threads).max(1));
        let own = shares.next().unwrap_or_default();
        let begin = |share| thread::Builder::new().spawn_scoped(scope, move || work(share)).map_err(|_| share);
        let others: Vec<_> = shares.map(begin).collect();
        let mut all = work(own)?;
        for other in others {
            all.extend(match other {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                Err(share_without_thread) => work(share_without_thread)?,
            });
        }
        Ok(all)
    })
}

fn ask_at_once(
    home: &Home,
    names: &[SessionName],
    deadline: Deadline,
) -> Result<impl Iterator<Item = Report>, Failure> {
    let mut board = Switchboard::new(names.iter().map(|name| begin(home.session(name), Op::Status, deadline)));
    let (mut answered, mut lull) = (None, deadline);
    while !board.is_done() && (answered.is_none() || !lull.has_passed()) {
        board.turn(lull.left())?;
        let count = Some(board.replies().count());
        if count != answered {
            (answered, lull) = (count, Deadline::after(Span::new(LULL)));
        }
    }
    let report = |(exchange, reply): (Exchange, Option<Report>)| {
        named(reply.unwrap_or_else(|| status_on_disk(&exchange.dir)), &exchange.dir)
    };
    // One that was deleted meanwhile is no longer a session.
    Ok(board.0.into_iter().map(report).filter(|report| !report.fails_with(Code::UnknownSession)))
}

fn status_on_disk(dir: &SessionDir) -> Report {
    let mut report = Stored::read(dir).map_or_else(Report::from, |stored| stored.status());
    report.warnings.push(format!("the sidecar of {} did not answer in time; this is from its journal", dir.name()));
    report
}

/// The turns of a wait, in the order asked for.
#[derive(Default)]
pub struct Waited {
    /// Those that have ended or are waiting, and the names that stand for no turn.
    pub returned: Vec<Report>,
    pub pending: Vec<Report>,
    /// Why the wait ended early.
    pub cut_short: Option<Failure>,
}

/// Waits until all the turns, or with `any` one, have ended or are waiting. A name for no turn ends the wait at once.
pub fn wait(turns: Vec<(SessionDir, Option<TurnNumber>)>, any: bool, deadline: Deadline) -> Waited {
    let mut board = Switchboard::new(turns.into_iter().map(|(dir, turn)| begin(dir, Op::Wait { turn }, deadline)));
    let mut waited = Waited::default();
    let is_enough = |reply: &Report| !reply.fails_with(Code::Timeout) && (any || !reply.fields.contains_key("turn"));
    while !board.is_done() && !board.replies().any(is_enough) && waited.cut_short.is_none() {
        waited.cut_short = board.turn(None).err();
    }
    for (exchange, reply) in board.0 {
        let on_disk = || Stored::read(&exchange.dir).ok()?.subject_of(&exchange.call);
        let mut report = named(reply.or_else(on_disk).unwrap_or_default(), &exchange.dir);
        let status = report.fields.get("status").and_then(|status| status.as_str());
        let goes_on = matches!(status, None | Some("queued" | "running"));
        if report.fails_with(Code::Timeout) || goes_on && report.error.is_none() {
            report.error = None;
            waited.pending.push(report);
        } else {
            waited.returned.push(report);
        }
    }
    waited
}

fn begin(dir: SessionDir, op: Op, deadline: Deadline) -> Exchange {
    Exchange::new(dir, None, new_call(op, None), deadline)
}
