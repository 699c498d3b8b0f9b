//! Tools at MCP servers. A connection serves one call at a time, so ending it after a fault fails no other call.

mod connection;
mod schema;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;
use wf_engine::{Call, Outcome};
use wf_lang::{Json, McpTool, Server, Tool, Transport, Workflow};

use crate::{environment, late, lock, process};
use connection::{Answer, Connection};
use schema::Offer;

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

impl Pool {
    async fn take(&self, clients: &wf_http::Clients, limit: Duration) -> Result<Connection, String> {
        let kept = std::iter::from_fn(|| lock(&self.idle).pop()).find(|it| !it.is_closed());
        let opened = Connection::open(&self.server.transport, self.home.as_deref(), clients);
        match kept {
            Some(connection) => Ok(connection),
            None => timeout(limit, opened).await.map_err(|_| format!("the server did not start: {}", late(limit)))?,
        }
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

    pub(crate) async fn check(
        &self,
        workflow: &Workflow,
        tool: &Tool,
        via: &McpTool,
        clients: &wf_http::Clients,
    ) -> Result<(), Obstacle> {
        let pool = self.pool(workflow, via).map_err(Obstacle::Unfit)?;
        let is_declared_well = match &pool.server.transport {
            Transport::Stdio(program) => process::command(program, pool.home.as_deref()).map(drop),
            Transport::Http { url, headers } => {
                environment::headers(headers).and_then(|_| wf_http::parse(&environment::expand(url)?)).map(drop)
            }
        };
        is_declared_well.map_err(Obstacle::Unfit)?;
        let _turn = pool.turns.acquire().await;
        let connection = pool.take(clients, START_LIMIT).await.map_err(Obstacle::Down)?;
        // One that does not fit is dropped, so that a server that has been mended is asked afresh.
        offer(&connection, tool, via).map_err(Obstacle::Unfit)?;
        lock(&pool.idle).push(connection);
        Ok(())
    }

    pub(crate) async fn call(
        &self,
        workflow: &Workflow,
        tool: &Tool,
        via: &McpTool,
        call: &Call,
        clients: &wf_http::Clients,
    ) -> Outcome {
        let limit = crate::timeout(tool);
        let attempt = async {
            let pool = self.pool(workflow, via)?;
            let _turn =
                timeout(limit, pool.turns.acquire()).await.map_err(|_| "the server is busy with other calls")?;
            let connection = pool.take(clients, START_LIMIT).await?;
            let offer = offer(&connection, tool, via)?;
            let mut args = offer.arguments(tool, &call.args);
            args.extend(via.key.clone().zip(call.key.clone().map(Json::from)));
            let answer = timeout(limit, connection.call(&via.name, args)).await.unwrap_or_else(|_| Err(late(limit)));
            let reported = |text: String| format!("the tool reports an error: {text}");
            let outcome = match answer {
                Err(cause) => return Ok(Outcome::Lost(cause)),
                Ok(Answer::Result { structured, texts }) => {
                    Outcome::Ok(tool.returns.as_ref().map_or(Json::Null, |it| offer.result(&it.ty, structured, &texts)))
                }
                Ok(Answer::Rejected(cause)) => Outcome::Refused(format!("the server did not take the call: {cause}")),
                Ok(Answer::Error(text)) if tool.write.is_none() || via.errors_refuse => {
                    Outcome::Refused(reported(text))
                }
                // A crash halfway is reported in the same way as a refusal.
                Ok(Answer::Error(text)) => Outcome::Lost(reported(text)),
            };
            lock(&pool.idle).push(connection);
            Ok::<_, String>(outcome)
        };
        attempt.await.unwrap_or_else(Outcome::Failed)
    }

    pub(crate) fn stop(&self) {
        lock(&self.0).clear();
    }
}
