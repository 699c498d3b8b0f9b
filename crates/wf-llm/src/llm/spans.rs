//! The span of one request to a model, by OpenTelemetry's conventions for generative AI.
//!
//! Of the answer it takes only counts. Any text in one, even its `model`, is the server's to choose.

use wf_lang::Provider;
use wf_trace::{Span, SpanKind};

use super::endpoint::Endpoint;
use super::status::Setback;
use super::{Prompt, Tokens};

const OPERATION: &str = "chat";

pub(super) fn begin(endpoint: &Endpoint, prompt: &Prompt) -> Span {
    let span = Span::child(OPERATION, SpanKind::Client);
    let provider = match endpoint.llm.provider {
        Provider::Anthropic => "anthropic",
        Provider::Gemini => "gcp.gemini",
        Provider::Ollama => "ollama",
        _ => "openai",
    };
    span.rename(format_args!("{OPERATION} {}", endpoint.llm.name));
    span.set("gen_ai.operation.name", OPERATION);
    span.set("gen_ai.provider.name", provider);
    span.set_name("gen_ai.request.model", &endpoint.llm.name);
    span.set_count("gen_ai.request.max_tokens", endpoint.longest_answer(prompt));
    span.set("gen_ai.output.type", "json");
    if let Some(temperature) = endpoint.temperature().and_then(|it| it.as_f64()) {
        span.set("gen_ai.request.temperature", temperature);
    }
    if let Some((host, port)) = endpoint.url.host_str().zip(endpoint.url.port_or_known_default()) {
        span.set_name("server.address", host);
        span.set_count("server.port", port);
    }
    span
}

/// Only as the provider counted them, and never the estimate that budgets fall back on.
pub(super) fn note_tokens(Tokens { input, cache_writes, output }: Tokens) {
    let span = Span::current();
    span.set_count("gen_ai.usage.input_tokens", input);
    span.set_count("gen_ai.usage.output_tokens", output);
    if cache_writes > 0 {
        span.set_count("gen_ai.usage.cache_creation.input_tokens", cache_writes);
    }
}

pub(super) fn end(span: Span, setback: Option<&Setback>) {
    if let Some(setback) = setback {
        span.fail(setback.failure.kind);
    }
    span.end();
}
