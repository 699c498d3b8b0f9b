//! What a `Call` can reach. Each function here makes one attempt; the engine decides whether there is another.

mod answer;
mod arguments;
mod command;
mod environment;
mod files;
mod http;
mod mcp;
mod memory;
mod postgres;
mod process;
mod redact;
mod service;
mod spans;
mod sql;
mod sqlite;

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use wf_catalogue::Catalogues;
use wf_engine::{Call, Outcome};
use wf_lang::{Json, MoneyForm, Name, Tool, Via, Workflow};
use wf_memory::{Memories, Query};
use wf_reader::{Reader, Stock};

use answer::Attempt;
pub use answer::words_of_own_job;
use service::Obstacle;
pub use sqlite::copy::copy_database;

/// The largest result that a tool may give.
const MAX_RESULT_BYTES: usize = 4 << 20;
/// Of an error, for the journal.
const MAX_CAUSE_CHARS: usize = 300;

/// A tool supplied by the program that embeds wf.
pub type Handler = Arc<dyn Fn(Call) -> Pin<Box<dyn Future<Output = Outcome> + Send>> + Send + Sync>;

/// Why a workflow's tools cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

/// In which session a call is made, and when.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub session: &'a Name,
    pub now: Timestamp,
    pub reader: &'a Reader,
}

/// How an attempt went.
pub enum Attempted {
    Over(Outcome),
    /// The tool gave no word of how it ended, so it may be at work until its timeout has passed.
    Unanswered(String),
}

pub struct Toolbox {
    data: PathBuf,
    handlers: HashMap<String, Handler>,
    tools_at: Option<reqwest::Url>,
    services: service::Services,
    databases: sqlite::Databases,
    postgres: postgres::Databases,
    /// The URL of the PostgreSQL database that takes the place of each SQLite one.
    sql_at: Option<String>,
    catalogues: Arc<Catalogues>,
    commands: command::Commands,
    servers: mcp::Servers,
    memories: Memories,
}

