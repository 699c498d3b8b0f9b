//! Putting one prompt to each model in turn: retries, one repair, the time allowed, and the budgets.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, UNIX_EPOCH};

use wf_engine::{Attempt, Failure, FailureKind, Reading};
use wf_lang::{Json, Llm, LlmSettings, Models, Name, Period, Provider, Purpose, Usage};
use wf_net::http::Clients;
use wf_reader::Verified;

use super::endpoint::Endpoint;
use super::status::{Next, Setback};
use super::{Ledger, Llms, Prompt, Tokens, clip, failure, spans, unwrap};
use crate::lock;

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// With less time than this, a call would only be paid for.
const SHORTEST_CALL: Duration = Duration::from_millis(5);
/// OpenAI's limit, which is the lowest.
const MAX_ENUM_VALUES: usize = 1_000;
const MAX_RECORDED_CHARS: usize = 2_000;

pub(crate) enum Consulted {
    Answer(Reading),
    /// `spent` is the budget that kept every model from being called.
    Nothing {
        spent: Option<Period>,
    },
}

/// Makes a reading of an answer that has the prompt's shape.
type Accept<'a> = &'a (dyn Fn(&Json) -> Result<Verified, Failure> + Sync);

pub(crate) struct Remote {
    pub(crate) options: Llms,
    clients: Clients,
    endpoints: Mutex<HashMap<(Llm, LlmSettings), Arc<Endpoint>>>,
    /// The first sign that a key, a name or a URL is wrong.
    pub(crate) misconfiguration: OnceLock<String>,
}

struct Consultation<'a, L> {
    remote: &'a Remote,
    prompt: Prompt,
    accept: Accept<'a>,
    ledger: &'a mut L,
    /// When the last attempt was recorded, so that the time between attempts is counted too.
    counted: Instant,
    has_called: bool,
    has_repaired: bool,
    spent: Option<Period>,
}

impl Remote {
    pub(crate) fn new(options: Llms) -> Self {
        Self { options, clients: Clients::default(), endpoints: Mutex::default(), misconfiguration: OnceLock::new() }
    }

    fn endpoint(&self, models: &Models, llm: &Llm) -> Result<Arc<Endpoint>, String> {
        let (settings, moved) = self.options.settings(models, llm);
        if settings.price.is_none() && models.budgets.declares_money && llm.provider != Provider::Ollama {
            return Err(
                "the workflow limits money, and this model has no price; give it `price`, or --model-price".into()
            );
        }
        let mut endpoints = lock(&self.endpoints);
        let key = (llm.clone(), settings.clone());
        if let Some(known) = endpoints.get(&key) {
            return Ok(known.clone());
        }
        let endpoint = Arc::new(Endpoint::new(llm, settings, moved, |name| std::env::var(name).ok())?);
        Ok(endpoints.entry(key).or_insert(endpoint).clone())
    }

    /// Finds what is wrong with a model before any call. Gives whether its calls have a price.
    pub(crate) fn check(&self, models: &Models, llm: &Llm) -> Result<bool, String> {
        let endpoint =
            self.endpoint(models, llm).map_err(|cause| format!("the model {llm} cannot be used: {cause}"))?;
        Ok(endpoint.settings.price.is_some() || llm.provider == Provider::Ollama)
    }

    pub(crate) async fn consult<L: Ledger>(
        &self,
        (models, purpose): (&Models, Purpose),
        prompt: Prompt,
        accept: Accept<'_>,
        ledger: &mut L,
    ) -> Result<Consulted, L::Error> {
        let (began, cascade) = (Instant::now(), self.options.cascade(models, purpose));
        let deadline = began + self.options.within(models, purpose).saturating_sub(ledger.waited(purpose));
        let (has_called, has_repaired, spent) = Default::default();
        let mut consultation =
            Consultation { remote: self, prompt, accept, ledger, counted: began, has_called, has_repaired, spent };
        for (index, llm) in cascade.iter().enumerate() {
            // A model that hangs leaves some time for those after it.
            let left = deadline.saturating_duration_since(Instant::now());
            let own_deadline = if index + 1 < cascade.len() { deadline - left / 3 } else { deadline };
            match self.endpoint(models, llm) {
                Ok(endpoint) => {
                    if let Some(reading) = consultation.ask(&endpoint, own_deadline).await? {
                        return Ok(Consulted::Answer(reading));
                    }
                }
                Err(cause) => {
                    let (name, cause) = (Name::from(llm.to_string()), failure(FailureKind::Misconfigured, cause));
                    self.report(&name, &cause);
                    consultation.pass_over(&name, cause)?;
                }
            }
        }
        Ok(Consulted::Nothing { spent: consultation.spent.filter(|_| !consultation.has_called) })
    }

