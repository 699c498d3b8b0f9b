//! What an HTTP answer says of the attempt.

use reqwest::header::{CONTENT_TYPE, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode};
use wf_engine::Outcome;
use wf_lang::{Json, Request, Tool};
use wf_net::http::describe;

use crate::{Attempted, MAX_RESULT_BYTES};

/// These may pass, or come while the work goes on. A proxy gives 460 or 499 for a request that was broken off.
const NO_REFUSALS: [u16; 4] = [408, 409, 460, 499];
/// The work is promised, or under way for an earlier attempt, or a proxy has stopped waiting for it.
const STILL_AT_WORK: [u16; 8] = [202, 408, 409, 460, 499, 502, 504, 524];

pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    /// In UTF-8.
    body: Result<Vec<u8>, String>,
    /// For a status that is no success.
    pub(super) cause: String,
}

fn in_utf8(bytes: &[u8], headers: &HeaderMap) -> Vec<u8> {
    let kind = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()?.parse::<mime::Mime>().ok());
    let declared =
        kind.and_then(|it| encoding_rs::Encoding::for_label(it.get_param(mime::CHARSET)?.as_str().as_bytes()));
    match declared.filter(|it| *it != encoding_rs::UTF_8) {
        Some(encoding) => encoding.decode(bytes).0.into_owned().into_bytes(),
        None => wf_lang::without_bom(bytes).to_vec(),
    }
}

impl Reply {
    pub(super) async fn read(response: Response) -> Self {
        let (status, headers) = (response.status(), response.headers().clone());
        let body = wf_net::http::body(response, MAX_RESULT_BYTES).await.map_err(describe);
        let body = body.and_then(|it| it.ok_or_else(crate::too_large)).map(|it| in_utf8(&it, &headers));
        let mut cause = format!("HTTP {}", status.as_u16());
        if let Some(text) = body.as_ref().ok().filter(|it| status != StatusCode::OK && !it.trim_ascii().is_empty()) {
            cause = format!("{cause}: {}", String::from_utf8_lossy(text).trim());
        }
        Self { status, headers, body, cause }
    }

    pub(super) fn size(&self) -> usize {
        self.body.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn means_none(&self, request: Option<&Request>) -> bool {
        request.is_some_and(|it| it.none_on.contains(&self.status.as_u16()))
    }

    /// A 403 is about the customer, unless it comes with a challenge, as for a scope that the token lacks.
    pub(super) fn is_denial(&self) -> bool {
        matches!(self.status.as_u16(), 401 | 407) || self.status == 403 && self.headers.contains_key(WWW_AUTHENTICATE)
    }

    /// The body of a success, or how the attempt has ended.
    pub(super) fn json(&self, tool: &Tool) -> Result<Json, Attempted> {
        let status = self.status.as_u16();
        let lost = |cause| {
            if STILL_AT_WORK.contains(&status) {
                Attempted::Unanswered(cause)
            } else {
                Attempted::Over(Outcome::Lost(cause))
            }
        };
        if self.is_denial() || self.status == StatusCode::TOO_MANY_REQUESTS {
            return Err(Attempted::Over(Outcome::Failed(self.cause.clone())));
        } else if self.status.is_client_error() && !NO_REFUSALS.contains(&status) {
            return Err(Attempted::Over(Outcome::Refused(self.cause.clone())));
        } else if !self.status.is_success() || self.status == StatusCode::ACCEPTED {
            // 202 promises the work for later, which is not an outcome.
            return Err(lost(self.cause.clone()));
        }
        let body = self.body.as_ref().map_err(|cause| lost(cause.clone()))?.trim_ascii();
        if body.is_empty() && (self.status == StatusCode::NO_CONTENT || tool.returns.is_none()) {
            return Ok(Json::Null);
        }
        // A page may be a proxy's login, and broken JSON may have held an error.
        let is_plain_text = tool.returns.is_none() && !matches!(body.first(), Some(b'<' | b'{' | b'['));
        match wf_lang::read_json(body) {
            Ok(json) => Ok(json),
            Err(_) if is_plain_text => Ok(String::from_utf8_lossy(body).into()),
            Err(error) => Err(lost(format!("the result is not JSON: {error}"))),
        }
    }
}
