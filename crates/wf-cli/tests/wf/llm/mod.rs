//! LLMs, against stand-in servers that speak each provider's protocol.

mod answers;
mod budgets;
mod chat;
mod eval;
mod failures;
mod hostile;
mod jobs;
mod ollama;
mod providers;
mod recorded;
mod requests;
mod secrets;
mod tasks;
mod views;

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::mock::{Answer, Mock, Request};

const KEY: &str = "sk-test-4f9c1b7e2a6d8035";
pub(crate) const CHAT: &str = "v1/chat/completions";
/// No parser or example covers it, and the lexical reader takes it for a refund.
const MESSAGE: &str = "I would be grateful for a refund, the gadget is kaput";

/// A 200 in the protocol that the request was made in.
pub(crate) fn reply(request: &Request, text: &str, stop: Option<&str>) -> Answer {
    Answer::ok(match request.path.rsplit('/').next() {
        Some("messages") => json!({
            "type": "message", "stop_reason": stop.unwrap_or("end_turn"),
            "content": [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}],
            "usage": {"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60, "output_tokens": 20},
        }),
        Some("chat") => json!({
            "message": {"role": "assistant", "thinking": "{}", "content": text},
            "done": true, "done_reason": stop.unwrap_or("stop"), "prompt_eval_count": 100, "eval_count": 20,
        }),
        _ => json!({
            "choices": [{"finish_reason": stop.unwrap_or("stop"), "message": {"content": text, "refusal": null}}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }),
    })
}

pub(crate) fn schema(request: &Request) -> &Value {
    let places = ["/response_format/json_schema/schema", "/output_config/format/schema", "/format"];
    places.iter().find_map(|place| request.args.pointer(place)).unwrap()
}

/// The JSON that the prompt ends with.
pub(crate) fn data(request: &Request) -> Value {
    let user = request.args["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
    serde_json::from_str(user.lines().next().unwrap()).unwrap()
}

/// `given`, with each field that the schema requires and it lacks left empty.
fn completed(schema: &Value, given: &Value) -> Value {
    match given {
        Value::Array(all) => all.iter().map(|it| completed(&schema["items"], it)).collect(),
        Value::Object(_) if let Some(kinds) = schema["anyOf"].as_array().filter(|_| given["act"].is_string()) => {
            let is_it = |kind: &&Value| kind["properties"]["act"]["enum"].as_array().unwrap().contains(&given["act"]);
            kinds.iter().find(is_it).map_or(given.clone(), |kind| completed(kind, given))
        }
        Value::Object(fields) if schema["type"] == "object" => {
            let empty = |(name, it): (&String, &Value)| match it["type"].as_str() {
                Some("array") => (name.clone(), json!([])),
                Some("string") => (name.clone(), it["enum"].get(0).cloned().unwrap_or(json!(""))),
                _ => (name.clone(), Value::Null),
            };
            let given = fields.iter().map(|(name, it)| (name.clone(), completed(&schema["properties"][name], it)));
            schema["properties"].as_object().unwrap().iter().map(empty).chain(given).collect()
        }
        _ => given.clone(),
    }
}

pub(crate) fn answer(request: &Request, given: Value) -> Answer {
    reply(request, &completed(schema(request), &given).to_string(), None)
}

fn wants(request: &Request, one: Value) -> Answer {
    answer(request, json!({"acts": [one]}))
}

fn act(name: &str) -> Value {
    json!({"act": name})
}

/// Slots and their values, as an act has them. A value is its own quote, unless it is `[quote, value]`.
fn values(given: Value) -> Value {
    let one = |(slot, it): (&String, &Value)| match it.as_array() {
        Some(pair) => json!({"slot": slot.trim_end_matches('+'), "quote": pair[0], "value": pair[1]}),
        None => json!({"slot": slot.trim_end_matches('+'), "quote": it, "value": it}),
    };
    given.as_object().unwrap().iter().map(one).collect()
}

fn start(flow: &str, given: Value) -> Value {
    json!({"act": "start", "flow": flow, "values": values(given)})
}

fn give(given: Value) -> Value {
    json!({"act": "give", "values": values(given)})
}

fn refund_model() -> Mock {
    Mock::new(|request| wants(request, start("refund", json!({}))))
}

impl Deployment {
    /// `wf run FILE` with one LLM at `server`, then the lexical reader. A busy machine gets all the time that it needs.
    fn with_llm(&self, file: &str, spec: &str, server: &Mock) -> Command {
        let mut command = self.command();
        command.args([
            "run",
            file,
            "--model",
            &format!("{spec},lexical"),
            "--model-url",
            &format!("{}/v1", server.url),
        ]);
        command.env("WF_MODEL_WITHIN", "60s");
        command.envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map(|name| (name, KEY)));
        command
    }

    pub(crate) fn llm_lines(&self, file: &str, server: &Mock) -> Lines {
        Lines::spawn(self.with_llm(file, "openai:m", server).arg("--json").stderr(std::process::Stdio::null()))
    }
}

fn text(session: &str, text: &str) -> Value {
    json!({"session": session, "text": text})
}

/// For each attempt of a turn: its failure's kind or `ok`, in brackets if the model was not called.
fn attempts(turn: &Value) -> Vec<String> {
    let one = |it: &Value| match (it["failure"]["kind"].as_str().unwrap_or("ok"), it["usage"]["calls"] == 1) {
        (kind, true) => kind.to_owned(),
        (kind, false) => format!("({kind})"),
    };
    turn["models"].as_array().into_iter().flatten().map(one).collect()
}
