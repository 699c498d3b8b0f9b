//! The worker as a Model Context Protocol server: each flow that users may start is a tool.
//!
//! It keeps nothing between calls, so any worker can take the next one.

mod calls;
mod consent;
mod conversation;
pub(crate) mod http;
mod report;
mod rpc;
mod stdio;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{mpsc, watch};
use wf_lang::Json;
use wf_runtime::{Error, Worker};

use crate::causes::{Causes, concealed};
use calls::{Call, Calls};
use consent::{Question, Ticket, Unanswered};
use conversation::Conversation;
use rpc::{Message, Request, RpcError};
pub use stdio::McpConnection;

/// How long a person has to answer a question.
#[derive(Clone, Copy)]
pub struct ConsentWithin(pub Duration);

impl Default for ConsentWithin {
    fn default() -> Self {
        Self(Duration::from_secs(600))
    }
}

pub(crate) struct Mcp {
    worker: Worker,
    consent_within: Duration,
    stopping: watch::Receiver<bool>,
    calls: Calls,
    causes: Causes,
}

/// What a transport knows of a client.
#[derive(Clone)]
struct Client {
    /// What tells it from clients with other tokens.
    sender: String,
    /// What tells it from all others, if anything does.
    connection: Option<String>,
    /// As it said in `initialize`.
    can_elicit: bool,
}

