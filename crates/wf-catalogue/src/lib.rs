//! Catalogues in SQLite: [`ingest`] fills one, and [`Catalogues`] answers a workflow's `Search` and `Inquire` tools.
//!
//! Nothing that a user or a file says becomes part of a statement. Values are bound, and text is searched as its words.

mod column;
mod condition;

pub mod ingest;
mod inquire;
mod rank;
mod reviews;
mod search;
mod shelf;
mod stripe;
mod table;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use wf_lang::catalogue::{Catalogue, Filter, Inquiry};
use wf_lang::{Json, Name, Tool, Value, Via, Workflow};
use wf_reader::{Reader, Stock};

use shelf::{Part, Shelves};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What is stored does not fit the workflow, or a file cannot be ingested. Trying again will not help.
    #[error("{0}")]
    Unfit(String),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The catalogues of any workflows, in one data folder.
pub struct Catalogues {
    shelves: Arc<Shelves>,
    scans: Semaphore,
}

impl Catalogues {
    pub fn in_folder(data: PathBuf) -> Self {
        Self::new(Some(data))
    }

    /// Only what the workflows themselves name in `products` and `reviews`.
    pub fn samples() -> Self {
        Self::new(None)
    }

    fn new(data: Option<PathBuf>) -> Self {
        let at_once = std::thread::available_parallelism().map_or(1, usize::from);
        Self { shelves: Arc::new(Shelves::new(data)), scans: Semaphore::new(at_once) }
    }

    /// Opens the catalogue, so that no customer is the first to find that it cannot be.
    pub async fn prepare(&self, workflow: &Arc<Workflow>, name: &Name) -> Result<(), Error> {
        self.blocking(workflow, name, |shelves, workflow, catalogue| {
            shelves.with(workflow, catalogue, Part::Products, |_| Ok(()))?;
            shelves.with(workflow, catalogue, Part::Reviews, |_| Ok(()))
        })
        .await
    }

    /// The result of a `Search` or `Inquire` tool. The reader's embedded model helps to choose quotations.
    pub async fn call(
        &self,
        workflow: &Arc<Workflow>,
        tool: &Tool,
        args: &Json,
        reader: &Reader,
    ) -> Result<Json, Error> {
        let argument = |name: &str| match tool.params.get(name) {
            Some(param) => param.ty.decode(&args[name]).map_err(|it| Error::Unfit(format!("`{name}`: {it}"))),
            None => Ok(Value::None),
        };
        let (filter, inquiry, skip) =
            (argument("filter")?, argument("inquiry")?, args["skip"].as_u64().unwrap_or(0) as usize);
        match &tool.via {
            &Some(Via::Search { ref catalogue, page_size }) => {
                self.blocking(workflow, catalogue, move |shelves, workflow, catalogue| {
                    let filter = Filter::of(catalogue, &filter);
                    shelves.items(workflow, catalogue, |table| search::page(table, &filter, skip, page_size))
                })
                .await
            }
            Some(Via::Inquire { catalogue }) => {
                let draft = self.blocking(workflow, catalogue, move |shelves, workflow, catalogue| {
                    let (filter, inquiry) = (Filter::of(catalogue, &filter), Inquiry::of(catalogue, &inquiry));
                    let mut draft =
                        shelves.items(workflow, catalogue, |table| inquire::answer(table, &filter, &inquiry))?;
                    shelves.with(workflow, catalogue, Part::Reviews, |it| {
                        draft.consult(&it.connection, catalogue, &inquiry)
                    })?;
                    Ok(draft)
                });
                Ok(draft.await?.finish(reader).await)
            }
            _ => Err(Error::Unfit(format!("`{}` is not a catalogue's tool", tool.name))),
        }
    }

    async fn blocking<T: Send + 'static>(
        &self,
        workflow: &Arc<Workflow>,
        name: &Name,
        work: impl FnOnce(&Shelves, &Workflow, &Catalogue) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (shelves, workflow, name) = (self.shelves.clone(), workflow.clone(), name.clone());
        let _turn = self.scans.acquire().await;
        let work = move || match workflow.catalogues.get(&name) {
            Some(catalogue) => work(&shelves, &workflow, catalogue),
            None => Err(Error::Unfit(format!("there is no catalogue `{name}`"))),
        };
        tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?
    }
}

impl Stock for Catalogues {
    /// A catalogue that is down has nothing. The search that follows says that it is down.
    fn has(&self, workflow: &Workflow, catalogue: &Catalogue, field: &str, words: &str) -> bool {
        self.shelves.items(workflow, catalogue, |table| table.has(field, words)).unwrap_or(false)
    }
}
