//! The `services` of a workflow.

use super::super::entries;
use super::{gaps, http};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Text};
use crate::{Auth, Gapped, Name, OAuth2, Piece, Service};

pub(super) fn secret(text: &Text, report: &mut Report) -> Gapped {
    let Some(value) = report.take(gaps::parse(text, false)) else { return Gapped::default() };
    if !value.has_variable() {
        let problem = Problem::new(text.span, "a secret here would be stored in the journal with the workflow");
        report.add(problem.help("take it from the environment, as in \"${SHOP_SECRET}\""));
    }
    value
}

fn auth(declared: syntax::Auth, report: &mut Report) -> Option<Auth> {
    Some(match declared {
        syntax::Auth::Bearer { token } => {
            let mut value = secret(&token, report);
            value.0.insert(0, Piece::Text("Bearer ".into()));
            Auth::Header { name: "Authorization".into(), value }
        }
        syntax::Auth::Basic { user, password: Some(password) } => {
            Auth::Basic { user: gaps::with_variables(&user, report), password: secret(&password, report) }
        }
        syntax::Auth::Basic { user, password: None } => {
            Auth::Basic { user: secret(&user, report), password: Gapped::default() }
        }
        syntax::Auth::ApiKey { header: Some(name), query: None, value } => {
            http::check_header_name(&name, report);
            Auth::Header { name: name.value, value: secret(&value, report) }
        }
        syntax::Auth::ApiKey { header: None, query: Some(name), value } => {
            Auth::Query { name: name.value, value: secret(&value, report) }
        }
        syntax::Auth::ApiKey { value, .. } => {
            return report.take(Err(Problem::new(value.span, "`ApiKey` takes either `header` or `query`")));
        }
        syntax::Auth::OAuth2 { token_url, client_id, client_secret, scopes, params, secret_in_body } => {
            let params = entries(params, "parameter", report).into_values();
            Auth::OAuth2(OAuth2 {
                params: params
                    .filter_map(|(name, it)| Some((name.value, gaps::with_variables(&it?, report))))
                    .collect(),
                client_id: gaps::with_variables(&client_id, report),
                client_secret: secret(&client_secret, report),
                token_url: report.take(http::url(&token_url, false))?,
                scopes,
                secret_in_body,
            })
        }
    })
}

pub(super) fn compile(name: Name, declared: syntax::Service, report: &mut Report) -> Service {
    let syntax::Service { url, headers, auth: written, ca, certificate, key } = declared;
    if url.contains('?') {
        report.add(Problem::new(url.span, "a service's URL has no query").help("for a key, use `ApiKey(query: …)`"));
    }
    if let (None, Some(key)) = (&certificate, &key) {
        report.error(key.span, "`key` goes with a `certificate`");
    }
    Service {
        name,
        url: report.take(http::url(&url, false)).unwrap_or_default(),
        headers: http::headers(headers, report),
        auth: written.and_then(|it| auth(it, report)),
        ca: ca.map(|it| gaps::with_variables(&it, report)),
        identity: [certificate, key].iter().flatten().map(|it| gaps::with_variables(it, report)).collect(),
    }
}
