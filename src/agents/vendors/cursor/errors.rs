//! Cursor reports a failure of its service as text of the answer, on both routes.

use crate::agents::shared::classify::{ErrorCause, VendorError};
use crate::model::Failure;

/// How the text begins in which Cursor reports a failure of its service, and what such a failure is.
const FAILURE_PREFIXES: [(&str, Option<ErrorCause>); 7] = [
    ("Error: RetriableError", None),
    ("Error: NonRetriableError", None),
    ("Error: ActionRequiredError", None),
    ("Error: ConnectError", None),
    ("Upgrade your plan to continue", Some(ErrorCause::Limit)),
    ("Add a payment method to continue", Some(ErrorCause::Limit)),
    ("Please sign in to continue", Some(ErrorCause::Login)),
];

/// The failure that a piece of the answer really is, if it is one.
pub fn failure_in(piece: &str) -> Option<Failure> {
    let (_, cause) = FAILURE_PREFIXES.iter().find(|(start, _)| piece.trim_start().starts_with(start))?;
    Some(VendorError { cause: *cause, message: piece, ..VendorError::default() }.failure())
}
