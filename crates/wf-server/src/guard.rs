//! What every request goes through before its handler: its site, its token, its rate and the room for it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Query, RawPathParams, Request, State};
use axum::http::HeaderValue;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use wf_runtime::{Code, Error};

use crate::access::{Caller, Who};
use crate::extract::discard;
use crate::reply::Failure;
use crate::room::Room;
use crate::{Api, origin, routes};

/// By operation and status.
pub(crate) type Answers = Family<([(&'static str, &'static str); 1], [(&'static str, u16); 1]), Counter>;

#[derive(Clone)]
pub(crate) struct Gate {
    pub(crate) api: Arc<Api>,
    pub(crate) who: Who,
    pub(crate) operation: &'static str,
}

impl Gate {
    async fn admit(&self, parts: &mut Parts, body: &mut Body) -> Result<Room, Failure> {
        let Self { api, who, operation } = self;
        if *who == Who::Anyone {
            return Ok(Room::default());
        }
        // A browser's `EventSource` can send no header.
        let query = (*operation == routes::EVENTS).then(|| Query::<HashMap<String, String>>::try_from_uri(&parts.uri));
        let in_url = query.and_then(|query| query.ok()?.0.remove("token"));
        let caller = api.identify(parts, in_url.as_deref(), *who).await?;
        let params = RawPathParams::from_request_parts(parts, &()).await.ok();
        let session = params.iter().flatten().find(|it| it.0 == "id").map(|it| it.1);
        if !caller.may(*who, session) {
            return Err(Error::new(Code::Forbidden, format!("this route needs {}", who.tokens())).into());
        }
        api.limiter.admit(&caller, api.settings.rates)?;
        let room = api.find_room(&caller, operation, session, (parts, body))?;
        parts.extensions.insert(caller);
        Ok(room)
    }
}

pub(crate) async fn guard(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let (mut parts, mut body) = request.into_parts();
    let site = gate.api.check_site(&parts.headers, gate.who);
    let admitted = match &site {
        Ok(_) => gate.admit(&mut parts, &mut body).await,
        Err(error) => Err(error.clone().into()),
    };
    let is_admin = parts.extensions.get().is_some_and(Caller::is_admin);
    let (mut response, room) = match admitted {
        Ok(room) => (crate::trace::parent(&parts).around(next.run(Request::from_parts(parts, body))).await, room),
        Err(failure) => {
            discard(&parts.headers, body.into_data_stream());
            (failure.into_response(), Room::default())
        }
    };
    if let Some(whole) = response.extensions_mut().remove::<Failure>() {
        gate.api.causes.log(gate.operation, &whole.error);
        if is_admin {
            response = whole.revealed();
        }
    }
    site.into_iter().flatten().for_each(|site| origin::allow(site, &mut response));
    response.headers_mut().extend([
        (CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    gate.api.answers.get_or_create(&([("operation", gate.operation)], [("status", response.status().as_u16())])).inc();
    room.hold_for(response).await
}
