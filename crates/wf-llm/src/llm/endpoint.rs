//! One model at one URL, and one request to it.

use std::sync::Mutex;
use std::time::Duration;

use reqwest::Url;
use wf_engine::FailureKind;
use wf_lang::{Json, Llm, LlmSettings, Name, Provider, Usage};
use wf_net::http::Clients;

use super::breaker::Breaker;
use super::effort::Effort;
use super::secret::Secret;
use super::status::{self, Setback};
use super::{Completion, Prompt, Tokens, anthropic, ollama, openai};

const MAX_BODY_BYTES: usize = 1 << 20;
/// For what a provider adds around a request.
pub(super) const OVERHEAD_TOKENS: u64 = 500;

pub(super) struct Endpoint {
    pub(super) llm: Llm,
    pub(super) name: Name,
    pub(super) settings: LlmSettings,
    pub(super) key: Secret,
    pub(super) breaker: Mutex<Breaker>,
    pub(super) effort: Effort,
    pub(super) context_size: ollama::ContextSize,
    /// Where the key came from, or would have.
    key_variable: Option<String>,
    pub(super) url: Url,
}

/// A provider's own URL, the variable that moves it, and those that may hold its key.
fn usual(provider: Provider) -> (&'static str, &'static str, &'static [&'static str]) {
    match provider {
        Provider::Anthropic => ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", &["ANTHROPIC_API_KEY"]),
        Provider::Gemini => (
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_BASE_URL",
            &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        ),
        Provider::Ollama => ("http://127.0.0.1:11434", "OLLAMA_HOST", &["OLLAMA_API_KEY"]),
        _ => ("https://api.openai.com/v1", "OPENAI_BASE_URL", &["OPENAI_API_KEY"]),
    }
}

/// Where requests go, from a base URL as the provider's own clients take it.
fn address(provider: Provider, base: &str) -> Result<Url, String> {
    let base = match provider {
        Provider::Ollama if !base.contains("://") => {
            let has_port = base.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
            format!("http://{base}{}", if has_port { "" } else { ":11434" })
        }
        _ => base.to_owned(),
    };
    let mut base = wf_net::http::parse(&base)?;
    if provider == Provider::Ollama {
        // The URL may be that of either of Ollama's APIs.
        let path = base.path().trim_end_matches('/').to_owned();
        let root = ["/v1/chat/completions", "/v1", "/api/chat", "/api"].iter().find_map(|it| path.strip_suffix(it));
        base.set_path(root.unwrap_or(&path));
    }
    let path = base.path().trim_end_matches('/');
    let rest: &[&str] = match provider {
        Provider::Anthropic if path.ends_with("/messages") => &[],
        Provider::Anthropic if path.ends_with("/v1") => &["messages"],
        Provider::Anthropic => &["v1", "messages"],
        Provider::Ollama => &["api", "chat"],
        _ if path.ends_with("/chat/completions") => &[],
        _ => &["chat", "completions"],
    };
    Ok(wf_net::http::under(&base, rest.iter().copied()))
}

impl Endpoint {
    /// `moved` is a URL from the command line. The usual key goes there, but not to a URL that a workflow file names.
    pub(super) fn new(
        llm: &Llm,
        settings: LlmSettings,
        moved: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let variable = |name: &str| variable(name).filter(|it| !it.trim().is_empty());
        let (own_url, url_variable, key_variables) = usual(llm.provider);
        let base = moved.map(str::to_owned).or(settings.url.clone()).or_else(|| variable(url_variable));
        let candidates = match (&settings.key_env, &settings.url) {
            (Some(name), _) => vec![name.as_str()],
            (None, Some(_)) if moved.is_none() => vec![],
            (None, _) => key_variables.to_vec(),
        };
        let found = candidates.iter().find_map(|name| Some((*name, variable(name)?)));
        let key_variable = found.as_ref().map(|it| it.0).or(candidates.first().copied());
        let needs_key = settings.key_env.is_some() || base.is_none() && llm.provider != Provider::Ollama;
        let key = match found {
            Some((name, key)) => Secret::new(&key).ok_or_else(|| format!("{name} holds more than a key"))?,
            None if needs_key => return Err(format!("it needs a key in {}", key_variable.unwrap_or_default())),
            None => Secret::default(),
        };
        Ok(Self {
            url: address(llm.provider, base.as_deref().unwrap_or(own_url).trim())?,
            key_variable: key_variable.map(str::to_owned),
            llm: llm.clone(),
            name: llm.to_string().into(),
            effort: Effort::new(llm.provider, &settings),
            context_size: ollama::ContextSize::default(),
            settings,
            key,
            breaker: Mutex::default(),
        })
    }

    /// Only the author's, since many hosted models reject any.
    pub(super) fn temperature(&self) -> Option<Json> {
        self.settings.temperature?.to_string().parse().ok()
    }

    pub(super) fn request(&self, prompt: &Prompt, effort: Option<&str>) -> String {
        let request = match self.llm.provider {
            Provider::Anthropic => serde_json::to_string(&anthropic::request(self, prompt, effort)),
            Provider::Ollama => serde_json::to_string(&ollama::request(self, prompt, effort)),
            _ => serde_json::to_string(&openai::request(self, prompt, effort)),
        };
        request.unwrap_or_default()
    }

    pub(super) fn usage(&self, Tokens { input, cache_writes, output }: Tokens) -> Usage {
        let cost = self.settings.price.unwrap_or_default().of(input, cache_writes, output);
        Usage { calls: 1, input_tokens: input, output_tokens: output, cost }
    }

