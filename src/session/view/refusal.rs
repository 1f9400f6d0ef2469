//! Reports that show an error and nothing else.

use crate::model::{BareView, Code, Delivery, Failure, Report};
use crate::session::state::State;

pub fn failure(state: &State, failure: Failure) -> Report {
    Report::of(BareView::about(&state.name)).failing(failure)
}

/// The report of a call that was turned away. If the call `sends_text`, it says what became of that text.
pub fn refusal(state: &State, sends_text: bool, failure: Failure) -> Report {
    // If the journal cannot be read, an earlier try of the call may be in it.
    let delivery = if failure.code == Code::StorageFailed { Delivery::Unknown } else { Delivery::NotDispatched };
    let delivery = sends_text.then_some(delivery.into());
    Report::of(BareView { delivery, ..BareView::about(&state.name) }).failing(failure)
}
