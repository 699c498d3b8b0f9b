//! Anthropic's messages. Newer models reject forced tool use and a prefilled answer, so only the output format is set.

use serde::Serialize;
use serde_json::json;
use wf_lang::Json;

use super::endpoint::Endpoint;
use super::shape::Schema;
use super::{Completion, Prompt, Tokens, stop};

pub(super) const VERSION: &str = "2023-06-01";

#[derive(Serialize)]
pub(super) struct Request<'a> {
    output_config: OutputConfig<'a>,
    #[serde(flatten)]
    rest: Json,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: Format<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { schema: Schema<'a> },
}

pub(super) fn request<'a>(endpoint: &Endpoint, prompt: &'a Prompt, effort: Option<&'a str>) -> Request<'a> {
    let mut rest = json!({
        "model": endpoint.llm.name,
        "max_tokens": endpoint.longest_answer(prompt),
        "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": prompt.user}],
    });
    endpoint.temperature().into_iter().for_each(|value| rest["temperature"] = value);
    let format = Format::JsonSchema { schema: Schema { shape: &prompt.shape, is_bounded: false } };
    Request { output_config: OutputConfig { format, effort }, rest }
}

pub(super) fn completion(body: &Json) -> Option<Completion> {
    let blocks = body["content"].as_array()?.iter().filter(|block| block["type"] == "text");
    let count = |name: &str| body["usage"][name].as_u64();
    let cache_writes = count("cache_creation_input_tokens").unwrap_or(0);
    let cached = cache_writes.saturating_add(count("cache_read_input_tokens").unwrap_or(0));
    let tokens =
        |(uncached, output): (u64, u64)| Tokens { input: uncached.saturating_add(cached), cache_writes, output };
    Some(Completion {
        text: blocks.filter_map(|block| block["text"].as_str()).collect(),
        stop: stop(body["stop_reason"].as_str(), "end_turn"),
        tokens: count("input_tokens").zip(count("output_tokens")).map(tokens),
    })
}
