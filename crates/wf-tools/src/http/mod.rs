//! Tools over HTTP: a request that carries the arguments, and for a write an `Idempotency-Key`.

mod body;
mod pages;
mod reply;
mod url;

use std::sync::Arc;

use reqwest::{StatusCode, Url};
use tokio::time::Instant;
use wf_engine::Outcome;
use wf_lang::{Json, Method, Pages, Request, Workflow};
use wf_net::http::describe;

use crate::answer::Attempt;
use crate::service::{Access, Obstacle, Services};
use crate::{Attempted, MAX_RESULT_BYTES, spans};
use body::Encoded;
use reply::Reply;

const MAX_PAGES: usize = 100;

pub(crate) enum Target<'a> {
    Declared(&'a Request),
    /// By `--tools-at`. It gets all the arguments in a `POST`, and none of the declared headers.
    Moved(Url),
}

fn failed(cause: impl ToString) -> Attempted {
    Attempted::Over(Outcome::Failed(cause.to_string()))
}

/// Finds a missing variable, a bad URL or certificate, and credentials that get no token.
pub(crate) async fn check(services: &Services, request: &Request, workflow: &Workflow) -> Result<(), Obstacle> {
    let args: Json =
        request.query.iter().chain([&request.path]).flat_map(|it| it.arguments()).map(|it| (&**it, "1")).collect();
    let access = services.access(request.service.as_ref(), workflow.home.as_deref())?;
    access.pass(url::of(request, &args)?, &request.headers).await.map(drop)
}

/// One attempt, which may take several requests.
struct Exchange<'a> {
    attempt: Attempt<'a>,
    services: &'a Services,
    access: Arc<Access>,
    request: Option<&'a Request>,
    body: Option<Encoded>,
    deadline: Instant,
}

pub(crate) async fn call(services: &Services, target: Target<'_>, attempt: Attempt<'_>) -> Attempted {
    let Attempt { workflow, tool, call } = attempt;
    let attempted = async {
        let (request, url, body) = match target {
            Target::Moved(url) => (None, url, Some(Encoded::whole(tool, &call.args))),
            Target::Declared(request) => {
                if let Some(name) = url::straying(request, &call.args) {
                    return Ok(Outcome::Refused(format!("`{name}` is empty, or would lead to another path")));
                }
                let body = request.method.has_body().then(|| Encoded::declared(request, tool, &call.args));
                (Some(request), url::of(request, &call.args).map_err(failed)?, body)
            }
        };
        let access = services.access(request.and_then(|it| it.service.as_ref()), workflow.home.as_deref());
        let (access, body) = (access.map_err(failed)?, body.transpose().map_err(failed)?);
        let exchange =
            Exchange { attempt, services, access, request, body, deadline: Instant::now() + crate::timeout(tool) };
        if let Some(pages) = request.and_then(|it| it.pages.as_ref()) {
            return exchange.all_pages(pages, pages::first(pages, url)).await;
        }
        let reply = exchange.send(&url).await?;
        Ok(if reply.means_none(request) { Outcome::Ok(Json::Null) } else { exchange.outcome(reply.json(tool)?) })
    };
    attempted.await.map_or_else(|ended| ended, Attempted::Over)
}

