//! Every route, once. The router and the OpenAPI document are both made from this table.

use std::sync::Arc;

use crate::{Rules, SessionTest};
use axum::handler::Handler;
use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use axum::routing::{self, MethodRouter};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use wf_lang::Json;
use wf_runtime::{
    Approval, Audit, AuditFilter, Created, Erased, Erasure, Fork, HandBack, History, Imported, Input, MemoryChange,
    MemoryChoice, MemoryFilter, MemoryList, Moment, NewSession, Overview, PersonReply, Queue, Reasons, Replay,
    Resolution, Selection, SessionFilter, SessionList, Spend, Survey, TaskOrder, Traffic, Transcript, Turn,
};

use crate::access::Who;
use crate::handlers::{acts, conversation, data, events, inspect, memory, operator, worker, workflows};
use crate::{Api, mcp};

pub(crate) const EVENTS: &str = "streamEvents";
pub(crate) const TRANSCRIPT: &str = "getTranscript";
pub(crate) const BYTES: &str = "application/octet-stream";
pub(crate) const JSON_LINES: MediaType = MediaType { exact: "application/x-ndjson", common: BYTES };
pub(crate) const OPEN_METRICS: MediaType =
    MediaType { exact: "application/openmetrics-text; version=1.0.0; charset=utf-8", common: "text/plain" };

/// Some generators of clients know only common types, so an answer goes by one of those if it is asked to.
#[derive(Clone, Copy)]
pub(crate) struct MediaType {
    pub(crate) exact: &'static str,
    pub(crate) common: &'static str,
}

impl MediaType {
    pub(crate) fn accepted_by(self, request: &HeaderMap) -> &'static str {
        if request.get(ACCEPT).is_some_and(|it| it == self.common) { self.common } else { self.exact }
    }
}

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub(crate) enum Content {
    Json(Describe),
    Uncommon(MediaType),
    Other(&'static str),
}

pub(crate) struct Route {
    pub(crate) method: &'static str,
    pub(crate) path: &'static str,
    pub(crate) handler: MethodRouter<Arc<Api>>,
    pub(crate) who: Who,
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) query: Option<Describe>,
    pub(crate) body: Option<Content>,
    pub(crate) needs_body: bool,
    pub(crate) answer: Content,
    pub(crate) headers: Headers,
}

/// Which of `Idempotency-Key` and `Prefer` a route honours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Headers {
    Neither,
    Key,
    Both,
}

fn route(method: &'static str, path: &'static str, who: Who, handler: MethodRouter<Arc<Api>>) -> Route {
    let answer = json::<Json>();
    Route {
        method,
        path,
        handler,
        who,
        name: "",
        summary: "",
        query: None,
        body: None,
        needs_body: false,
        answer,
        headers: Headers::Neither,
    }
}

fn get<T: 'static>(path: &'static str, who: Who, handler: impl Handler<T, Arc<Api>>) -> Route {
    route("get", path, who, routing::get(handler))
}

fn post<T: 'static>(path: &'static str, who: Who, body: Content, handler: impl Handler<T, Arc<Api>>) -> Route {
    Route { body: Some(body), needs_body: true, ..route("post", path, who, routing::post(handler)) }
}

pub(crate) fn json<T: JsonSchema>() -> Content {
    Content::Json(SchemaGenerator::subschema_for::<T>)
}

impl Route {
    fn gives(self, answer: Content, name: &'static str, summary: &'static str) -> Self {
        Self { answer, name, summary, ..self }
    }

    fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    fn or_empty(self) -> Self {
        Self { needs_body: false, ..self }
    }

    fn input(self) -> Self {
        Self { headers: Headers::Both, ..self }
    }

    fn keyed(self) -> Self {
        Self { headers: Headers::Key, ..self }
    }
}

pub(crate) fn all() -> impl Iterator<Item = Route> {
    [for_users, for_reading, for_acting, for_memory, for_workflows, for_operators, for_the_worker]
        .into_iter()
        .flat_map(|routes| routes())
}

