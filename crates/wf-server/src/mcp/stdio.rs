//! The MCP server for one client that has it to itself, as on stdio.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use wf_lang::Json;
use wf_runtime::{Error, Worker};

use super::rpc::{self, Message, RpcError};
use super::{Client, ConsentWithin, Mcp};

pub struct McpConnection {
    mcp: Arc<Mcp>,
    client: Client,
}

impl McpConnection {
    /// Once `stopping` is set, no call waits for its user any longer.
    pub fn new(worker: Worker, within: ConsentWithin, stopping: watch::Receiver<bool>) -> Self {
        let client = Client { sender: "stdio".into(), connection: Some("stdio".into()), can_elicit: false };
        Self { mcp: Mcp::new(worker, within, stopping), client }
    }

    /// Takes one of the client's messages, or the reason why it could not be read. Gives the messages to send back.
    pub fn receive(&mut self, line: Result<&[u8], Error>) -> BoxStream<'static, Json> {
        let message = match line.map_err(RpcError::invalid_request).and_then(Message::parse) {
            Ok(message) => message,
            Err(error) => return stream::iter([error.answering(&Json::Null)]).boxed(),
        };
        if let Message::Request(request) = &message
            && request.method == "initialize"
        {
            self.client.can_elicit = rpc::can_elicit(&request.params["capabilities"]);
        }
        self.mcp.receive(self.client.clone(), message)
    }
}
