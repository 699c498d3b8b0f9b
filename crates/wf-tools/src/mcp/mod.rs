//! Tools at MCP servers. A connection serves one call at a time, so ending it after a fault fails no other call.

mod connection;
mod schema;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;
use wf_engine::Outcome;
use wf_lang::{Json, McpTool, Server, Tool, Transport, Workflow};

use crate::Attempted;
use crate::answer::Attempt;
use crate::{environment, late, lock, process};
use connection::{Answer, Connection};
use schema::Offer;

/// An `async fn` is compiled again in each crate that awaits it, and the MCP client is large. A box ends that.
type Boxed<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The library waits 10 s for a server that ignores the newer handshake, and `npx` may have to download one.
const START_LIMIT: Duration = Duration::from_secs(30);

struct Pool {
    server: Server,
    home: Option<PathBuf>,
    turns: Semaphore,
    idle: Mutex<Vec<Connection>>,
}

/// By workflow and name. A changed declaration takes the old one's place, and so ends its processes.
#[derive(Default)]
pub(crate) struct Servers(Mutex<HashMap<[wf_lang::Name; 2], Arc<Pool>>>);

/// Why a server's tool cannot be used.
pub(crate) enum Obstacle {
    /// Somebody has to mend it.
    Unfit(String),
    Down(String),
}

fn offer<'a>(connection: &'a Connection, tool: &Tool, via: &McpTool) -> Result<&'a Offer, String> {
    let offer = connection.offers.get(&via.name).ok_or_else(|| {
        let hint = wf_lang::suggest(&via.name, connection.offers.keys()).map(|it| format!("; {it}"));
        format!("the server `{}` has no tool `{}`{}", via.server, via.name, hint.unwrap_or_default())
    })?;
    offer.check(tool, via).map(|()| offer)
}

/// The official SDKs check a result once the tool has run, and report a misfit as if the tool had failed.
fn is_about_the_result(error: &str) -> bool {
    let error = error.to_lowercase();
    error.contains("structured content") || error.contains("validation error") && error.contains("output")
}

impl Pool {
    /// With `proof_within`, one that was kept has to show in that time that the server still knows it.
    async fn take(
        &self,
        clients: &wf_net::http::Clients,
        proof_within: Option<Duration>,
    ) -> Result<Connection, String> {
        let kept = std::iter::from_fn(|| lock(&self.idle).pop()).find(|it| !it.is_closed());
        match (kept, proof_within) {
            (Some(connection), None) => return Ok(connection),
            (Some(connection), Some(limit)) if timeout(limit, connection.is_known()).await == Ok(true) => {
                return Ok(connection);
            }
            _ => {}
        }
        let opened = Connection::open(&self.server.transport, self.home.as_deref(), clients);
        timeout(START_LIMIT, opened).await.map_err(|_| format!("the server did not start: {}", late(START_LIMIT)))?
    }
}

impl Servers {
    fn pool(&self, workflow: &Workflow, via: &McpTool) -> Result<Arc<Pool>, String> {
        let server = workflow.servers.get(&via.server).ok_or_else(|| format!("there is no server `{}`", via.server))?;
        let (mut pools, key) = (lock(&self.0), [workflow.name.clone(), via.server.clone()]);
        let kept = pools.get(&key).filter(|it| it.server == *server && it.home == workflow.home).cloned();
        Ok(kept.unwrap_or_else(|| {
            let turns = Semaphore::new(server.at_once as usize);
            let pool =
                Arc::new(Pool { server: server.clone(), home: workflow.home.clone(), turns, idle: Mutex::default() });
            pools.insert(key, pool.clone());
            pool
        }))
    }

    pub(crate) fn check<'a>(
        &'a self,
        workflow: &'a Workflow,
        tool: &'a Tool,
        via: &'a McpTool,
        clients: &'a wf_net::http::Clients,
    ) -> Boxed<'a, Result<(), Obstacle>> {
        Box::pin(self.try_server(workflow, tool, via, clients))
    }

    pub(crate) fn call<'a>(
        &'a self,
        via: &'a McpTool,
        attempt: Attempt<'a>,
        clients: &'a wf_net::http::Clients,
    ) -> Boxed<'a, Attempted> {
        Box::pin(self.send(via, attempt, clients))
    }

    async fn try_server(
        &self,
        workflow: &Workflow,
        tool: &Tool,
        via: &McpTool,
        clients: &wf_net::http::Clients,
    ) -> Result<(), Obstacle> {
        let pool = self.pool(workflow, via).map_err(Obstacle::Unfit)?;
        let is_declared_well = match &pool.server.transport {
            Transport::Stdio(program) => process::command(program, pool.home.as_deref()).map(drop),
            Transport::Http { url, headers } => {
                environment::headers(headers).and_then(|_| wf_net::http::parse(&environment::expand(url)?)).map(drop)
            }
        };
        is_declared_well.map_err(Obstacle::Unfit)?;
        let _turn = pool.turns.acquire().await;
        let connection = pool.take(clients, None).await.map_err(Obstacle::Down)?;
        // One that does not fit is dropped, so that a server that has been mended is asked afresh.
        offer(&connection, tool, via).map_err(Obstacle::Unfit)?;
        lock(&pool.idle).push(connection);
        Ok(())
    }

    async fn send(&self, via: &McpTool, attempt: Attempt<'_>, clients: &wf_net::http::Clients) -> Attempted {
        let (Attempt { workflow, tool, call }, limit) = (attempt, crate::timeout(attempt.tool));
        let sent = async {
            let pool = self.pool(workflow, via)?;
            let _turn =
                timeout(limit, pool.turns.acquire()).await.map_err(|_| "the server is busy with other calls")?;
            // Any other call is simply tried again if its connection proves to be stale.
            let is_last_chance = tool.write.is_some() || call.retries + 1 >= tool.attempts;
            let connection = pool.take(clients, is_last_chance.then_some(limit)).await?;
            let offer = offer(&connection, tool, via)?;
            let mut args = offer.arguments(tool, &call.args);
            args.extend(via.key.clone().zip(call.key.clone().map(Json::from)));
            let answer = timeout(limit, connection.call(&via.name, args)).await.unwrap_or_else(|_| Err(late(limit)));
            let reported = |text: String| format!("the tool reports an error: {text}");
            let outcome = match answer {
                Err(cause) => return Ok(Attempted::Unanswered(cause)),
                Ok(Answer::Result { structured, texts }) => attempt.answered(match &tool.returns {
                    Some(returns) => offer.result(&returns.ty, structured, &texts),
                    None => offer.untyped_result(structured, &texts),
                }),
                Ok(Answer::Invalid(cause)) if tool.write.is_none() => {
                    Outcome::Refused(format!("the server did not take the call: {cause}"))
                }
                // Servers also give these codes after the tool has run, as when its result does not fit its schema.
                Ok(Answer::Invalid(cause)) => Outcome::Lost(format!("the server calls it invalid: {cause}")),
                Ok(Answer::Error(text)) if tool.write.is_none() || via.errors_refuse && !is_about_the_result(&text) => {
                    Outcome::Refused(reported(text))
                }
                // A crash halfway is reported in the same way as a refusal.
                Ok(Answer::Error(text)) => Outcome::Lost(reported(text)),
            };
            lock(&pool.idle).push(connection);
            Ok::<_, String>(Attempted::Over(outcome))
        };
        sent.await.unwrap_or_else(|cause| Attempted::Over(Outcome::Failed(cause)))
    }

    pub(crate) fn stop(&self) {
        lock(&self.0).clear();
    }
}
