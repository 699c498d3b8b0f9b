//! Sessions out of the journal, into it, and gone from it.

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::AsyncReadExt;
use wf_runtime::{Code, Erased, Erasure, Error, Imported, Original, Selection};

use super::{App, By};
use crate::extract::{BODY_TIMEOUT, Params, Sent, Session, cut_short, discard, late};
use crate::reply::{Answer, Failure};
use crate::routes::{BYTES, JSON_LINES};

const PIECE_BYTES: usize = 256 << 10;

pub(crate) async fn erase_one(api: App, caller: By, session: Session) -> Answer<Erased> {
    let mut erasure = Erasure::default();
    erasure.sessions.push(session.id.as_str().into());
    session.answer(api.worker.erase(erasure, caller.authority()?).await)
}

pub(crate) async fn erase(api: App, caller: By, Sent(erasure): Sent<Erasure>) -> Answer<Erased> {
    Ok(Json(api.worker.erase(erasure, caller.authority()?).await?))
}

pub(crate) async fn export(
    api: App,
    headers: HeaderMap,
    Sent(selection): Sent<Selection>,
) -> Result<impl IntoResponse, Failure> {
    let pieces = stream::try_unfold(api.worker.export(selection).await?, async |mut export| {
        export.next().await.map(|piece| piece.map(|piece| (piece, export)))
    });
    Ok(([(CONTENT_TYPE, JSON_LINES.accepted_by(&headers))], Body::from_stream(pieces)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportQuery {
    /// The journal that it is from was stopped before the export, for good.
    #[serde(default)]
    moved: bool,
}

pub(crate) async fn import(api: App, Params(query): Params<ImportQuery>, request: Request) -> Answer<Imported> {
    let original = if query.moved { Original::Stopped } else { Original::WentOn };
    let (mut import, mut pieces) = (api.worker.import(original), request.into_body().into_data_stream());
    let mut wants_more = Ok(true);
    while wants_more == Ok(true)
        && let Some(piece) = tokio::time::timeout(BODY_TIMEOUT, pieces.next()).await.map_err(|_| late())?
    {
        wants_more = import.feed(&piece.map_err(|_| cut_short())?).await;
    }
    discard(&Default::default(), pieces);
    wants_more?;
    Ok(Json(import.finish().await?))
}

pub(crate) async fn backup(api: App) -> Result<impl IntoResponse, Failure> {
    let file = api.worker.backup().await?;
    let size = file.metadata().map_err(|error| Error::new(Code::Unavailable, error.to_string()))?.len();
    let pieces = stream::try_unfold(tokio::fs::File::from_std(file), async |mut file| {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        file.read_buf(&mut piece).await.map(|read| (read > 0).then_some((piece, file)))
    });
    Ok(([(CONTENT_TYPE, BYTES.to_owned()), (CONTENT_LENGTH, size.to_string())], Body::from_stream(pieces)))
}