fn for_users() -> Vec<Route> {
    vec![
        post("/v1/sessions", Who::Creator, json::<NewSession>(), conversation::create).or_empty().keyed().gives(
            json::<Created>(),
            "createSession",
            "Create a session with a token of its own",
        ),
        post("/v1/sessions/{id}/messages", Who::Session, json::<Input>(), conversation::message).input().gives(
            json::<Turn>(),
            "sendMessage",
            "Send an input; an unknown session is created",
        ),
        get("/v1/sessions/{id}/messages", Who::Session, conversation::transcript)
            .query::<conversation::Paging>()
            .gives(json::<Transcript>(), TRANSCRIPT, "Read what both sides said"),
        get("/v1/sessions/{id}/events", Who::Session, events::events).query::<events::Resumption>().gives(
            Content::Other("text/event-stream"),
            EVENTS,
            "Follow the turns: each event's data is a turn, and its id the turn's number",
        ),
        post("/v1/sessions/{id}/signals/{name}", Who::Backend, json::<Json>(), conversation::signal)
            .or_empty()
            .input()
            .gives(json::<Turn>(), "sendSignal", "Send a signal; the body is its payload"),
        post("/mcp", Who::Client, json::<Json>(), mcp::http::post).gives(
            json::<Json>(),
            mcp::http::OPERATION,
            "Send a message of the Model Context Protocol",
        ),
    ]
}

fn for_reading() -> Vec<Route> {
    vec![
        get("/v1/sessions", Who::Operator, inspect::list).query::<SessionFilter>().gives(
            json::<SessionList>(),
            "listSessions",
            "List sessions",
        ),
        get("/v1/sessions/{id}", Who::Operator, inspect::show).query::<inspect::Reveal>().gives(
            json::<History>(),
            "getSession",
            "Read a session's turns, requests and handoff summary",
        ),
        get("/v1/sessions/{id}/why", Who::Operator, inspect::why).query::<inspect::WhyQuery>().gives(
            json::<Reasons>(),
            "explainSession",
            "Read the reading, guards and edge of each step",
        ),
        get("/v1/sessions/{id}/moment", Who::Operator, inspect::moment).query::<inspect::MomentQuery>().gives(
            json::<Moment>(),
            "getMoment",
            "Read one turn's steps, with the way so far and the values",
        ),
        get("/v1/sessions/{id}/replay", Who::Operator, inspect::replay).query::<inspect::ReplayQuery>().gives(
            json::<Replay>(),
            "replaySession",
            "Replay a session",
        ),
        get("/v1/sessions/{id}/test", Who::Operator, inspect::as_test).query::<inspect::Reveal>().gives(
            json::<SessionTest>(),
            "getSessionAsTest",
            "Read a session as a scripted test",
        ),
        get("/v1/audit", Who::Admin, inspect::audit).query::<AuditFilter>().gives(
            json::<Audit>(),
            "getAudit",
            "Read who did what, on whose consent, and at what cost",
        ),
        post("/v1/replay", Who::Admin, json::<inspect::SurveyRequest>(), inspect::survey).or_empty().gives(
            json::<Survey>(),
            "replaySessions",
            "Replay sessions, on their own versions or against another",
        ),
    ]
}

fn for_acting() -> Vec<Route> {
    vec![
        post("/v1/sessions/{id}/approval", Who::Operator, json::<Approval>(), acts::approve).keyed().gives(
            json::<Turn>(),
            "approve",
            "Decide an approval; it takes the role that the request names",
        ),
        post("/v1/sessions/{id}/resolution", Who::Admin, json::<Resolution>(), acts::resolve).keyed().gives(
            json::<Turn>(),
            "resolve",
            "Settle a write whose outcome is unknown",
        ),
        post("/v1/sessions/{id}/reply", Who::Operator, json::<PersonReply>(), acts::reply).keyed().gives(
            json::<Turn>(),
            "reply",
            "Speak in a session that is with a person; it takes the role `handoff`",
        ),
        post("/v1/sessions/{id}/hand-back", Who::Operator, json::<HandBack>(), acts::hand_back)
            .or_empty()
            .keyed()
            .gives(json::<Turn>(), "handBack", "Give such a session back to the workflow; it takes the role `handoff`"),
        post("/v1/sessions/{id}/cancel", Who::Admin, json::<TaskOrder>(), acts::cancel).or_empty().keyed().gives(
            json::<Turn>(),
            "cancelTasks",
            "End a session's tasks",
        ),
        post("/v1/sessions/{id}/restart", Who::Admin, json::<TaskOrder>(), acts::restart).or_empty().keyed().gives(
            json::<Turn>(),
            "restartTasks",
            "Begin a session's tasks again on the current version",
        ),
        post("/v1/sessions/{id}/fork", Who::Admin, json::<Fork>(), acts::fork).or_empty().gives(
            json::<Turn>(),
            "forkSession",
            "Copy a session; the copy has no consent and sends no write",
        ),
        route("delete", "/v1/sessions/{id}", Who::Admin, routing::delete(data::erase_one)).gives(
            json::<Erased>(),
            "eraseSession",
            "Erase a session and its forks",
        ),
    ]
}

