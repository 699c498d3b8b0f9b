//! What operators do to a session.

use axum::Json;
use wf_runtime::{Approval, Error, Fork, HandBack, PersonReply, Resolution, TaskOrder, Turn};

use super::{App, By};
use crate::extract::{Key, Sent, Session};
use crate::reply::Answer;

async fn masked(api: &App, session: &Session, turn: Result<Turn, Error>) -> Answer<Turn> {
    Ok(Json(api.worker.masked(session.answer(turn)?.0).await))
}

pub(crate) async fn approve(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<Approval>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.approve(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn resolve(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<Resolution>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.resolve(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn reply(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<PersonReply>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.reply(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn hand_back(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<HandBack>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.hand_back(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn cancel(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<TaskOrder>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.cancel(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn restart(
    api: App,
    caller: By,
    session: Session,
    Key(key): Key,
    Sent(mut body): Sent<TaskOrder>,
) -> Answer<Turn> {
    body.id = body.id.or(key);
    masked(&api, &session, api.worker.restart(&session.id, body, caller.authority()?).await).await
}

pub(crate) async fn fork(api: App, session: Session, Sent(body): Sent<Fork>) -> Answer<Turn> {
    masked(&api, &session, api.worker.fork(&session.id, body).await).await
}
