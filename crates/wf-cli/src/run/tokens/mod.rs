//! Where the API's tokens come from: a file that is watched, else the environment, else for admins the data folder.

mod listed;

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;
use wf_server::Tokens;

use crate::Stop;
use crate::args::Run;
use crate::control::{TOKEN_FILE, admin_tokens};
use listed::{ADMIN, CLIENT, Listed};

const DEFAULT_FILE: &str = "tokens";
/// A change is taken once it has stayed the same for this long, so that no half-written file is.
const QUIET: Duration = Duration::from_millis(300);

/// What the files hold.
#[derive(Clone, PartialEq, Eq)]
struct Contents {
    listed: Result<String, ErrorKind>,
    admin: Option<Vec<u8>>,
}

pub(super) struct Sources {
    data: PathBuf,
    file: PathBuf,
    is_file_required: bool,
    /// The environment's. A variable that the file has replaced is left with no value, so that it never comes back.
    fallback: Listed,
    contents: Contents,
}

impl Sources {
    /// It writes nothing.
    pub(super) fn open(args: &Run) -> Result<Self, Stop> {
        let mut sources = Self {
            data: args.data.folder.clone(),
            file: args.tokens.clone().unwrap_or_else(|| args.data.folder.join(DEFAULT_FILE)),
            is_file_required: args.tokens.is_some(),
            fallback: listed::in_environment()?,
            contents: Contents { listed: Err(ErrorKind::NotFound), admin: None },
        };
        sources.contents = sources.read();
        Ok(sources)
    }

    fn read(&self) -> Contents {
        let listed = fs::read_to_string(&self.file).map_err(|error| error.kind());
        Contents { listed, admin: fs::read(self.data.join(TOKEN_FILE)).ok() }
    }

    fn in_file(&self) -> Result<Listed, Stop> {
        let listed = match &self.contents.listed {
            Ok(text) => listed::in_file(&wf_lang::FileText::decode(text.as_bytes()).text),
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) if !self.is_file_required => Ok(Listed::new()),
            Err(kind) => Err(format!("it cannot be read: {kind}")),
        };
        listed.map_err(|cause| Stop::Failed(format!("{}: {cause}", self.file.display())))
    }

    fn listed(&self) -> Result<Listed, Stop> {
        Ok(self.fallback.clone().into_iter().chain(self.in_file()?).collect())
    }

    /// Without the data folder's admin token, which may not have been made yet.
    pub(super) fn given(&self) -> Result<Tokens, Stop> {
        listed::tokens(&self.listed()?).map_err(Stop::Failed)
    }

    /// All of them. `needs_client` keeps a change from opening the client routes to everybody.
    pub(super) fn take(&mut self, needs_client: bool) -> Result<Tokens, Stop> {
        let mut listed = self.listed()?;
        if !listed.contains_key(ADMIN) {
            listed.insert(ADMIN, admin_tokens(&self.data)?);
        }
        let tokens = listed::tokens(&listed).map_err(Stop::Failed)?;
        let missing = |variable| Err(Stop::Failed(format!("{}: {variable} would have no value", self.file.display())));
        if tokens.admin.is_empty() {
            return missing(ADMIN);
        } else if needs_client && tokens.client.is_empty() {
            return missing(CLIENT);
        }
        self.fallback.extend(self.in_file()?.into_keys().map(|variable| (variable, Vec::new())));
        Ok(tokens)
    }

    /// Passes on each change for as long as it runs.
    pub(super) async fn watch(mut self, current: watch::Sender<Tokens>) {
        let mut seen = self.contents.clone();
        loop {
            tokio::time::sleep(QUIET).await;
            let before = std::mem::replace(&mut seen, self.read());
            if seen != before || seen == self.contents {
                continue;
            }
            self.contents = seen.clone();
            let needs_client = !current.borrow().client.is_empty();
            match self.take(needs_client) {
                Ok(tokens) if tokens == *current.borrow() => {}
                Ok(tokens) => {
                    current.send_replace(tokens);
                    tracing::info!("the tokens have changed");
                }
                Err(Stop::Failed(cause)) => tracing::error!("new tokens were refused, and the old ones hold: {cause}"),
                Err(Stop::Finding) => {}
            }
        }
    }
}
