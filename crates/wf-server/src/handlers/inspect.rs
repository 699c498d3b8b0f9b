//! What operators read.

use axum::Json;
use axum::extract::Request;
use schemars::JsonSchema;
use serde::Deserialize;
use wf_lang::{Name, Sources};
use wf_runtime::{
    Audit, AuditFilter, Code, Error, History, Moment, Reasons, Replay, Selection, SessionFilter, SessionList, Survey,
};

use super::{App, By};
use crate::extract::{Params, Session, parse, receive};
use crate::reply::Answer;

/// It holds a workflow's files.
const MAX_SURVEY_BYTES: usize = 32 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reveal {
    /// Shows an admin the sensitive values, and an approver those in the requests that they may decide.
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplayQuery {
    /// Starts at the last checkpoint before this turn.
    from: Option<u64>,
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WhyQuery {
    /// Only this turn.
    turn: Option<u64>,
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MomentQuery {
    turn: u64,
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SurveyRequest {
    /// All of them by default.
    sessions: Option<Vec<Name>>,
    /// The workflow to run them on, in place of their own versions.
    against: Option<Sources>,
}

pub(crate) async fn list(api: App, Params(filter): Params<SessionFilter>) -> Answer<SessionList> {
    Ok(Json(api.worker.sessions(filter).await?))
}

pub(crate) async fn show(api: App, caller: By, session: Session, Params(query): Params<Reveal>) -> Answer<History> {
    if query.reveal && !caller.is_admin() {
        return session.answer(api.worker.history_to_decide(&session.id, caller.authority()?).await);
    }
    session.answer(api.worker.history(&session.id, caller.sight(query.reveal)?).await)
}

pub(crate) async fn replay(
    api: App,
    caller: By,
    session: Session,
    Params(query): Params<ReplayQuery>,
) -> Answer<Replay> {
    session.answer(api.worker.replay(&session.id, query.from, caller.sight(query.reveal)?).await)
}

pub(crate) async fn why(api: App, caller: By, session: Session, Params(query): Params<WhyQuery>) -> Answer<Reasons> {
    session.answer(api.worker.why(&session.id, query.turn, caller.sight(query.reveal)?).await)
}

pub(crate) async fn moment(
    api: App,
    caller: By,
    session: Session,
    Params(query): Params<MomentQuery>,
) -> Answer<Moment> {
    session.answer(api.worker.moment(&session.id, query.turn, caller.sight(query.reveal)?).await)
}

#[derive(Debug, serde::Serialize, Deserialize, JsonSchema)]
pub struct SessionTest {
    pub session: wf_lang::Name,
    /// One test, in the format of `wf test`.
    pub script: String,
}

pub(crate) async fn as_test(
    api: App,
    caller: By,
    session: Session,
    Params(query): Params<Reveal>,
) -> Answer<SessionTest> {
    let written = api.worker.as_test(&session.id, caller.sight(query.reveal)?).await.map(|draft| SessionTest {
        session: (*session.id).into(),
        script: format!(
            "{}\n",
            wf_test::script::record(&draft.workflow, &draft.title, &draft.steps).commented(&draft.comment)
        ),
    });
    session.answer(written)
}

pub(crate) async fn survey(api: App, request: Request) -> Answer<Survey> {
    let SurveyRequest { sessions, against } = parse(&receive(request, MAX_SURVEY_BYTES).await?)?;
    let loaded = tokio::task::spawn_blocking(move || against.as_ref().map(wf_lang::restore).transpose()).await;
    let loaded = loaded.map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    let against =
        loaded.map_err(|error| Error::new(Code::InvalidInput, format!("`against` does not load: {error}")))?;
    let mut selection = Selection::default();
    selection.sessions = sessions;
    Ok(Json(api.worker.survey(selection, against.map(Into::into)).await?))
}

pub(crate) async fn audit(api: App, Params(filter): Params<AuditFilter>) -> Answer<Audit> {
    Ok(Json(api.worker.audit(filter).await?))
}