enum Route<'a> {
    Handler(&'a Handler),
    Moved(reqwest::Url),
    Declared(&'a Via),
}

impl Toolbox {
    /// `data` is the folder for SQLite files. A handler comes before `tools_at`, and that before a tool's own `via`.
    pub fn new(data: PathBuf, tools_at: Option<&str>, handlers: HashMap<String, Handler>) -> Result<Self, SetupError> {
        let tools_at = tools_at
            .map(|url| wf_net::http::parse(url).map_err(|cause| SetupError(format!("--tools-at: {cause}"))))
            .transpose()?;
        let catalogues = Arc::new(Catalogues::in_folder(data.clone()));
        Ok(Self {
            handlers,
            tools_at,
            services: Default::default(),
            postgres: Default::default(),
            sql_at: None,
            databases: sqlite::Databases::new(data.clone()),
            catalogues,
            commands: Default::default(),
            servers: Default::default(),
            memories: Memories::in_folder(data.clone()),
            data,
        })
    }

    /// Runs the tools of every SQLite database on the PostgreSQL at `url`.
    pub fn with_sql_at(self, url: Option<String>) -> Self {
        Self { sql_at: url, ..self }
    }

    /// Whether a service's last answer turned wf's credentials down.
    pub fn is_denied(&self) -> bool {
        self.services.is_any_denied()
    }

    /// What the catalogues hold, for a reader.
    pub fn stock(&self) -> Arc<dyn Stock> {
        self.catalogues.clone()
    }

    pub fn memories(&self) -> &Memories {
        &self.memories
    }

    /// Whether a handler takes this tool's calls.
    pub fn supplies(&self, tool: &str) -> bool {
        self.handlers.contains_key(tool)
    }

    /// Whether `tools_at` does.
    pub fn is_moved(&self, tool: &Tool) -> bool {
        matches!(self.route(tool), Ok(Route::Moved(_)))
    }

    /// Whether what it writes goes into a backup beside the journal, with the keys that it has seen.
    pub fn is_copied_with_journal(&self, workflow: &Workflow, tool: &Tool) -> bool {
        match self.route(tool) {
            Ok(Route::Declared(Via::Sql { database, .. })) => matches!(self.on_postgres(workflow, database), Ok(None)),
            route => matches!(route, Ok(Route::Declared(Via::Memory { .. }))),
        }
    }

    /// Ends the servers that it has started.
    pub fn stop(&self) {
        self.servers.stop();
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
        if !workflow.memories.is_empty()
            && let Err(cause) = async { self.memories.home()?.page(&Query::default(), None, 1).await }.await
        {
            tracing::warn!("memory is down: {cause}");
        }
        let mut down = Vec::new();
        for tool in workflow.tools.values() {
            let resource = tool.via.as_ref().and_then(resource);
            if resource.is_some_and(|it| down.contains(&it)) {
                continue;
            }
            match (self.check(workflow, tool).await, resource) {
                (Ok(()), _) => {}
                // Its tools are checked when it is back.
                (Err(Obstacle::Down(why)), Some((kind, name))) => {
                    tracing::warn!(
                        "{kind} `{name}` is down: {}",
                        presentable(&why, tool, workflow, &self.services).escape_debug()
                    );
                    down.push((kind, name));
                }
                (Err(why), _) => {
                    return Err(SetupError(format!(
                        "tool `{}`: {}",
                        tool.name,
                        presentable(&why.to_string(), tool, workflow, &self.services)
                    )));
                }
            }
        }
        Ok(())
    }

    async fn check(&self, workflow: &Workflow, tool: &Tool) -> Result<(), Obstacle> {
        let Route::Declared(via) = self.route(tool)? else { return Ok(()) };
        match via {
            Via::Sql { database, sql } => match self.on_postgres(workflow, database)? {
                Some(database) => database.validate(tool, sql).await,
                None => Ok(self.databases.open(workflow, database).await?.validate(tool, sql).await?),
            },
            Via::Http(request) => http::check(&self.services, request, workflow).await,
            Via::Command(program) => Ok(process::command(program, workflow.home.as_deref()).map(drop)?),
            Via::File { folder, act } => Ok(files::Folder::of(workflow, folder, *act, &self.data)?.check()?),
            Via::Mcp(via) => self.servers.check(workflow, tool, via, &self.services).await,
            Via::Memory { .. } | Via::Search { .. } | Via::Inquire { .. } => Ok(()),
        }
    }

    /// `None` for a database on SQLite.
    fn on_postgres(&self, workflow: &Workflow, name: &str) -> Result<Option<Arc<postgres::Database>>, String> {
        let url = match workflow.databases.get(name) {
            Some(wf_lang::Database::Postgres { url }) => Some(environment::expand(url)?),
            _ => self.sql_at.clone(),
        };
        url.map(|url| self.postgres.open(&url).map_err(|cause| format!("database `{name}`: {cause}"))).transpose()
    }

    pub async fn call(&self, workflow: &Arc<Workflow>, call: &Call, occasion: Occasion<'_>) -> Attempted {
        let Some(tool) = workflow.tools.get(&call.tool) else {
            return Attempted::Over(Outcome::Failed(format!("there is no tool `{}`", call.tool)));
        };
        let route = self.route(tool);
        let span = spans::begin(tool, call, route.as_ref().ok());
        let attempted = span.around(self.attempt(workflow, (tool, route), call, occasion)).await;
        spans::end(span, &attempted);
        attempted
    }

    async fn attempt(
        &self,
        workflow: &Arc<Workflow>,
        (tool, route): (&Tool, Result<Route<'_>, String>),
        call: &Call,
        occasion: Occasion<'_>,
    ) -> Attempted {
        // SQL binds amounts in its own way.
        let is_as_text = tool.money == MoneyForm::Text || matches!(route, Ok(Route::Declared(Via::Sql { .. })));
        let converted = (!is_as_text).then(|| {
            let mut call = call.clone();
            tool.money.write(&tool.arguments(), &mut call.args);
            call
        });
        let call = converted.as_ref().unwrap_or(call);
        let attempt = Attempt { workflow, tool, call };
        let attempted = match route {
            Ok(Route::Handler(handler)) => match handle(handler, call, timeout(tool)).await {
                Outcome::Ok(result) => Attempted::Over(attempt.answered(result)),
                Outcome::Lost(cause) => Attempted::Unanswered(cause),
                outcome => Attempted::Over(outcome),
            },
            // Boxed, or every turn would carry the largest of these.
            Ok(Route::Moved(url)) => Box::pin(http::call(&self.services, http::Target::Moved(url), attempt)).await,
            Ok(Route::Declared(via)) => {
                let reached = Box::pin(self.reach(workflow, (tool, via), call, occasion)).await;
                reached.unwrap_or_else(|cause| Attempted::Over(Outcome::Failed(cause)))
            }
            Err(cause) => Attempted::Over(Outcome::Failed(cause)),
        };
        let cause = |cause: String| presentable(&cause, tool, workflow, &self.services);
        let outcome = match attempted {
            Attempted::Over(outcome) => outcome,
            Attempted::Unanswered(why) => return Attempted::Unanswered(cause(why)),
        };
        Attempted::Over(match (outcome, &tool.returns) {
            // Fields that the workflow does not declare stay out of the journal.
            (Outcome::Ok(mut json), Some(returns)) => {
                tool.money.read(&returns.ty, &mut json);
                answer::read_numbers_as_text(&returns.ty, &mut json);
                match returns.ty.decode(&json).map(|value| value.to_json()) {
                    // Each of a list's pages is within the limit by itself.
                    Ok(all) if is_paged(tool) && all.to_string().len() > MAX_RESULT_BYTES => {
                        Outcome::Failed(too_large())
                    }
                    Ok(result) => Outcome::Ok(result),
                    Err(mismatch) => Outcome::Lost(cause(format!("the result has the wrong type: {mismatch}"))),
                }
            }
            (Outcome::Ok(_), None) => Outcome::Ok(Json::Null),
            (Outcome::Refused(why), _) => Outcome::Refused(cause(why)),
            (Outcome::Failed(why), _) => Outcome::Failed(cause(why)),
            (Outcome::Lost(why), _) => Outcome::Lost(cause(why)),
            (Outcome::Unknown(why), _) => Outcome::Unknown(cause(why)),
        })
    }

    /// An error means that nothing was done.
    async fn reach(
        &self,
        workflow: &Arc<Workflow>,
        (tool, via): (&Tool, &Via),
        call: &Call,
        occasion: Occasion<'_>,
    ) -> Result<Attempted, String> {
        let (limit, attempt) = (timeout(tool), Attempt { workflow, tool, call });
        let or_late = |outcome: Result<Outcome, _>| outcome.unwrap_or_else(|_| Outcome::Lost(late(limit)));
        Ok(Attempted::Over(match via {
            Via::Http(request) => return Ok(http::call(&self.services, http::Target::Declared(request), attempt).await),
            Via::Sql { database, sql } => match self.on_postgres(workflow, database)? {
                Some(database) => database.call(tool, sql, call).await?,
                None => self.databases.open(workflow, database).await?.call(tool, sql, call, limit).await,
            },
            Via::Command(program) => self.commands.call(program, attempt).await,
            Via::Mcp(via) => match self.servers.call(via, attempt, &self.services).await {
                Attempted::Over(Outcome::Ok(json)) if json.to_string().len() > MAX_RESULT_BYTES => {
                    Outcome::Lost(too_large())
                }
                attempted => return Ok(attempted),
            },
            &Via::File { ref folder, act } => {
                let (folder, args) = (files::Folder::of(workflow, folder, act, &self.data)?, call.args.clone());
                let may_be_none = tool.returns.as_ref().is_some_and(|it| it.ty.is_optional());
                let work = tokio::task::spawn_blocking(move || folder.call(act, &args, may_be_none));
                or_late(
                    tokio::time::timeout(limit, async {
                        work.await.unwrap_or_else(|it| Outcome::Lost(it.to_string()))
                    })
                    .await,
                )
            }
            Via::Memory { memory: name, act } => {
                let memory = workflow.memories.get(name).ok_or_else(|| format!("there is no memory `{name}`"))?;
                let home = self.memories.home().map_err(|error| error.to_string())?;
                let recollection = memory::Recollection { home, workflow, name, memory, tool, call, occasion };
                or_late(tokio::time::timeout(limit, recollection.carry_out(*act)).await)
            }
            Via::Search { .. } | Via::Inquire { .. } => {
                let search = self.catalogues.call(workflow, tool, &call.args, occasion.reader);
                Outcome::Ok(
                    tokio::time::timeout(limit, search).await.map_err(|_| late(limit))?.map_err(|it| it.to_string())?,
                )
            }
        }))
    }

    fn route<'a>(&'a self, tool: &'a Tool) -> Result<Route<'a>, String> {
        match (self.handlers.get(&*tool.name), &self.tools_at, &tool.via) {
            (Some(handler), ..) => Ok(Route::Handler(handler)),
            (None, Some(base), via) if !via.as_ref().is_some_and(Via::is_built_in) => {
                Ok(Route::Moved(wf_net::http::under(base, [&*tool.name])))
            }
            (None, _, Some(via)) => Ok(Route::Declared(via)),
            (None, _, None) => Err("it has no `via`; give it one, or run with --tools-at".into()),
        }
    }
}

/// The kind and name of what a tool shares with others, and that may be down.
fn resource(via: &Via) -> Option<(&'static str, &Name)> {
    match via {
        Via::Sql { database, .. } => Some(("database", database)),
        Via::Http(request) => Some(("service", &request.service.as_ref()?.name)),
        Via::Mcp(tool) => Some(("server", &tool.server)),
        _ => None,
    }
}

fn is_paged(tool: &Tool) -> bool {
    matches!(&tool.via, Some(Via::Http(request)) if request.pages.is_some())
}

/// Cut to its length only after the secrets are out, so that no half of one stays.
fn presentable(cause: &str, tool: &Tool, workflow: &Workflow, services: &service::Services) -> String {
    // Far beyond what is kept, and beyond the longest token.
    let start = &cause[..cause.floor_char_boundary(64 << 10)];
    let clean = environment::without_secrets(&services.without_credentials(start.into()), tool.via.as_ref(), workflow);
    clean.chars().take(MAX_CAUSE_CHARS).collect()
}

fn timeout(tool: &Tool) -> Duration {
    Duration::from_secs(tool.timeout_seconds.unsigned_abs())
}

fn late(limit: Duration) -> String {
    format!("no answer within {} s", limit.as_secs())
}

fn too_large() -> String {
    format!("the result is larger than {} MiB", MAX_RESULT_BYTES >> 20)
}

fn parsed(bytes: &[u8], attempt: Attempt<'_>) -> Outcome {
    wf_lang::read_json(bytes)
        .map_or_else(|error| Outcome::Lost(format!("the result is not JSON: {error}")), |it| attempt.answered(it))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In a task of its own, so that a handler that panics fails one attempt and not the session's inbox.
async fn handle(handler: &Handler, call: &Call, timeout: Duration) -> Outcome {
    let (handler, call) = (handler.clone(), call.clone());
    let handling = wf_trace::Span::current().around(async move { handler(call).await });
    match tokio::spawn(tokio::time::timeout(timeout, handling)).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Outcome::Lost(late(timeout)),
        Err(error) => Outcome::Lost(error.to_string()),
    }
}
