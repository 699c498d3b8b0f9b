//! Ollama's own chat API. Its OpenAI-compatible one cannot size the context, and silently drops what does not fit.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde_json::json;
use wf_lang::Json;

use super::endpoint::{Endpoint, OVERHEAD_TOKENS};
use super::shape::Schema;
use super::{Completion, Prompt, Tokens, stop};

const SMALLEST_CONTEXT: u64 = 8_192;
const LARGEST_CONTEXT: u64 = 131_072;

/// Ollama loads the model again whenever this changes, so it grows by doubling and never shrinks.
#[derive(Default)]
pub(super) struct ContextSize(AtomicU64);

impl ContextSize {
    fn grown_to_hold(&self, tokens: u64) -> u64 {
        let step = tokens.clamp(SMALLEST_CONTEXT, LARGEST_CONTEXT).next_power_of_two();
        self.0.fetch_max(step, Ordering::Relaxed).max(step)
    }
}

#[derive(Serialize)]
pub(super) struct Request<'a> {
    format: Schema<'a>,
    #[serde(flatten)]
    rest: Json,
}

pub(super) fn request<'a>(endpoint: &Endpoint, prompt: &'a Prompt, effort: Option<&str>) -> Request<'a> {
    let longest_answer = u64::from(endpoint.longest_answer(prompt));
    // No token is shorter than a byte, and the model is not shown the schema.
    let longest_prompt = (prompt.system.len() + prompt.user.len()) as u64 + OVERHEAD_TOKENS;
    let mut rest = json!({
        "model": endpoint.llm.name,
        "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
        "stream": false,
        // Either would drop a part of the prompt: the first to make it fit, the second to make room for the answer.
        "truncate": false,
        "shift": false,
        "options": {
            "num_ctx": endpoint.context_size.grown_to_hold(longest_prompt + longest_answer),
            "num_predict": longest_answer,
            "temperature": endpoint.temperature().unwrap_or(json!(0)),
        },
    });
    if let Some(seed) = endpoint.settings.seed {
        rest["options"]["seed"] = seed.into();
    }
    if let Some(effort) = effort {
        rest["think"] = if effort == "none" { false.into() } else { effort.into() };
    }
    // Small models repeat an element for ever unless the grammar stops them.
    Request { format: Schema { shape: &prompt.shape, is_bounded: true }, rest }
}

pub(super) fn completion(body: &Json) -> Option<Completion> {
    let counts = body["prompt_eval_count"].as_u64().zip(body["eval_count"].as_u64());
    Some(Completion {
        text: body["message"]["content"].as_str()?.to_owned(),
        stop: stop(body["done_reason"].as_str(), "stop"),
        tokens: counts.map(|(input, output)| Tokens { input, cache_writes: 0, output }),
    })
}