impl Exchange<'_> {
    fn outcome(&self, body: Json) -> Outcome {
        match self.request.and_then(|it| it.result.as_deref()) {
            Some(at) => self.attempt.answered_at(body, at),
            None => self.attempt.answered(body),
        }
    }

    fn note_denial(&self, cause: Option<&str>) {
        let Attempt { workflow, tool, .. } = self.attempt;
        let name = self.request.and_then(|it| it.service.as_ref()).map_or(&tool.name, |it| &it.name);
        match cause {
            Some(cause) => self.services.note_denial(name, &crate::presentable(cause, tool, workflow, self.services)),
            None => self.services.note_admission(name),
        }
    }

    /// After a 401, once more with a new token.
    async fn send(&self, url: &Url) -> Result<Reply, Attempted> {
        let mut may_renew = true;
        let reply = loop {
            let pass = self.access.pass(url.clone(), self.request.map_or(&[], |it| &it.headers));
            let pass =
                tokio::time::timeout_at(self.deadline, pass).await.map_err(|_| failed("no token came in time"))?;
            if let Err(Obstacle::Denied(cause)) = &pass {
                self.note_denial(Some(cause));
            }
            let pass = pass.map_err(failed)?;
            let method = match self.request.map_or(Method::Post, |it| it.method) {
                Method::Get => reqwest::Method::GET,
                Method::Post => reqwest::Method::POST,
                Method::Put => reqwest::Method::PUT,
                Method::Patch => reqwest::Method::PATCH,
                Method::Delete => reqwest::Method::DELETE,
            };
            let mut request = pass.client.request(method.clone(), pass.url.clone());
            if let Some(body) = &self.body {
                request = body.attach(request);
            }
            if let Some(key) = &self.attempt.call.key {
                request = request.header("Idempotency-Key", key);
            }
            let left = self.deadline.saturating_duration_since(Instant::now());
            let reply = match spans::send(&method, request.timeout(left), pass.headers.clone()).await {
                Ok(response) => Reply::read(response).await,
                // Without a connection nothing was sent.
                Err(error) if error.is_connect() || error.is_builder() => return Err(failed(describe(error))),
                Err(error) => return Err(Attempted::Unanswered(describe(error))),
            };
            if reply.status != StatusCode::UNAUTHORIZED
                || !std::mem::take(&mut may_renew)
                || !self.access.renew(&pass).await
            {
                break reply;
            }
        };
        self.note_denial((reply.is_denial() && !reply.means_none(self.request)).then_some(&reply.cause));
        self.wait_if_told(&reply).await;
        Ok(reply)
    }

    async fn wait_if_told(&self, reply: &Reply) {
        let Attempt { tool, call, .. } = self.attempt;
        let may_repeat = match reply.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::SERVICE_UNAVAILABLE => tool.write.as_ref().is_none_or(|it| it.idempotent_for.is_some()),
            _ => false,
        };
        if may_repeat
            && call.retries + 1 < tool.attempts
            && let Some(pause) = wf_net::http::retry_after(&reply.headers, jiff::Timestamp::now())
        {
            tokio::time::sleep(pause.min(crate::timeout(tool))).await;
        }
    }

    /// The whole list or none of it, since a guard would take a part for the whole.
    async fn all_pages(&self, pages: &Pages, mut url: Url) -> Result<Outcome, Attempted> {
        let (mut all, mut size) = (Vec::new(), 0);
        for count in 1..=MAX_PAGES {
            let reply = self.send(&url).await?;
            if reply.means_none(self.request) && count == 1 {
                return Ok(Outcome::Ok(Json::Null));
            }
            if reply.means_none(self.request) && matches!(pages, Pages::Numbered { .. }) {
                return Ok(Outcome::Ok(all.into()));
            }
            size += reply.size();
            if size > 8 * MAX_RESULT_BYTES {
                return Err(failed(format!("its pages hold more than {} MiB", (8 * MAX_RESULT_BYTES) >> 20)));
            }
            let body = reply.json(self.attempt.tool)?;
            let page = match self.outcome(body.clone()) {
                Outcome::Ok(Json::Array(page)) => page,
                Outcome::Ok(Json::Null) => vec![],
                Outcome::Ok(_) => return Err(failed("a page is not a list; say where its list is with `result`")),
                other => return Ok(other),
            };
            let was_empty = page.is_empty();
            all.extend(page);
            let read = pages::Progress {
                url: &url,
                headers: &reply.headers,
                body: &body,
                was_empty,
                pages: count,
                elements: all.len(),
            };
            match pages::next(pages, &read).map_err(failed)? {
                Some(next) => url = next,
                None => return Ok(Outcome::Ok(all.into())),
            }
        }
        Err(failed(format!("the list has more than {MAX_PAGES} pages")))
    }
}