/// How a call can put a question to the client's user.
enum Asking<'a> {
    Impossible,
    /// By a request of the server's own, while the call waits.
    ByRequest(&'a Call),
    /// By a result that the client answers with another call.
    ByResult,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall {
    name: String,
    arguments: Option<serde_json::Map<String, Json>>,
    /// The client's own code sets these two. Its model sets only the two above.
    request_state: Option<String>,
    #[serde(default)]
    input_responses: Json,
}

impl Mcp {
    pub(crate) fn new(worker: Worker, within: ConsentWithin, stopping: watch::Receiver<bool>) -> Arc<Self> {
        let (calls, causes) = Default::default();
        Arc::new(Self { worker, consent_within: within.0, stopping, calls, causes })
    }

    /// The messages to send back: for a request, any questions and then its answer. Dropping them ends the call.
    fn receive(self: &Arc<Self>, client: Client, message: Message) -> BoxStream<'static, Json> {
        match (message, &client.connection) {
            (Message::Request(request), _) => return self.begin(client, request),
            (Message::Answer { id, result }, Some(connection)) => self.calls.answer(connection, &id, result),
            (Message::Cancellation { id }, Some(connection)) => self.calls.cancel(connection, &id),
            _ => {}
        }
        stream::empty().boxed()
    }

    fn begin(self: &Arc<Self>, client: Client, request: Request) -> BoxStream<'static, Json> {
        let (outbox, mut messages) = mpsc::unbounded_channel();
        let entered = client.connection.as_ref().map(|it| self.calls.enter(it, &request.id, outbox.clone()));
        let (call, cancelled) = match entered.transpose() {
            Ok(entered) => entered.unzip(),
            Err(error) => return stream::iter([request.answer(Err(error))]).boxed(),
        };
        let mcp = self.clone();
        let working = async move {
            tokio::select! {
                biased;
                Some(_) = OptionFuture::from(cancelled) => {}
                result = mcp.result(&client, &request, call.as_ref()) => drop(outbox.send(request.answer(result))),
            }
        };
        // A streamed answer is made after its request's handler has returned.
        let working = wf_trace::Parent::current().around(working).into_stream().filter_map(async |()| None);
        stream::select(stream::poll_fn(move |context| messages.poll_recv(context)), working).boxed()
    }

    async fn result(&self, client: &Client, request: &Request, call: Option<&Call>) -> Result<Json, RpcError> {
        let own_capabilities = request.own_capabilities()?;
        match request.method.as_str() {
            "initialize" => Ok(rpc::initialized(&request.params)),
            "server/discover" => Ok(rpc::discovered()),
            "ping" => Ok(json!({})),
            "tools/list" => Ok(json!({"tools": tools::list(&self.worker.workflows())})),
            "tools/call" => {
                let asking = match (own_capabilities, call) {
                    (Some(capabilities), _) if rpc::can_elicit(capabilities) => Asking::ByResult,
                    (None, Some(call)) if client.can_elicit => Asking::ByRequest(call),
                    _ => Asking::Impossible,
                };
                let tool_call = ToolCall::deserialize(&request.params).map_err(RpcError::invalid_params)?;
                self.call_tool(client, tool_call, asking).await
            }
            _ => Err(RpcError::no_method()),
        }
    }

    async fn call_tool(&self, client: &Client, call: ToolCall, asking: Asking<'_>) -> Result<Json, RpcError> {
        let begun = match &call.request_state {
            Some(state) => self.take_answer(client, state, &call.input_responses[consent::KEY]).await,
            None => {
                let tool = tools::find(&self.worker.workflows(), &call.name).ok_or_else(RpcError::no_tool)?;
                self.take_arguments(tool, call.arguments.unwrap_or_default()).await.map(|it| (it, None))
            }
        };
        let (conversation, unanswered) = match begun {
            Ok(begun) => begun,
            Err(error) => return Ok(self.failure(&error, None)),
        };
        let result = match unanswered {
            Some(_) => conversation.report(unanswered).await,
            None => self.settle(client, &conversation, asking).await,
        };
        Ok(result.unwrap_or_else(|error| self.failure(&error, Some(conversation.handle()))))
    }

    async fn take_arguments(
        &self,
        tool: tools::Tool,
        arguments: serde_json::Map<String, Json>,
    ) -> Result<Conversation, Error> {
        let (handle, wish) = tool.read(arguments)?;
        Conversation::enter(&self.worker, handle, wish).await
    }

    /// The second call of a question that was put [by a result](Asking::ByResult). Its arguments have been taken.
    async fn take_answer(
        &self,
        client: &Client,
        state: &str,
        answer: &Json,
    ) -> Result<(Conversation, Option<Unanswered>), Error> {
        let ticket = Ticket::open(state, &client.sender, &self.worker).await?;
        let answer = if ticket.has_expired() { Err(Unanswered::TooLate) } else { consent::read(answer) };
        let conversation = Conversation::resume(&self.worker, ticket.place);
        if let Ok(agrees) = answer {
            conversation.answer(ticket.turn, agrees).await?;
        }
        Ok((conversation, answer.err()))
    }

    /// Puts each pending confirmation to the client's user, and gives the call's result.
    async fn settle(&self, client: &Client, conversation: &Conversation, asking: Asking<'_>) -> Result<Json, Error> {
        while let Some(question) = conversation.question().await? {
            let answer = match asking {
                Asking::Impossible => Err(Unanswered::CannotAsk),
                Asking::ByRequest(call) => self.ask(call, &question).await,
                Asking::ByResult => {
                    let ticket = Ticket::new(conversation.place(), question.turn, self.consent_within);
                    let state = ticket.seal(&client.sender, &self.worker).await?;
                    let request = json!({"method": "elicitation/create", "params": question.form()});
                    let requests = json!({consent::KEY: request});
                    return Ok(
                        json!({"resultType": "input_required", "inputRequests": requests, "requestState": state}),
                    );
                }
            };
            match answer {
                Ok(agrees) => conversation.answer(question.turn, agrees).await?,
                Err(unanswered) => return conversation.report(Some(unanswered)).await,
            }
        }
        conversation.report(None).await
    }

    async fn ask(&self, call: &Call, question: &Question) -> Result<bool, Unanswered> {
        let mut stopping = self.stopping.clone();
        tokio::select! {
            answer = call.elicit(question.form()) => consent::read(&answer),
            () = tokio::time::sleep(self.consent_within) => Err(Unanswered::TooLate),
            _ = stopping.wait_for(|it| *it) => Err(Unanswered::Stopping),
        }
    }

    /// As a result, since a model can mend its arguments only if it sees the error.
    fn failure(&self, error: &Error, handle: Option<&str>) -> Json {
        let told = concealed(error, None).inspect(|_| self.causes.log(http::OPERATION, error));
        report::failure(told.as_ref().unwrap_or(error), handle)
    }
}
