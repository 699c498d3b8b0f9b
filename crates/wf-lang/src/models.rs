//! The language models that a workflow names, and what it may spend on them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use crate::{Budgets, Cost, Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

/// An LLM, as in `openai:gpt-6-luna`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Llm {
    pub provider: Provider,
    pub name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    Understand,
    Extract,
    Compose,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Models {
    /// For each purpose, in the order in which they are tried.
    pub understand: Vec<Llm>,
    pub extract: Vec<Llm>,
    pub compose: Vec<Llm>,
    /// How long one turn may wait for the models that read.
    pub within: Duration,
    /// How long it may wait for those that write.
    pub compose_within: Duration,
    /// The author's own words to the models that understand.
    pub instructions: String,
    /// A reply may begin with a model's sentence.
    pub acknowledges: bool,
    pub settings: IndexMap<Llm, LlmSettings>,
    pub budgets: Budgets,
    pub span: Span,
}

/// What is left out has a default for the provider, or is not sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LlmSettings {
    pub url: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    pub price: Option<Price>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<Decimal>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<String>,
}

/// Of a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Price {
    pub input: Cost,
    pub output: Cost,
}

const PROVIDERS: [(&str, Provider); 4] = [
    ("openai", Provider::OpenAi),
    ("anthropic", Provider::Anthropic),
    ("gemini", Provider::Gemini),
    ("ollama", Provider::Ollama),
];

impl FromStr for Llm {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let form = "write `openai:NAME`, `anthropic:NAME`, `gemini:NAME` or `ollama:NAME`";
        let (provider, name) = spec.trim().split_once(':').ok_or_else(|| format!("it names no provider: {form}"))?;
        let Some((_, provider)) = PROVIDERS.iter().find(|it| it.0.eq_ignore_ascii_case(provider)) else {
            return Err(format!(
                "its provider is unknown: {form}. For another OpenAI-compatible server, use `openai:`"
            ));
        };
        match (1..=200).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_graphic()) {
            true => Ok(Self { provider: *provider, name: name.into() }),
            false => Err("a model's name is 1 to 200 ASCII characters without blanks".into()),
        }
    }
}

impl fmt::Display for Llm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", PROVIDERS.iter().find(|it| it.1 == self.provider).map_or("", |it| it.0), self.name)
    }
}

impl LlmSettings {
    /// Reasoning counts toward the default, so that is far more than an answer takes.
    pub fn longest_answer(&self) -> u32 {
        self.max_tokens.unwrap_or(4_096)
    }
}

impl Price {
    /// `cache_writes` are those of the input tokens that went into the provider's cache, and cost a quarter more.
    /// Rounded up, so that no call is free by rounding.
    pub fn of(self, input_tokens: u64, cache_writes: u64, output_tokens: u64) -> Cost {
        let part = |price: Cost, tokens: u64| u128::from(price.billionths()) * u128::from(tokens);
        let surcharge = part(self.input, cache_writes.min(input_tokens)).div_ceil(4);
        let input = part(self.input, input_tokens).saturating_add(surcharge);
        let total = input.saturating_add(part(self.output, output_tokens));
        Cost::from_billionths(total.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
    }
}

impl Default for Models {
    fn default() -> Self {
        Self {
            understand: vec![],
            extract: vec![],
            compose: vec![],
            within: Duration::from_secs(30),
            compose_within: Duration::from_secs(60),
            instructions: String::new(),
            acknowledges: false,
            settings: IndexMap::new(),
            budgets: Budgets::default(),
            span: Span::default(),
        }
    }
}

impl Models {
    pub fn cascade(&self, purpose: Purpose) -> &[Llm] {
        match purpose {
            Purpose::Understand => &self.understand,
            Purpose::Extract => &self.extract,
            Purpose::Compose => &self.compose,
        }
    }
}

/// A time to wait for models: `800ms`, `2.5s` or `1m30s`.
pub fn parse_latency(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim();
    let seconds = || Duration::try_from_secs_f64(text.strip_suffix('s')?.parse().ok()?).ok();
    let whole = || Some(Duration::from_secs(crate::parse_duration(text)?.try_into().ok()?));
    let millis = text.strip_suffix("ms").and_then(|it| it.parse().ok()).map(Duration::from_millis);
    let allowed = Duration::from_millis(10)..=Duration::from_secs(600);
    let found = millis.or_else(seconds).or_else(whole).filter(|it| allowed.contains(it));
    found.ok_or("this is not a time from 10ms to 10m, such as 800ms or 3s")
}