    /// What is wrong with an answer is left out, since it can quote a user's message.
    fn report(&self, model: &str, Failure { kind, detail }: &Failure) {
        match kind {
            FailureKind::Misconfigured => {
                let message = format!("the model {model} cannot be used: {}", detail);
                tracing::error!("{message}");
                self.misconfiguration.get_or_init(|| message);
            }
            FailureKind::Quota => tracing::error!("the quota for {model} is used up: {}", detail),
            FailureKind::Timeout | FailureKind::Truncated | FailureKind::Unavailable => {
                tracing::warn!(model, "{detail}")
            }
            _ => tracing::warn!(model, failure = ?kind, "a call to a model failed"),
        }
    }
}

impl<L: Ledger> Consultation<'_, L> {
    async fn ask(&mut self, endpoint: &Endpoint, deadline: Instant) -> Result<Option<Reading>, L::Error> {
        let (mut retries, mut earliest) = (0, Instant::now());
        let mut has_dropped_effort = false;
        loop {
            let default_effort = endpoint.effort.default().filter(|_| !has_dropped_effort);
            let request = endpoint.request(&self.prompt, endpoint.effort.configured().or(default_effort));
            let reserved = endpoint.most_usage(&self.prompt, &request);
            if let Err(cause) = self.clear(endpoint, reserved, earliest, deadline).await? {
                return self.pass_over(&endpoint.name, cause).map(|()| None);
            }
            let span = spans::begin(endpoint, &self.prompt);
            let (mut attempt, outcome) = span.around(self.call(endpoint, request, reserved, deadline)).await;
            spans::end(span, outcome.as_ref().err());
            if default_effort.is_some() && attempt.answer.is_some() {
                endpoint.effort.note_taken();
            }
            let setback = match outcome {
                Ok(Verified { reading, dropped }) => {
                    lock(&endpoint.breaker).succeeded(Instant::now());
                    attempt.dropped = dropped.iter().map(|it| endpoint.key.scrub(it)).collect();
                    self.record(attempt)?;
                    return Ok(Some(Reading { reader: endpoint.name.to_string(), ..reading }));
                }
                Err(mut setback) => {
                    setback.failure.detail = endpoint.key.scrub(&clip(&setback.failure.detail, 500));
                    setback
                }
            };
            if setback.is_bad_request && default_effort.is_some() && endpoint.effort.drop_default() {
                // Nobody asked for that effort, so there is nothing to mend, and the model is not failing.
                has_dropped_effort = true;
                lock(&endpoint.breaker).withdraw(Instant::now());
                let detail = format!("it is sent again without the default effort, after {}", setback.failure.detail);
                self.record(Attempt { failure: Some(failure(FailureKind::Refused, detail)), ..attempt })?;
                continue;
            }
            if setback.is_bad_request && has_dropped_effort {
                endpoint.effort.restore_default();
            }
            self.remote.report(&endpoint.name, &self.without_user_words(&setback.failure));
            if lock(&endpoint.breaker).failed(&setback, Instant::now()) {
                tracing::warn!(model = &*endpoint.name, "this model is left alone for a while; the next one answers");
            }
            self.record(Attempt { failure: Some(setback.failure.clone()), ..attempt })?;
            let is_bad_answer = matches!(setback.failure.kind, FailureKind::Invalid | FailureKind::Ungrounded);
            if is_bad_answer && setback.next != Next::Resample && !self.has_repaired {
                self.has_repaired = true;
                // It goes with the data, because it can quote what the model made of them.
                let again = serde_json::json!({"your_last_answer_was_rejected": setback.failure.detail});
                self.prompt.user = format!("{}\n{again}", self.prompt.user);
            } else if matches!(setback.next, Next::Retry | Next::Resample) && retries < RETRIES {
                earliest = Instant::now() + setback.retry_after.unwrap_or_else(|| backoff(retries));
                retries += 1;
            } else {
                return Ok(None);
            }
        }
    }

    /// Waits until the model may be called, and reserves the call; or else says why it is not called.
    async fn clear(
        &mut self,
        endpoint: &Endpoint,
        usage: Usage,
        earliest: Instant,
        deadline: Instant,
    ) -> Result<Result<(), Failure>, L::Error> {
        let latest = deadline.checked_sub(SHORTEST_CALL).unwrap_or(deadline);
        if self.prompt.shape.enum_values() > MAX_ENUM_VALUES {
            return Ok(Err(failure(FailureKind::TooLarge, format!("the menu has over {MAX_ENUM_VALUES} values"))));
        }
        if earliest >= latest {
            return Ok(Err(failure(FailureKind::Timeout, "the turn has no time left for it")));
        }
        let admitted = lock(&endpoint.breaker).admit(Instant::now(), latest);
        match admitted {
            Ok(time) if time.max(earliest) > Instant::now() => {
                tokio::time::sleep_until(time.max(earliest).into()).await
            }
            Ok(_) => {}
            Err(cause) => return Ok(Err(failure(cause.kind, format!("it is left alone after: {}", cause.detail)))),
        }
        Ok(self.ledger.reserve(&endpoint.name, usage).await?.map_err(|shortfall| {
            lock(&endpoint.breaker).withdraw(Instant::now());
            self.spent = Some(shortfall.period);
            let needs = format!("{} tokens and a cost of {}", usage.tokens(), usage.cost);
            failure(FailureKind::OverBudget, format!("{shortfall} does not cover a call, which may take {needs}"))
        }))
    }

    async fn call(
        &mut self,
        endpoint: &Endpoint,
        request: String,
        reserved: Usage,
        deadline: Instant,
    ) -> (Attempt, Result<Verified, Setback>) {
        self.has_called = true;
        let mut attempt = Attempt { model: endpoint.name.clone(), usage: reserved, ..Attempt::default() };
        let time = deadline.saturating_duration_since(Instant::now()).max(SHORTEST_CALL);
        let completion = match endpoint.send(&self.remote.clients, request, time).await {
            Ok(completion) => completion,
            Err(setback) if setback.may_be_billed => return (attempt, Err(setback)),
            Err(setback) => return (Attempt { usage: endpoint.usage(Tokens::default()), ..attempt }, Err(setback)),
        };
        // Some servers report zeros in place of no count.
        let counted = completion.tokens.filter(|tokens| tokens.input > 0);
        counted.into_iter().for_each(spans::note_tokens);
        attempt.usage = counted.map_or(reserved, |tokens| endpoint.usage(tokens));
        attempt.answer = Some(endpoint.key.scrub(&clip(&completion.text, MAX_RECORDED_CHARS)));
        if let Some(setback) = completion.stop {
            return (attempt, Err(setback));
        }
        let checked = || {
            let json = self.prompt.shape.check(unwrap::answer(&completion.text)?, "answer")?;
            if endpoint.key.is_in(&json.to_string()) { Err("it holds the key".to_owned()) } else { Ok(json) }
        };
        let json = checked().map_err(|cause| failure(FailureKind::Invalid, cause));
        (attempt, json.and_then(|json| (self.accept)(&json)).map_err(|it| Setback::billed(it.kind, it.detail)))
    }

    /// For the log, which holds no messages. A server's complaint may quote the request.
    fn without_user_words(&self, cause: &Failure) -> Failure {
        let words: Vec<&str> = cause.detail.split(' ').collect();
        match words.windows(3).any(|run| self.prompt.user.contains(&run.join(" "))) {
            true => failure(cause.kind, "the server's message quotes the request; see `wf show`"),
            false => failure(cause.kind, cause.detail.replace(char::is_control, " ")),
        }
    }

    fn pass_over(&mut self, model: &Name, cause: Failure) -> Result<(), L::Error> {
        self.record(Attempt { model: model.clone(), failure: Some(cause), ..Attempt::default() })
    }

    fn record(&mut self, attempt: Attempt) -> Result<(), L::Error> {
        let since = std::mem::replace(&mut self.counted, Instant::now());
        self.ledger.record(Attempt { millis: since.elapsed().as_millis().try_into().unwrap_or(u64::MAX), ..attempt })
    }
}

/// Doubles each time, less up to a quarter, so that sessions which failed together do not come back together.
fn backoff(retries: u32) -> Duration {
    let chance = UNIX_EPOCH.elapsed().unwrap_or_default().subsec_micros() % 1_000;
    (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(1.0 - f64::from(chance) / 4_000.0)
}
