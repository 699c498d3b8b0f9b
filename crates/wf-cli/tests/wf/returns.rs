//! `tests/workflows/returns.ron`, for the tests of signals, deadlines and personal values.

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::mock::{Answer, Mock};
use crate::support::edited;

pub(crate) const ACCOUNT: &str = "AC12345678";
pub(crate) const PARCEL: &str = r#"{"label": "L1", "worth": "30.00"}"#;

impl Deployment {
    /// A copy, with some of its text replaced.
    pub(crate) fn returns(&self, edits: &[(&str, &str)]) -> &'static str {
        self.write("returns.ron", &edited(repository("tests/workflows/returns.ron"), edits))
    }
}

pub(crate) fn warehouse() -> Mock {
    Mock::answering(&[Answer::ok(json!("L1"))])
}

/// Leads to the wait for [`PARCEL`].
pub(crate) fn send_back(session: &str) -> Value {
    json!({"session": session, "start": "return", "fill": {"account": ACCOUNT}})
}

pub(crate) fn remind(session: &str) -> Value {
    json!({"session": session, "start": "remind"})
}
