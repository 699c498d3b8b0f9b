//! Anthropic's messages. Newer models reject forced tool use and a prefilled answer, so only the output format is set.

use serde::Serialize;
use serde_json::json;
use wf_lang::Json;

use super::endpoint::Endpoint;
use super::shape::Schema;
use super::{Completion, Prompt, stop};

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
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { schema: Schema<'a> },
}

pub(super) fn request<'a>(endpoint: &Endpoint, prompt: &'a Prompt) -> Request<'a> {
    let mut rest = json!({
        "model": endpoint.llm.name,
        "max_tokens": endpoint.longest_answer(prompt),
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.user}],
    });
    endpoint.temperature().into_iter().for_each(|value| rest["temperature"] = value);
    let format = Format::JsonSchema { schema: Schema { shape: &prompt.shape, is_bounded: false } };
    Request { output_config: OutputConfig { format }, rest }
}

pub(super) fn completion(body: &Json) -> Option<Completion> {
    let blocks = body["content"].as_array()?.iter().filter(|block| block["type"] == "text");
    let count = |name: &str| body["usage"][name].as_u64();
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"].into_iter().filter_map(count);
    Some(Completion {
        text: blocks.filter_map(|block| block["text"].as_str()).collect(),
        stop: stop(body["stop_reason"].as_str(), "end_turn"),
        tokens: count("input_tokens").map(|input| cached.fold(input, u64::saturating_add)).zip(count("output_tokens")),
    })
}
