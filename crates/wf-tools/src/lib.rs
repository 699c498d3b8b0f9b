//! What a `Call` can reach. Each function here makes one attempt; the engine decides whether there is another.

mod http;
mod sqlite;

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use wf_catalogue::Catalogues;
use wf_engine::{Call, Outcome};
use wf_lang::{Tool, Via, Workflow};
use wf_model::{Reader, Stock};

pub use sqlite::copy::copy_database;

/// The largest result that a tool may give.
const MAX_RESULT_BYTES: usize = 4 << 20;

/// A tool supplied by the program that embeds wf.
pub type Handler = Arc<dyn Fn(Call) -> Pin<Box<dyn Future<Output = Outcome> + Send>> + Send + Sync>;

/// Why a workflow's tools cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

pub struct Toolbox {
    handlers: HashMap<String, Handler>,
    tools_at: Option<reqwest::Url>,
    http: wf_http::Clients,
    databases: sqlite::Databases,
    catalogues: Arc<Catalogues>,
}

enum Route<'a> {
    Handler(&'a Handler),
    Http(reqwest::Url),
    Sql { database: &'a str, sql: &'a str },
    Catalogue,
}

impl Toolbox {
    /// `data` is the folder for SQLite files. A handler comes before `tools_at`, and that before a tool's own `via`.
    pub fn new(data: PathBuf, tools_at: Option<&str>, handlers: HashMap<String, Handler>) -> Result<Self, SetupError> {
        let tools_at = tools_at
            .map(|url| wf_http::parse(url).map_err(|cause| SetupError(format!("--tools-at: {cause}"))))
            .transpose()?;
        let catalogues = Arc::new(Catalogues::in_folder(data.clone()));
        Ok(Self {
            handlers,
            tools_at,
            http: wf_http::Clients::default(),
            databases: sqlite::Databases::new(data),
            catalogues,
        })
    }

    /// What the catalogues hold, for a reader.
    pub fn stock(&self) -> Arc<dyn Stock> {
        self.catalogues.clone()
    }

    /// Creates the workflow's databases and checks that each tool can be reached, so that no customer finds out first.
    pub async fn prepare(&self, workflow: &Arc<Workflow>) -> Result<(), SetupError> {
        for name in workflow.catalogues.keys() {
            match self.catalogues.prepare(workflow, name).await {
                Err(wf_catalogue::Error::Unfit(cause)) => {
                    return Err(SetupError(format!("catalogue `{name}`: {cause}")));
                }
                // An ingest mends it while the worker runs, and until then the workflow says that it is down.
                Err(cause) => tracing::warn!("catalogue `{name}` is down: {cause}"),
                Ok(()) => {}
            }
        }
        for tool in workflow.tools.values() {
            let named = |cause| SetupError(format!("tool `{}`: {cause}", tool.name));
            if let Route::Sql { database, sql } = self.route(tool).map_err(named)? {
                let database = self.databases.open(workflow, database).await.map_err(SetupError)?;
                database.validate(tool, sql).await.map_err(named)?;
            }
        }
        Ok(())
    }

    pub async fn call(&self, workflow: &Arc<Workflow>, call: &Call, reader: &Reader) -> Outcome {
        let Some(tool) = workflow.tools.get(&call.tool) else {
            return Outcome::Failed(format!("there is no tool `{}`", call.tool));
        };
        let timeout = timeout(tool);
        let outcome = match self.route(tool) {
            Ok(Route::Handler(handler)) => handle(handler, call, timeout).await,
            Ok(Route::Http(url)) => http::post(&self.http, url, call, timeout).await,
            Ok(Route::Sql { database, sql }) => match self.databases.open(workflow, database).await {
                Ok(database) => database.call(tool, sql, call, timeout).await,
                Err(cause) => Outcome::Failed(cause),
            },
            Ok(Route::Catalogue) => {
                match tokio::time::timeout(timeout, self.catalogues.call(workflow, tool, &call.args, reader)).await {
                    Ok(result) => result.map_or_else(|cause| Outcome::Failed(cause.to_string()), Outcome::Ok),
                    Err(_) => Outcome::Failed(format!("no answer within {} s", timeout.as_secs())),
                }
            }
            Err(cause) => Outcome::Failed(cause),
        };
        match (outcome, &tool.returns) {
            // Fields that the workflow does not declare stay out of the journal.
            (Outcome::Ok(json), Some(returns)) => match returns.ty.decode(&json) {
                Ok(value) => Outcome::Ok(value.to_json()),
                Err(mismatch) => Outcome::Lost(format!("the result has the wrong type: {mismatch}")),
            },
            (Outcome::Ok(_), None) => Outcome::Ok(serde_json::Value::Null),
            (other, _) => other,
        }
    }

    fn route<'a>(&'a self, tool: &'a Tool) -> Result<Route<'a>, String> {
        match (self.handlers.get(&*tool.name), &self.tools_at, &tool.via) {
            (Some(handler), ..) => Ok(Route::Handler(handler)),
            (None, _, Some(Via::Search { .. } | Via::Inquire { .. })) => Ok(Route::Catalogue),
            (None, Some(base), _) => Ok(Route::Http(wf_http::under(base, [&*tool.name]))),
            (None, None, Some(Via::Http { url })) => wf_http::parse(url).map(Route::Http),
            (None, None, Some(Via::Sql { database, sql })) => Ok(Route::Sql { database, sql }),
            (None, None, None) => Err("it has no `via`; give it one, or run with --tools-at".into()),
        }
    }
}

fn timeout(tool: &Tool) -> Duration {
    Duration::from_secs(tool.timeout_seconds.unsigned_abs())
}

/// In a task of its own, so that a handler that panics fails one attempt and not the session's inbox.
async fn handle(handler: &Handler, call: &Call, timeout: Duration) -> Outcome {
    let (handler, call) = (handler.clone(), call.clone());
    match tokio::spawn(tokio::time::timeout(timeout, async move { handler(call).await })).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Outcome::Lost(format!("no answer within {} s", timeout.as_secs())),
        Err(error) => Outcome::Lost(error.to_string()),
    }
}
