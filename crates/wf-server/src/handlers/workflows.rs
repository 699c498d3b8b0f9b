//! The workflows: their versions, graphs, rules, traffic and spend.

use std::sync::Arc;

use crate::Rules;
use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_graph::{Detail, Drawing};
use wf_history::Versions;
use wf_lang::{Caller, Flow, Name};
use wf_runtime::{Code, Error, Overview, Spend, Traffic};

use super::{App, By};
use crate::extract::{Named, Params};
use crate::reply::Answer;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Workflows {
    workflows: Vec<Deployed>,
}

#[derive(Serialize, JsonSchema)]
struct Deployed {
    workflow: Name,
    /// The version that new tasks run on.
    version: Name,
    /// Why the latest change was not deployed. Only an admin is given the whole error, which quotes the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<String>,
    /// A later one that was not deployed, because it breaks a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    refuted: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct VersionQuery {
    /// A hash, or its beginning; the current version by default.
    version: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GraphQuery {
    version: Option<Name>,
    /// Also the ways out that every question and call has by default.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrafficQuery {
    /// Counts only this version. By default all count, by the states of the current one.
    version: Option<Name>,
    /// How many of the worker's sessions to replay, up to 10,000; 1,000 by default.
    #[schemars(range(min = 1, max = 10_000))]
    latest: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SpendQuery {
    /// Up to 366; 14 by default.
    #[schemars(range(min = 1, max = 366))]
    days: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OverviewQuery {
    /// Up to 92; 14 by default.
    #[schemars(range(min = 1, max = 92))]
    days: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Graph {
    workflow: Name,
    version: Name,
    /// What to try first.
    hint: Option<String>,
    flows: Vec<DrawnFlow>,
}

#[derive(Serialize, JsonSchema)]
struct DrawnFlow {
    flow: Name,
    about: String,
    /// A user may start it.
    for_users: bool,
    #[serde(flatten)]
    drawing: Drawing,
}

pub(crate) async fn list(api: App, caller: By) -> Json<Workflows> {
    let workflows = api.worker.workflows().into_iter().map(|it| {
        let (cause, refuted) = api.worker.refusal(&it.name).map(|it| (it.cause, it.refuted)).unzip();
        Deployed {
            workflow: it.name.clone(),
            version: it.hash.clone(),
            refused: cause.map(|cause| if caller.is_admin() { cause } else { "an admin can see why".into() }),
            refuted: refuted.flatten().map(|it| it.hash.clone()),
        }
    });
    Json(Workflows { workflows: workflows.collect() })
}

pub(crate) async fn graph(api: App, named: Named, Params(query): Params<GraphQuery>) -> Answer<Graph> {
    let workflow = api.worker.version(&named.name, query.version.as_ref()).await?;
    let detail = if query.all { Detail::All } else { Detail::Policy };
    let graph = tokio::task::spawn_blocking(move || {
        let draw = |flow: &Flow| DrawnFlow {
            flow: flow.name.clone(),
            about: flow.about.clone(),
            for_users: flow.callers.contains(&Caller::User),
            drawing: wf_graph::lay_out(&workflow, flow, detail),
        };
        let flows = workflow.flows.values().map(draw).collect();
        Graph { workflow: workflow.name.clone(), version: workflow.hash.clone(), hint: workflow.hint.clone(), flows }
    });
    Ok(Json(graph.await.map_err(|error| Error::new(Code::Internal, error.to_string()))?))
}

pub(crate) async fn rules(api: App, named: Named, Params(query): Params<VersionQuery>) -> Answer<Arc<Rules>> {
    Ok(Json(api.verdicts.of(api.worker.version(&named.name, query.version.as_ref()).await?).await?))
}

pub(crate) async fn traffic(api: App, named: Named, Params(query): Params<TrafficQuery>) -> Answer<Traffic> {
    let workflow = api.worker.version(&named.name, query.version.as_ref()).await?;
    let versions = if query.version.is_some() { Versions::OnlyThis } else { Versions::All };
    Ok(Json(api.worker.traffic(workflow, versions, query.latest.unwrap_or(1_000)).await?))
}

pub(crate) async fn overview(api: App, named: Named, Params(query): Params<OverviewQuery>) -> Answer<Overview> {
    let workflow = api.worker.version(&named.name, None).await?;
    Ok(Json(api.worker.overview(&workflow, query.days.unwrap_or(14)).await?))
}

pub(crate) async fn spend(api: App, named: Named, Params(query): Params<SpendQuery>) -> Answer<Spend> {
    let workflow = api.worker.version(&named.name, None).await?;
    Ok(Json(api.worker.spend(&workflow, query.days.unwrap_or(14)).await?))
}
