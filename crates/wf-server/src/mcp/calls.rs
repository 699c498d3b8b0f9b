//! The calls under way on each connection, which a later message can cancel, or bring the answer to a question.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use wf_lang::Json;
use wf_runtime::random_id;

use super::rpc::RpcError;

const MAX_CALLS: usize = 1024;
const MAX_CALLS_PER_CONNECTION: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Calls(Arc<Mutex<Vec<Entry>>>);

struct Entry {
    connection: String,
    id: Json,
    /// Dropping it cancels the call.
    alive: Option<oneshot::Sender<()>>,
    /// The id of its open question, and where the answer goes.
    question: Option<(String, oneshot::Sender<Json>)>,
}

/// It is under way until it is dropped.
pub(super) struct Call {
    calls: Calls,
    connection: String,
    id: Json,
    outbox: mpsc::UnboundedSender<Json>,
}

/// Resolves when the client cancels the call.
type Cancelled = oneshot::Receiver<()>;

impl Calls {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, connection: &str, id: &Json, change: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.entries().iter_mut().find(|it| it.is(connection, id)).map(change)
    }

    pub(super) fn enter(
        &self,
        connection: &str,
        id: &Json,
        outbox: mpsc::UnboundedSender<Json>,
    ) -> Result<(Call, Cancelled), RpcError> {
        let mut entries = self.entries();
        if entries.iter().any(|it| it.is(connection, id)) {
            return Err(RpcError::invalid_request("a request with this `id` is under way"));
        } else if entries.iter().filter(|it| it.connection == connection).count() >= MAX_CALLS_PER_CONNECTION {
            return Err(RpcError::busy(format!("this client has {MAX_CALLS_PER_CONNECTION} calls under way")));
        } else if entries.len() >= MAX_CALLS {
            return Err(RpcError::busy(format!("the worker has {MAX_CALLS} calls under way")));
        }
        let (alive, cancelled) = oneshot::channel();
        entries.push(Entry { connection: connection.to_owned(), id: id.clone(), alive: Some(alive), question: None });
        Ok((Call { calls: self.clone(), connection: connection.to_owned(), id: id.clone(), outbox }, cancelled))
    }

    pub(super) fn cancel(&self, connection: &str, id: &Json) {
        self.change(connection, id, |entry| entry.alive = None);
    }

    /// An answer to a question that is not open on this connection is dropped.
    pub(super) fn answer(&self, connection: &str, id: &Json, result: Json) {
        let mut entries = self.entries();
        let mut own = entries.iter_mut().filter(|it| it.connection == connection);
        if let Some((_, asker)) = own.find_map(|it| it.question.take_if(|(asked, _)| id == asked)) {
            let _ = asker.send(result);
        }
    }
}

impl Entry {
    fn is(&self, connection: &str, id: &Json) -> bool {
        self.id == *id && self.connection == connection
    }
}

impl Call {
    /// Has the client show a form, and gives its result: null if there is none.
    pub(super) async fn elicit(&self, form: Json) -> Json {
        let Ok(id) = random_id(16) else { return Json::Null };
        let (asker, answer) = oneshot::channel();
        self.calls.change(&self.connection, &self.id, |entry| entry.question = Some((id.clone(), asker)));
        let _ = self.outbox.send(json!({"jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": form}));
        let _open = OpenQuestion(self);
        answer.await.unwrap_or_default()
    }
}

/// When nobody waits for its answer any more, the client is told to stop showing it.
struct OpenQuestion<'a>(&'a Call);

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        let Call { calls, connection, id, outbox } = self.0;
        if let Some((asked, _)) = calls.change(connection, id, |entry| entry.question.take()).flatten() {
            let params = json!({"requestId": asked});
            let _ = outbox.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.calls.entries().retain(|it| !it.is(&self.connection, &self.id));
    }
}
