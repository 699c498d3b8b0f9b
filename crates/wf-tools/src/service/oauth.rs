//! Tokens by OAuth2 client credentials.

use std::time::{Duration, Instant};

use oauth2::basic::{BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse};
use oauth2::{AuthType, ClientId, ClientSecret, RequestTokenError, Scope, TokenResponse, TokenUrl};
use wf_lang::OAuth2;
use wf_net::http::{Clients, describe};

use super::Obstacle;
use crate::environment::expand;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 256 << 10;
/// A token is renewed a tenth of its life early, and at most this much, so that it does not end on its way.
const MAX_MARGIN: Duration = Duration::from_secs(60);

type Client = oauth2::Client<
    BasicErrorResponse,
    oauth2::basic::BasicTokenResponse,
    BasicTokenIntrospectionResponse,
    oauth2::StandardRevocableToken,
    BasicRevocationErrorResponse,
>;

pub(super) struct Token {
    pub(super) secret: String,
    /// `None` if the server did not say: then it is used until a 401.
    renew_at: Option<Instant>,
}

impl Token {
    pub(super) fn is_fresh(&self) -> bool {
        self.renew_at.is_none_or(|at| Instant::now() < at)
    }
}

/// Some servers, such as Microsoft's older one, give it as text, which the library refuses.
fn with_numeric_lifetime(body: Vec<u8>) -> Vec<u8> {
    let Ok(mut answer) = serde_json::from_slice::<serde_json::Value>(&body) else { return body };
    let Some(seconds) = answer["expires_in"].as_str().and_then(|it| it.parse::<u64>().ok()) else { return body };
    answer["expires_in"] = seconds.into();
    answer.to_string().into_bytes()
}

async fn send(client: &reqwest::Client, request: oauth2::HttpRequest) -> Result<oauth2::HttpResponse, Obstacle> {
    let down = |error| Obstacle::Down(format!("no token: {}", describe(error)));
    let mut request = reqwest::Request::try_from(request).map_err(down)?;
    *request.timeout_mut() = Some(TIMEOUT);
    let response = client.execute(request).await.map_err(down)?;
    let (status, headers) = (response.status(), response.headers().clone());
    if status.is_server_error() || status == reqwest::StatusCode::TOO_MANY_REQUESTS {
        return Err(Obstacle::Down(format!("no token: HTTP {}", status.as_u16())));
    }
    let body = wf_net::http::body(response, MAX_ANSWER_BYTES).await.map_err(down)?;
    let mut answer = oauth2::HttpResponse::new(with_numeric_lifetime(body.unwrap_or_default()));
    (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
    Ok(answer)
}

pub(super) async fn fetch(grant: &OAuth2, clients: &Clients) -> Result<Token, Obstacle> {
    let url = wf_net::http::parse(&expand(&grant.token_url)?)?;
    let (http, asked) = (clients.client(&url)?.clone(), Instant::now());
    let client = Client::new(ClientId::new(expand(&grant.client_id)?.trim().into()))
        .set_client_secret(ClientSecret::new(expand(&grant.client_secret)?.trim().into()))
        .set_auth_type(if grant.secret_in_body { AuthType::RequestBody } else { AuthType::BasicAuth })
        .set_token_uri(TokenUrl::from_url(url));
    let mut request = client.exchange_client_credentials().add_scopes(grant.scopes.iter().cloned().map(Scope::new));
    for (name, value) in &grant.params {
        request = request.add_extra_param(name.clone(), expand(value)?);
    }
    let sender = move |request| {
        let http = http.clone();
        async move { send(&http, request).await }
    };
    let denied = |why: String| Obstacle::Denied(format!("no token: {why}"));
    let answer = request.request_async(&sender).await.map_err(|error| match error {
        RequestTokenError::Request(obstacle) => obstacle,
        RequestTokenError::ServerResponse(refusal) => denied(refusal.to_string()),
        // Not the answer itself, which may hold a token.
        RequestTokenError::Parse(cause, _) => denied(format!("the answer is not OAuth2's, at `{}`", cause.path())),
        RequestTokenError::Other(cause) => denied(cause),
    })?;
    let renew_at = answer.expires_in().and_then(|life| asked.checked_add(life - (life / 10).min(MAX_MARGIN)));
    Ok(Token { secret: answer.access_token().secret().clone(), renew_at })
}
