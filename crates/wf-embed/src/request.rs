use serde_json::Value;

/// Something that a person has to decide before a session can go on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    pub id: String,
    pub need: Need,
    /// The write that it is about, with its arguments unmasked.
    pub tool: String,
    pub args: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// By someone in this role. See [`Worker::approve`](crate::Worker::approve).
    Approval(String),
    /// Whether the write with this key happened. See [`Worker::resolve`](crate::Worker::resolve).
    Finding(String),
}

/// What someone found out about a write whose outcome was unknown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Finding {
    /// With its result, which is null if the tool has none.
    Done(Value),
    NotDone,
}

impl Request {
    pub(crate) fn of(request: wf_engine::Request) -> Self {
        let need = match request.role {
            Some(role) if request.kind != wf_engine::Kind::Operator => Need::Approval(role.to_string()),
            _ => Need::Finding(request.key.unwrap_or_default()),
        };
        Self { id: request.id, need, tool: request.tool.to_string(), args: request.args }
    }
}
