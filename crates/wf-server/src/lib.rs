//! The HTTP API of a wf worker, and the inspector, which is a client of it.

mod access;
mod address;
mod buffers;
mod causes;
mod connections;
mod extract;
mod guard;
mod handlers;
mod mcp;
mod openapi;
mod origin;
mod page;
mod rate;
mod reply;
mod room;
mod routes;
mod rules;
mod seats;
mod sign_in;
mod trace;
mod visitors;
mod widget;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use tokio::sync::watch;
use wf_runtime::{Code, Error, Worker};

pub use access::{Access, Approver, Tokens};
pub use connections::{Peers, serve};
pub use handlers::inspect::SessionTest;
pub use mcp::{ConsentWithin, McpConnection};
pub use rate::{DEFAULT_DAILY_MIB, DEFAULT_SESSION_RATE, Rates};
use reply::Failure;
use rules::Rules;
pub use sign_in::Inspector;
pub use visitors::{DEFAULT_VISITOR_MIB, DEFAULT_VISITOR_SESSIONS};

#[derive(Default)]
pub struct Settings {
    pub access: Access,
    /// The sites whose pages may call the client routes, such as `https://shop.example`, or `*`.
    pub origins: Vec<String>,
    /// Whether those pages may create sessions with no token.
    pub admits_visitors: bool,
    pub rates: Rates,
    pub consent_within: ConsentWithin,
    /// Without one, no page is served and no link signs anybody in.
    pub inspector: Option<Inspector>,
    /// Event streams end when this is set.
    pub stopping: watch::Sender<bool>,
}

struct Api {
    worker: Worker,
    settings: Settings,
    limiter: rate::Limiter,
    buffers: buffers::Buffers,
    presence: visitors::Presence,
    answers: guard::Answers,
    causes: causes::Causes,
    verdicts: rules::Verdicts,
    mcp: Arc<mcp::Mcp>,
}

pub fn router(worker: Worker, settings: Settings) -> Router {
    let (limiter, buffers, presence, answers, causes, verdicts) = Default::default();
    let mcp = mcp::Mcp::new(worker.clone(), settings.consent_within, settings.stopping.subscribe());
    let api = Arc::new(Api { worker, settings, limiter, buffers, presence, answers, causes, verdicts, mcp });
    let mut router = widget::routes();
    if api.settings.inspector.is_some() {
        router = router.merge(page::routes());
    }
    for route in routes::all() {
        let gate = guard::Gate { api: api.clone(), who: route.who, operation: route.name };
        router = router.route(route.path, route.handler.route_layer(from_fn_with_state(gate, guard::guard)));
    }
    router
        .fallback(async || Failure::from(Error::new(Code::NotFound, "there is no such route")))
        .method_not_allowed_fallback(origin::other_method)
        .with_state(api)
}
