//! A tool's result: what happened, and how the calling model can go on.

use serde::Serialize;
use serde_json::json;
use wf_lang::Json;
use wf_runtime::{Ended, Error, Expects, Kind, Turn};

use super::consent::Unanswered;
use super::tools::{CONTINUE, SESSION};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    /// No task is in progress.
    Finished,
    NeedsInput,
    NeedsConsent,
    /// For somebody other than the user.
    Waiting,
}

#[derive(Serialize)]
pub(super) struct Report<'a> {
    wf_session: &'a str,
    status: Status,
    /// What was said unprompted, between the call before and this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<&'a str>,
    say: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<&'a Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended: Vec<&'a Ended>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expects: Option<&'a Expects>,
    next: String,
    #[serde(skip)]
    is_error: bool,
}

/// Without the list of options, which `expects` has with their values.
fn said(turns: &[Turn]) -> Vec<&str> {
    let mut texts = Vec::new();
    for turn in turns {
        let own = turn.say.iter().enumerate().filter(|(index, _)| turn.listing != Some(*index));
        texts.extend(own.map(|(_, text)| text.as_str()));
    }
    // A question that was put again.
    texts.dedup();
    texts
}

fn way_on(turn: &Turn, unanswered: Option<Unanswered>) -> (Status, String) {
    let go_on = format!("call `{CONTINUE}` with this `{SESSION}`");
    let waiting =
        |what: &str| (Status::Waiting, format!("The task waits for {what}. Later, {go_on} to hear how it stands."));
    let needs =
        |what: &str| (Status::NeedsInput, format!("Ask the user unless they have told you, then {go_on} and {what}."));
    match turn.expects.kind {
        Kind::Request if turn.flow.is_none() => {
            (Status::Finished, "No task is in progress. Tell the user what `say` says.".into())
        }
        Kind::Request => {
            needs("their `text`, or as `choice` one of `expects.labels`, or in `values` one of `expects.options`")
        }
        Kind::Slot => needs(&format!("`values`: {{\"{}\": …}}", turn.expects.slot.as_deref().unwrap_or_default())),
        Kind::Choice => needs("as `choice` the value of one of `expects.options`"),
        Kind::Approval => waiting("an approval by the staff"),
        Kind::Signal => waiting("an event or a time"),
        Kind::Operator => waiting("the staff to find out whether its last step took effect; do not start it again"),
        Kind::Person => (
            Status::Waiting,
            format!("A person takes over. To read their replies, {go_on}; add `text` to write to them."),
        ),
        Kind::Confirm => {
            let again = format!("If the user wants to be asked again, {go_on}.");
            let (why, then) = match unanswered {
                Some(Unanswered::CannotAsk) => (
                    "this MCP client does not support elicitation, by which the user is asked",
                    "Tell the user to use a client that does, or to contact the service directly.",
                ),
                Some(Unanswered::Dismissed) => ("the question was closed with no answer", &*again),
                Some(Unanswered::TooLate) => ("no answer came in time", &*again),
                Some(Unanswered::Stopping) => ("the server is stopping", &*again),
                None => ("they have not been asked yet", &*again),
            };
            let next = format!(
                "What the last question asks about was NOT done. It needs the user's consent, and {why}. \
                You cannot give it for them. {then}"
            );
            (Status::NeedsConsent, next)
        }
    }
}

impl<'a> Report<'a> {
    pub(super) fn of(handle: &'a str, missed: &'a [Turn], turns: &'a [Turn], unanswered: Option<Unanswered>) -> Self {
        let (status, next) = way_on(turns.last().unwrap_or(&Turn::default()), unanswered);
        Self {
            wf_session: handle,
            status,
            earlier: said(missed),
            say: said(turns),
            data: turns.iter().flat_map(|it| &it.data).collect(),
            ended: turns.iter().flat_map(|it| &it.ended).collect(),
            expects: turns.last().map(|it| &it.expects).filter(|_| !matches!(status, Status::Finished)),
            next,
            is_error: unanswered == Some(Unanswered::CannotAsk),
        }
    }

    /// `session` is the id by which operators and backends know it.
    pub(super) fn into_result(self, session: &str) -> Json {
        let mut result = result(json!(self), self.is_error);
        result["_meta"] = json!({"wf/session": session});
        result
    }
}

pub(super) fn failure(error: &Error, handle: Option<&str>) -> Json {
    let mut content = json!({"error": error});
    if let Some(handle) = handle {
        content[SESSION] = json!(handle);
        content["next"] = json!(format!("Call `{CONTINUE}` with this `{SESSION}` to hear how the task stands."));
    }
    result(content, true)
}

/// Many clients show their model only the text.
fn result(content: Json, is_error: bool) -> Json {
    json!({"content": [{"type": "text", "text": content.to_string()}], "structuredContent": content, "isError": is_error})
}