fn for_memory() -> Vec<Route> {
    vec![
        get("/v1/memories", Who::Admin, memory::list).query::<MemoryFilter>().gives(
            json::<MemoryList>(),
            "listMemories",
            "List or search what is remembered",
        ),
        post("/v1/memories/validate", Who::Admin, json::<MemoryChoice>(), memory::validate).gives(
            json::<MemoryChange>(),
            "validateMemories",
            "Say that records still hold",
        ),
        post("/v1/memories/forget", Who::Admin, json::<MemoryChoice>(), memory::forget).gives(
            json::<MemoryChange>(),
            "forgetMemories",
            "Delete records",
        ),
    ]
}

fn for_workflows() -> Vec<Route> {
    vec![
        get("/v1/workflows", Who::Operator, workflows::list).gives(
            json::<workflows::Workflows>(),
            "listWorkflows",
            "List the versions that new tasks run on",
        ),
        get("/v1/workflows/{name}/graph", Who::Operator, workflows::graph).query::<workflows::GraphQuery>().gives(
            json::<workflows::Graph>(),
            "getGraph",
            "Read each flow, laid out for drawing",
        ),
        get("/v1/workflows/{name}/rules", Who::Operator, workflows::rules).query::<workflows::VersionQuery>().gives(
            json::<Rules>(),
            "getRules",
            "Read each rule's verdict, with the conversation that settles it",
        ),
        get("/v1/workflows/{name}/traffic", Who::Operator, workflows::traffic)
            .query::<workflows::TrafficQuery>()
            .gives(
                json::<Traffic>(),
                "getTraffic",
                "Count where the latest sessions went, and list what was not understood",
            ),
        get("/v1/workflows/{name}/overview", Who::Operator, workflows::overview)
            .query::<workflows::OverviewQuery>()
            .gives(json::<Overview>(), "getOverview", "Count how tasks ended, by day and flow"),
        get("/v1/workflows/{name}/spend", Who::Operator, workflows::spend).query::<workflows::SpendQuery>().gives(
            json::<Spend>(),
            "getSpend",
            "Read each day's use of LLMs, and the budgets",
        ),
    ]
}

fn for_operators() -> Vec<Route> {
    vec![
        get("/v1/operator", Who::Operator, operator::operator).gives(
            json::<operator::Operator>(),
            "getOperator",
            "Read whose token this is, and how much work waits",
        ),
        get("/v1/queue", Who::Operator, operator::queue).query::<operator::QueueQuery>().gives(
            json::<Queue>(),
            "getQueue",
            "List the sessions that wait for an operator, the longest wait first",
        ),
        get("/v1/inspector", Who::Admin, operator::link).gives(
            json::<operator::Link>(),
            "getInspectorLink",
            "Make a link that signs in to the inspector",
        ),
        post("/v1/sign-in", Who::Anyone, json::<operator::SignIn>(), operator::sign_in).gives(
            json::<operator::Pass>(),
            "signIn",
            "Exchange a link's code, once, for a pass",
        ),
        route("post", "/v1/sign-out", Who::Admin, routing::post(operator::sign_out)).gives(
            json::<operator::SignedOut>(),
            "signOut",
            "End the pass that this is sent with",
        ),
    ]
}

fn for_the_worker() -> Vec<Route> {
    vec![
        post("/v1/erase", Who::Admin, json::<Erasure>(), data::erase).gives(
            json::<Erased>(),
            "erase",
            "Erase sessions by id, customer or age",
        ),
        post("/v1/export", Who::Admin, json::<Selection>(), data::export).or_empty().gives(
            Content::Uncommon(JSON_LINES),
            "export",
            "Export sessions",
        ),
        post("/v1/import", Who::Admin, Content::Other(BYTES), data::import).query::<data::ImportQuery>().gives(
            json::<Imported>(),
            "import",
            "Import an export, which is JSON Lines",
        ),
        get("/v1/backup", Who::Admin, data::backup).gives(Content::Other(BYTES), "backUp", "Copy the journal"),
        get("/metrics", Who::Operator, worker::metrics).gives(
            Content::Uncommon(OPEN_METRICS),
            "getMetrics",
            "Read the metrics, for Prometheus",
        ),
        get("/healthz", Who::Anyone, worker::health).gives(
            json::<worker::Health>(),
            "getHealth",
            "Check the worker; 503 while the journal cannot be written, or any of it is damaged",
        ),
        get("/readyz", Who::Anyone, worker::readiness).gives(
            json::<worker::Health>(),
            "getReadiness",
            "Check whether the worker can take turns, for a load balancer",
        ),
        get("/openapi.json", Who::Anyone, worker::openapi).gives(json::<Json>(), "getOpenApi", "Read this document"),
    ]
}
