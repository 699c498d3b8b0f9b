//! MCP's messages and versions. Up to 2025-11-25 a client introduces itself once, and since then in each request.

use serde::{Deserialize, Serialize};
use serde_json::json;
use wf_lang::Json;
use wf_runtime::Input;

/// Newest first.
const WITH_INITIALIZE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(super) const WITHOUT_INITIALIZE: &str = "2026-07-28";
const MAX_ID_BYTES: usize = 200;

const INSTRUCTIONS: &str = "Each tool hands a task to a workflow that keeps to its owner's rules. Give only values that the \
    user has given; the workflow asks for the rest. Each result says in `next` how to go on. Where a step needs the \
    user's consent, the user is asked directly, and you cannot answer for them.";

pub(super) enum Message {
    Request(Request),
    /// To a request of the server's. The result is null if the client gave an error.
    Answer {
        id: Json,
        result: Json,
    },
    /// Of the client's request with this id.
    Cancellation {
        id: Json,
    },
    OtherNotification,
}

pub(super) struct Request {
    pub(super) id: Json,
    pub(super) method: String,
    pub(super) params: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    jsonrpc: String,
    id: Json,
    method: Option<String>,
    params: Json,
    result: Json,
    error: Json,
}

#[derive(Serialize)]
pub(super) struct RpcError {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Json::is_null")]
    data: Json,
}

impl RpcError {
    pub(super) const NO_METHOD: i32 = -32601;

    fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string().chars().take(400).collect(), data: Json::Null }
    }

    pub(super) fn invalid_request(message: impl ToString) -> Self {
        Self::new(-32600, message)
    }

    pub(super) fn no_method() -> Self {
        Self::new(Self::NO_METHOD, "this server has tools, and no such method")
    }

    pub(super) fn invalid_params(message: impl ToString) -> Self {
        Self::new(-32602, message)
    }

    pub(super) fn no_tool() -> Self {
        Self::invalid_params("there is no such tool")
    }

    pub(super) fn busy(message: impl ToString) -> Self {
        Self::new(-32000, message)
    }

    pub(super) fn header_mismatch(header: &str) -> Self {
        Self::new(-32020, format!("the header `{header}` is missing, or does not match the body"))
    }

    pub(super) fn unknown_version(requested: &str) -> Self {
        let data = json!({"requested": requested, "supported": versions()});
        Self { data, ..Self::new(-32022, "this version of the protocol is not supported") }
    }

    pub(super) fn answering(self, id: &Json) -> Json {
        json!({"jsonrpc": "2.0", "id": id, "error": self})
    }
}

impl Message {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, RpcError> {
        if !wf_lang::without_bom(bytes).trim_ascii_start().starts_with(b"{") {
            return Err(RpcError::new(-32700, "a message is one JSON object; batches are not supported"));
        }
        let Envelope { jsonrpc, id, method, params, result, error } =
            Input::parse(bytes).map_err(|error| RpcError::new(-32700, error))?;
        let is_id = (id.is_string() || id.is_number()) && id.to_string().len() <= MAX_ID_BYTES;
        match method {
            _ if jsonrpc != "2.0" => Err(RpcError::invalid_request("`jsonrpc` must be \"2.0\"")),
            Some(method) if is_id => Ok(Self::Request(Request { id, method, params })),
            Some(_) if !id.is_null() => {
                Err(RpcError::invalid_request(format!("an `id` is a text or a number of up to {MAX_ID_BYTES} bytes")))
            }
            Some(method) if method == "notifications/cancelled" => {
                Ok(Self::Cancellation { id: params["requestId"].clone() })
            }
            Some(_) => Ok(Self::OtherNotification),
            None if !error.is_null() => Ok(Self::Answer { id, result: Json::Null }),
            None if !result.is_null() => Ok(Self::Answer { id, result }),
            None => Err(RpcError::invalid_request("a message has a `method`, a `result` or an `error`")),
        }
    }
}

impl Request {
    /// The version that it names, if it introduces its client itself.
    pub(super) fn own_version(&self) -> Option<&str> {
        let named = self.params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
        named.filter(|it| !WITH_INITIALIZE.contains(it))
    }

    /// Its client's capabilities, if it introduces its client itself.
    pub(super) fn own_capabilities(&self) -> Result<Option<&Json>, RpcError> {
        let key = "io.modelcontextprotocol/clientCapabilities";
        match (self.own_version(), &self.params["_meta"][key]) {
            (None, _) => Ok(None),
            (Some(WITHOUT_INITIALIZE), capabilities @ Json::Object(_)) => Ok(Some(capabilities)),
            (Some(WITHOUT_INITIALIZE), _) => Err(RpcError::invalid_params(format!("`_meta` lacks `{key}`"))),
            (Some(other), _) => Err(RpcError::unknown_version(other)),
        }
    }

    pub(super) fn answer(&self, result: Result<Json, RpcError>) -> Json {
        let mut result = match result {
            Ok(result) => result,
            Err(error) => return error.answering(&self.id),
        };
        if self.own_version().is_some() {
            result["_meta"]["io.modelcontextprotocol/serverInfo"] = server_info();
            if result["resultType"].is_null() {
                result["resultType"] = json!("complete");
            }
            if ["tools/list", "server/discover"].contains(&self.method.as_str()) {
                // A deploy can change the tools at any time.
                (result["ttlMs"], result["cacheScope"]) = (json!(0), json!("private"));
            }
        }
        json!({"jsonrpc": "2.0", "id": self.id, "result": result})
    }
}

pub(super) fn versions() -> Vec<&'static str> {
    [WITHOUT_INITIALIZE].into_iter().chain(WITH_INITIALIZE).collect()
}

fn server_info() -> Json {
    json!({"name": "wf", "version": env!("CARGO_PKG_VERSION")})
}

pub(super) fn initialized(params: &Json) -> Json {
    let version = WITH_INITIALIZE.into_iter().find(|it| params["protocolVersion"] == *it);
    json!({
        "protocolVersion": version.unwrap_or(WITH_INITIALIZE[0]),
        "serverInfo": server_info(),
        "capabilities": {"tools": {}},
        "instructions": INSTRUCTIONS,
    })
}

pub(super) fn discovered() -> Json {
    json!({"supportedVersions": versions(), "capabilities": {"tools": {}}, "instructions": INSTRUCTIONS})
}

/// Whether a client can show its user a form. One that names no kind of elicitation means that one.
pub(super) fn can_elicit(capabilities: &Json) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|kinds| kinds.contains_key("form") || !kinds.contains_key("url"))
}
