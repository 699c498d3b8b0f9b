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
use wf_lang::{Gapped, Json, McpTool, Server, Tool, Transport, Workflow};

use crate::Attempted;
use crate::answer::Attempt;
use crate::service::{Access, Obstacle, Pass, Services, address};
use crate::{environment, late, lock, process};
use connection::{Answer, Connection, Place};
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

/// The library words a 401 in several ways, so the server is asked once more, plainly.
async fn denial(pass: &Pass) -> Option<String> {
    let ping = serde_json::json!({"jsonrpc": "2.0", "id": 0, "method": "ping"});
    let answer = pass.client.post(pass.url.clone()).headers(pass.headers.clone()).json(&ping).send().await;
    let status = answer.ok()?.status().as_u16();
    matches!(status, 401 | 403).then(|| format!("the server does not take wf's credentials: HTTP {status}"))
}

/// After a 401, once more with a new token.
async fn open_over_http(access: &Access, mut pass: Pass, headers: &[(String, Gapped)]) -> Result<Connection, Obstacle> {
    let mut may_renew = true;
    loop {
        let cause = match Connection::open(Place::Http(&pass)).await {
            Ok(connection) => return Ok(connection),
            Err(cause) => cause,
        };
        let denied = denial(&pass).await.ok_or(Obstacle::Down(cause))?;
        if !std::mem::take(&mut may_renew) || !access.renew(&pass).await {
            return Err(Obstacle::Denied(denied));
        }
        pass = access.pass(pass.url, headers).await?;
    }
}

impl Pool {
    /// With `proof_within`, it has to show in that time that the server still knows it.
    async fn kept(&self, credential: Option<&String>, proof_within: Option<Duration>) -> Option<Connection> {
        let is_usable = |it: &Connection| !it.is_closed() && it.credential.as_ref() == credential;
        let connection = std::iter::from_fn(|| lock(&self.idle).pop()).find(is_usable)?;
        match proof_within {
            Some(limit) if timeout(limit, connection.is_known()).await != Ok(true) => None,
            _ => Some(connection),
        }
    }

    async fn take(&self, services: &Services, proof_within: Option<Duration>) -> Result<Connection, Obstacle> {
        let opened = match &self.server.transport {
            Transport::Stdio(program) => {
                if let Some(kept) = self.kept(None, proof_within).await {
                    return Ok(kept);
                }
                let place = Place::Program(process::command(program, self.home.as_deref())?.into());
                timeout(START_LIMIT, async { Connection::open(place).await.map_err(Obstacle::Down) }).await
            }
            Transport::Http { url, headers, service } => {
                let access = services.access(service.as_ref(), self.home.as_deref())?;
                let pass = access.pass(address(service.as_deref(), &environment::expand(url)?)?, headers).await?;
                if let Some(kept) = self.kept(pass.credential.as_ref(), proof_within).await {
                    return Ok(kept);
                }
                timeout(START_LIMIT, open_over_http(&access, pass, headers)).await
            }
        };
        opened.map_err(|_| Obstacle::Down(format!("the server did not start: {}", late(START_LIMIT))))?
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
        services: &'a Services,
    ) -> Boxed<'a, Result<(), Obstacle>> {
        Box::pin(self.try_server(workflow, tool, via, services))
    }

    pub(crate) fn call<'a>(
        &'a self,
        via: &'a McpTool,
        attempt: Attempt<'a>,
        services: &'a Services,
    ) -> Boxed<'a, Attempted> {
        Box::pin(self.send(via, attempt, services))
    }

    async fn try_server(
        &self,
        workflow: &Workflow,
        tool: &Tool,
        via: &McpTool,
        services: &Services,
    ) -> Result<(), Obstacle> {
        let pool = self.pool(workflow, via).map_err(Obstacle::Unfit)?;
        let _turn = pool.turns.acquire().await;
        let connection = pool.take(services, None).await?;
        // One that does not fit is dropped, so that a server that has been mended is asked afresh.
        offer(&connection, tool, via).map_err(Obstacle::Unfit)?;
        lock(&pool.idle).push(connection);
        Ok(())
    }

    async fn send(&self, via: &McpTool, attempt: Attempt<'_>, services: &Services) -> Attempted {
        let (Attempt { workflow, tool, call }, limit) = (attempt, crate::timeout(attempt.tool));
        let sent = async {
            let pool = self.pool(workflow, via)?;
            let _turn =
                timeout(limit, pool.turns.acquire()).await.map_err(|_| "the server is busy with other calls")?;
            // Any other call is simply tried again if its connection proves to be stale.
            let is_last_chance = tool.write.is_some() || call.retries + 1 >= tool.attempts;
            let taken = pool.take(services, is_last_chance.then_some(limit)).await;
            match &taken {
                Ok(_) => services.note_admission(&via.server),
                Err(Obstacle::Denied(why)) => {
                    services.note_denial(&via.server, &crate::presentable(why, tool, workflow, services))
                }
                Err(_) => {}
            }
            let connection = taken.map_err(|obstacle| obstacle.to_string())?;
            let offer = offer(&connection, tool, via)?;
            let mut args = offer.arguments(tool, &call.args);
            args.extend(via.key.clone().zip(call.key.clone().map(Json::from)));
            let answer = timeout(limit, connection.call(&via.name, args)).await.unwrap_or_else(|_| Err(late(limit)));
            let reported = |text: String| format!("the tool reports an error: {text}");
            let outcome = match answer {
                Err(cause) => return Ok(Attempted::Unanswered(cause)),
                Ok(Answer::NotTaken(cause)) => return Err(cause),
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
