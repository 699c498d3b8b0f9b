//! OpenAI's chat completions, which Gemini and most other servers speak too.

use serde::Serialize;
use serde_json::json;
use wf_engine::FailureKind;
use wf_lang::{Json, Provider};

use super::endpoint::Endpoint;
use super::shape::Schema;
use super::status::Setback;
use super::{Completion, Prompt, Tokens, stop};

#[derive(Serialize)]
pub(super) struct Request<'a> {
    response_format: Format<'a>,
    #[serde(flatten)]
    rest: Json,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { name: &'static str, strict: bool, schema: Schema<'a> },
}

pub(super) fn request<'a>(endpoint: &Endpoint, prompt: &'a Prompt, effort: Option<&str>) -> Request<'a> {
    let (provider, settings) = (endpoint.llm.provider, &endpoint.settings);
    let mut rest = json!({
        "model": endpoint.llm.name,
        "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
    });
    // OpenAI's reasoning models reject the older name.
    let limit = if provider == Provider::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    let optional = [
        (limit, Some(endpoint.longest_answer(prompt).into())),
        ("temperature", endpoint.temperature()),
        ("seed", settings.seed.map(Json::from)),
        ("reasoning_effort", effort.map(Json::from)),
    ];
    for (name, value) in optional {
        value.into_iter().for_each(|value| rest[name] = value);
    }
    // Hosted models may reject a bound on a list.
    let schema = Schema { shape: &prompt.shape, is_bounded: false };
    Request { response_format: Format::JsonSchema { name: "answer", strict: true, schema }, rest }
}

pub(super) fn completion(body: &Json) -> Option<Completion> {
    let choice = body["choices"].get(0)?;
    let message = choice["message"].as_object()?;
    let text = |name: &str| message.get(name).and_then(Json::as_str).filter(|it| !it.is_empty());
    let count = |name: &str| body["usage"][name].as_u64();
    // Gemini counts its reasoning only in the total.
    let billed = |input: u64, output: u64| output.max(count("total_tokens").unwrap_or(0).saturating_sub(input));
    let cache_writes = body["usage"]["prompt_tokens_details"]["cache_write_tokens"].as_u64().unwrap_or(0);
    let refusal = text("refusal").map(|_| Setback::billed(FailureKind::Refused, "the model would not answer".into()));
    Some(Completion {
        text: text("refusal").or(text("content")).unwrap_or_default().to_owned(),
        stop: refusal.or_else(|| stop(choice["finish_reason"].as_str(), "stop")),
        tokens: count("prompt_tokens").zip(count("completion_tokens")).map(|(input, output)| Tokens {
            input,
            cache_writes,
            output: billed(input, output),
        }),
    })
}
