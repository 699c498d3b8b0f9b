//! What a request needs in order to be let in at a declared service.

mod oauth;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, Url};
use wf_lang::{Auth, Gapped, Name, Service};
use wf_net::http::Clients;

use crate::environment::{self, expand};
use crate::lock;

/// A call may still be under way with a token that has been renewed several times.
const KEPT_CREDENTIALS: usize = 16;

/// Why a service, a server or a database cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Obstacle {
    /// Somebody has to mend it.
    #[error("{0}")]
    Unfit(String),
    /// It does not take wf's credentials.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Down(String),
}

impl From<String> for Obstacle {
    fn from(cause: String) -> Self {
        Self::Unfit(cause)
    }
}

/// The connections and the token for one service, or for all the tools that name none.
#[derive(Default)]
pub(crate) struct Access {
    service: Option<Arc<Service>>,
    clients: Clients,
    /// Held while one is fetched, so that many calls wait for one request.
    token: tokio::sync::Mutex<Option<oauth::Token>>,
    /// The latest that were sent, to be kept out of errors.
    credentials: Mutex<VecDeque<String>>,
}

/// All that one request is sent with.
pub(crate) struct Pass {
    pub(crate) client: Client,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    /// What wf made of the secrets in the environment: an OAuth2 token, or a user and password in base64.
    pub(crate) credential: Option<String>,
}

impl Access {
    fn new(service: Arc<Service>, home: Option<&Path>) -> Result<Self, String> {
        let read = |path: &Gapped| {
            let path = home.unwrap_or(Path::new("")).join(expand(path)?);
            std::fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))
        };
        let mut clients = Clients::default();
        if let Some(ca) = &service.ca {
            clients.trust(&read(ca)?).map_err(|cause| format!("`ca`: {cause}"))?;
        }
        if !service.identity.is_empty() {
            let files = service.identity.iter().map(read).collect::<Result<Vec<_>, _>>()?;
            clients.identify(&files.join(&b'\n')).map_err(|cause| format!("`certificate`: {cause}"))?;
        }
        Ok(Self { service: Some(service), clients, ..Self::default() })
    }

    /// A tool's own `headers` come before the service's.
    pub(crate) async fn pass(&self, mut url: Url, headers: &[(String, Gapped)]) -> Result<Pass, Obstacle> {
        let mut all = environment::headers(self.service.as_ref().map_or(&[], |it| &it.headers))?;
        let mut signed = None;
        match self.service.as_ref().and_then(|it| it.auth.as_ref()) {
            None => {}
            Some(Auth::Header { name, value }) => all.extend(environment::headers(&[(name.clone(), value.clone())])?),
            Some(Auth::Query { name, value }) => url = with_query(&url, name, expand(value)?.trim()),
            Some(Auth::Basic { user, password }) => {
                signed = Some(("Basic", STANDARD.encode(format!("{}:{}", expand(user)?, expand(password)?))));
            }
            Some(Auth::OAuth2(grant)) => {
                let mut kept = self.token.lock().await;
                let token = match kept.take().filter(oauth::Token::is_fresh) {
                    Some(token) => token,
                    None => oauth::fetch(grant, &self.clients).await?,
                };
                signed = Some(("Bearer", kept.insert(token).secret.clone()));
            }
        }
        if let Some((scheme, credential)) = &signed {
            let value = HeaderValue::try_from(format!("{scheme} {credential}"));
            let mut value = value.map_err(|_| Obstacle::Denied("the token has a control character".into()))?;
            value.set_sensitive(true);
            all.insert(AUTHORIZATION, value);
            let mut sent = lock(&self.credentials);
            if !sent.contains(credential) {
                sent.push_front(credential.clone());
                sent.truncate(KEPT_CREDENTIALS);
            }
        }
        all.extend(environment::headers(headers)?);
        Ok(Pass { client: self.clients.client(&url)?.clone(), url, headers: all, credential: signed.map(|it| it.1) })
    }

    /// After a 401. False if the next pass would be the same.
    pub(crate) async fn renew(&self, refused: &Pass) -> bool {
        // Another call may have renewed it already.
        self.token.lock().await.take_if(|it| Some(&it.secret) == refused.credential.as_ref());
        self.service.as_ref().is_some_and(|it| matches!(it.auth, Some(Auth::OAuth2(_))))
    }
}

/// `url` with this value for `name`, in place of any that it has.
pub(crate) fn with_query(url: &Url, name: &str, value: &str) -> Url {
    let is_other = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).next().is_some_and(|it| it.0 != name);
    let others: Vec<_> = url.query().unwrap_or_default().split('&').filter(is_other).collect();
    let mut changed = url.clone();
    changed.set_query(Some(&others.join("&")));
    changed.query_pairs_mut().append_pair(name, value);
    changed
}

/// `path` under the service's URL, if there is one.
pub(crate) fn address(service: Option<&Service>, path: &str) -> Result<Url, String> {
    let base = service.map(|it| expand(&it.url)).transpose()?.unwrap_or_default();
    wf_net::http::parse(&format!("{}{path}", base.trim().trim_end_matches('/')))
}

/// A declaration, and the folder that its paths start from.
type Declaration = (Arc<Service>, Option<PathBuf>);

#[derive(Default)]
pub(crate) struct Services {
    undeclared: Arc<Access>,
    declared: Mutex<HashMap<Declaration, Arc<Access>>>,
    /// The services, or else tools, whose last answer turned wf's credentials down.
    denied: Mutex<BTreeSet<Name>>,
}

impl Services {
    pub(crate) fn access(&self, service: Option<&Arc<Service>>, home: Option<&Path>) -> Result<Arc<Access>, String> {
        let Some(service) = service else { return Ok(self.undeclared.clone()) };
        let (mut declared, key) = (lock(&self.declared), (service.clone(), home.map(Path::to_owned)));
        if let Some(access) = declared.get(&key) {
            return Ok(access.clone());
        }
        let access = Access::new(service.clone(), home).map_err(|it| format!("service `{}`: {it}", service.name))?;
        Ok(declared.entry(key).or_insert(access.into()).clone())
    }

    /// Services quote what they were sent in their errors.
    pub(crate) fn without_credentials(&self, text: String) -> String {
        let sent: Vec<String> = lock(&self.declared).values().flat_map(|it| lock(&it.credentials).clone()).collect();
        sent.iter().fold(text, |text, it| crate::redact::replace(&text, it, "[credential]"))
    }

    /// Logged once, until it has been let in again.
    pub(crate) fn note_denial(&self, name: &Name, cause: &str) {
        if lock(&self.denied).insert(name.clone()) {
            tracing::error!("`{name}` does not take wf's credentials: {}", cause.escape_debug());
        }
    }

    pub(crate) fn note_admission(&self, name: &Name) {
        lock(&self.denied).remove(name);
    }

    pub(crate) fn is_any_denied(&self) -> bool {
        !lock(&self.denied).is_empty()
    }
}
