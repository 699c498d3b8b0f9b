//! A web service that several tools share: where it is, and how wf signs in there.

use crate::{Gapped, Name};

#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Service {
    pub name: Name,
    /// What its tools' URLs are put after.
    pub url: Gapped,
    pub headers: Vec<(String, Gapped)>,
    pub auth: Option<Auth>,
    /// The path of further authorities to trust.
    pub ca: Option<Gapped>,
    /// The paths of a client certificate and of its key, or of one file with both.
    pub identity: Vec<Gapped>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Auth {
    Header { name: String, value: Gapped },
    Query { name: String, value: Gapped },
    Basic { user: Gapped, password: Gapped },
    OAuth2(OAuth2),
}

/// The grant of client credentials.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OAuth2 {
    pub token_url: Gapped,
    pub client_id: Gapped,
    pub client_secret: Gapped,
    pub scopes: Vec<String>,
    /// Further fields of the request for a token, such as `audience`.
    pub params: Vec<(String, Gapped)>,
    pub secret_in_body: bool,
}

impl Service {
    /// Each text that is sent and may hold a secret.
    pub fn texts(&self) -> Vec<&Gapped> {
        let mut texts: Vec<_> = self.headers.iter().map(|it| &it.1).chain([&self.url]).collect();
        match &self.auth {
            Some(Auth::Header { value, .. } | Auth::Query { value, .. }) => texts.push(value),
            Some(Auth::Basic { user, password }) => texts.extend([user, password]),
            Some(Auth::OAuth2(grant)) => {
                texts.extend([&grant.token_url, &grant.client_id, &grant.client_secret]);
                texts.extend(grant.params.iter().map(|it| &it.1));
            }
            None => {}
        }
        texts
    }
}
