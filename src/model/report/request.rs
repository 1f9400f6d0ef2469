//! Requests and denials as they are shown.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::MaybeKnown;
use crate::model::{Decider, Denial, Kind, Question, Request, Rule, SessionName, Subject, TurnNumber, Utc, words};

words! {
    RequestType {
        Approval = "approval",
        Question = "question",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RequestView {
    pub id: String,
    #[serde(default, rename = "type")]
    pub request_type: MaybeKnown<RequestType>,
    pub turn: Option<TurnNumber>,
    #[serde(flatten)]
    pub subject: SubjectView,
    #[serde(default)]
    pub created_at: MaybeKnown<Utc>,
    pub expires_at: Option<Utc>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SubjectView {
    Questions { questions: Vec<Question> },
    Approval(ApprovalView),
}

/// A request of a later release's type is read as an approval too, so any of these may be missing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ApprovalView {
    pub kind: Option<MaybeKnown<Kind>>,
    pub tool: Option<String>,
    pub preview: Option<String>,
    pub truncated: bool,
    pub redacted: bool,
}

impl From<&Request> for RequestView {
    fn from(request: &Request) -> Self {
        let (request_type, subject) = match request.subject.clone() {
            Subject::Question { questions } => (RequestType::Question, SubjectView::Questions { questions }),
            Subject::Approval { kind, tool, preview, truncated, redacted } => {
                let approval = ApprovalView { kind: Some(kind.into()), tool: Some(tool), preview, truncated, redacted };
                (RequestType::Approval, SubjectView::Approval(approval))
            }
        };
        Self {
            id: request.id().to_owned(),
            request_type: request_type.into(),
            turn: request.turn,
            subject,
            created_at: request.created_at.into(),
            expires_at: request.expires_at,
        }
    }
}

impl RequestView {
    /// A hint with the command that decides this request.
    pub fn how_to_decide(&self, session: &SessionName) -> String {
        let (advice, command) = self.next_move(session);
        format!("{advice}: {command}")
    }

    /// The two halves of that hint: what to do, and the command for it.
    pub fn next_move(&self, session: &SessionName) -> (String, String) {
        let id = &self.id;
        let approve = format!("sidecall approve {session} {id}");
        let inspect = format!("sidecall inspect {session} request {id}");
        match &self.subject {
            SubjectView::Questions { questions } => {
                let answers = " ANSWER".repeat(questions.len());
                ("Answer it, or --dismiss it".to_owned(), format!("sidecall answer {session} {id}{answers}"))
            }
            SubjectView::Approval(ApprovalView { preview: None, .. }) => {
                ("It can only be denied".to_owned(), format!("{approve} --deny"))
            }
            SubjectView::Approval(ApprovalView { truncated: true, .. }) => {
                ("Read it whole, then approve its digest".to_owned(), inspect)
            }
            SubjectView::Approval(ApprovalView { redacted: true, .. }) => {
                (format!("`{inspect}` shows what is redacted. Allow it, or add --deny"), approve)
            }
            SubjectView::Approval(_) => ("Allow it, or add --deny".to_owned(), approve),
        }
    }
}

/// A request in `inspect request`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RequestDetail {
    #[serde(flatten)]
    pub request: RequestView,
    pub open: bool,
    pub digest: String,
    pub input: Value,
    /// The rules that `approve --always` would add. `None` if it would be refused.
    pub always: Option<Vec<Rule>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DenialView {
    pub id: Option<String>,
    pub kind: MaybeKnown<Kind>,
    pub tool: String,
    pub preview: Option<String>,
    pub by: MaybeKnown<Decider>,
    pub reason: Option<String>,
}

impl From<&Denial> for DenialView {
    fn from(denial: &Denial) -> Self {
        let Denial { id, kind, tool, preview, by, reason } = denial.clone();
        Self { id, kind: kind.into(), tool, preview, by: by.into(), reason }
    }
}