    pub(super) fn longest_answer(&self, prompt: &Prompt) -> u32 {
        let needed = u32::try_from(prompt.answer_chars * 2 / 5).ok().filter(|_| self.settings.max_tokens.is_none());
        self.settings.longest_answer().max(needed.unwrap_or(0))
    }

    /// No token is shorter than a byte, and all of them may be written to the cache.
    pub(super) fn most_usage(&self, prompt: &Prompt, request: &str) -> Usage {
        let input = request.len() as u64 + OVERHEAD_TOKENS;
        self.usage(Tokens { input, cache_writes: input, output: self.longest_answer(prompt).into() })
    }

    pub(super) async fn send(&self, clients: &Clients, request: String, time: Duration) -> Result<Completion, Setback> {
        let timed_out = || {
            let detail = format!("no answer within {} ms; see `within` and --model-within", time.as_millis());
            Err(Setback::billed(FailureKind::Timeout, detail))
        };
        tokio::time::timeout(time, self.exchange(clients, request)).await.unwrap_or_else(|_| timed_out())
    }

    async fn exchange(&self, clients: &Clients, request: String) -> Result<Completion, Setback> {
        let client = clients.client(&self.url).map_err(Setback::misconfigured)?;
        let mut post = client.post(self.url.clone()).header("content-type", "application/json").body(request);
        let (header, prefix) = match self.llm.provider {
            Provider::Anthropic => {
                post = post.header("anthropic-version", anthropic::VERSION);
                ("x-api-key", "")
            }
            _ => ("authorization", "Bearer "),
        };
        if let Some(key) = self.key.header(prefix) {
            post = post.header(header, key);
        }
        let response = post.send().await.map_err(Setback::unreachable)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = wf_net::http::body(response, MAX_BODY_BYTES).await;
        if !status.is_success() {
            let body = body.ok().flatten().unwrap_or_default();
            let has_answered = crate::lock(&self.breaker).has_answered();
            return Err(status::setback(
                status,
                &headers,
                wf_lang::without_bom(&body),
                self.key_variable.as_deref(),
                has_answered,
            ));
        }
        let garbled = |detail: String| Setback::billed(FailureKind::Garbled, detail);
        let too_large = || garbled(format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20));
        let body = body.map_err(Setback::unreachable)?.ok_or_else(too_large)?;
        let completion = match self.llm.provider {
            Provider::Anthropic => anthropic::completion,
            Provider::Ollama => ollama::completion,
            _ => openai::completion,
        };
        let parsed = serde_json::from_slice(wf_lang::without_bom(&body)).ok().and_then(|json| completion(&json));
        parsed.ok_or_else(|| garbled(format!("the body is no completion: {}", status::gist(&body))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(spec: &str, settings: LlmSettings, variables: &[(&str, &str)]) -> Result<Endpoint, String> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Endpoint::new(&spec.parse().unwrap(), settings, None, variable)
    }

    #[test]
    fn each_provider_has_its_usual_address_and_key() {
        let gemini = "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions";
        for (spec, variable, value, url) in [
            ("openai:m", "OPENAI_API_KEY", "k", "https://api.openai.com/v1/chat/completions"),
            ("anthropic:m", "ANTHROPIC_API_KEY", "k", "https://api.anthropic.com/v1/messages"),
            ("gemini:m", "GEMINI_API_KEY", "k", gemini),
            ("gemini:m", "GOOGLE_API_KEY", "k", gemini),
            ("ollama:m:8b", "UNRELATED", "", "http://127.0.0.1:11434/api/chat"),
            ("ollama:m", "OLLAMA_HOST", "localhost", "http://localhost:11434/api/chat"),
            ("ollama:m", "OLLAMA_HOST", "[::1]:9", "http://[::1]:9/api/chat"),
            ("ollama:m", "OLLAMA_HOST", "http://localhost:9/x/v1/", "http://localhost:9/x/api/chat"),
            ("ollama:m", "OLLAMA_HOST", "http://localhost:9/v1/chat/completions", "http://localhost:9/api/chat"),
            ("ollama:m", "OLLAMA_HOST", "http://localhost:9/api/chat", "http://localhost:9/api/chat"),
            ("openai:m", "OPENAI_BASE_URL", "http://localhost:9/x/?v=1", "http://localhost:9/x/chat/completions?v=1"),
            ("anthropic:m", "ANTHROPIC_BASE_URL", "http://localhost:9/v1/", "http://localhost:9/v1/messages"),
        ] {
            assert_eq!(endpoint(spec, LlmSettings::default(), &[(variable, value)]).unwrap().url.as_str(), url);
        }
    }

    #[test]
    fn the_usual_key_does_not_go_to_a_url_that_a_file_names() {
        let mut settings = LlmSettings::default();
        settings.url = Some("http://localhost:9/v1".into());
        let variables = [("OPENAI_API_KEY", "usual"), ("OWN", "own")];
        assert_eq!(endpoint("openai:m", settings.clone(), &variables).unwrap().key.header(""), None);
        settings.key_env = Some("OWN".into());
        assert_eq!(endpoint("openai:m", settings.clone(), &variables).unwrap().key.header("").unwrap(), "own");
        assert_eq!(endpoint("openai:m", settings, &[]).err().unwrap(), "it needs a key in OWN");
    }
}
