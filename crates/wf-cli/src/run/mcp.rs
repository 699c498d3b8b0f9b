//! `wf run --mcp`: the MCP server on stdin and stdout.

use std::sync::Arc;

use futures_util::StreamExt;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, watch};
use wf_runtime::Worker;
use wf_server::{ConsentWithin, McpConnection};

use super::lines::{Output, each_line};
use super::signals::Signals;
use crate::{Stop, print};

/// Lines whose answers are not written yet. It is more than the calls that may wait for a later line.
const MAX_IN_FLIGHT: u32 = 256;

/// Until the end of input or a signal, and then until the calls under way have their results.
pub(super) async fn serve(
    output: &Output,
    worker: &Worker,
    within: ConsentWithin,
    signals: &mut Signals,
) -> Result<(), Stop> {
    let (stopping, room) = (watch::Sender::new(false), Arc::new(Semaphore::new(MAX_IN_FLIGHT as usize)));
    let mut connection = McpConnection::new(worker.clone(), within, stopping.subscribe());
    let (limit, runtime, writer, places) = (worker.max_input_bytes(), Handle::current(), output.clone(), room.clone());
    let read = move || {
        each_line(limit, |line, fits| {
            let Ok(place) = runtime.block_on(places.clone().acquire_owned()) else { return };
            let (mut messages, writer) = (connection.receive(fits.map(|()| line)), writer.clone());
            runtime.spawn(async move {
                while let Some(message) = messages.next().await {
                    writer.write(print::json(&message), None);
                }
                writer.flush().await;
                drop(place);
            });
        })
    };
    let result = output.reading(read, signals.next()).await;
    stopping.send_replace(true);
    tokio::select! {
        _ = room.acquire_many(MAX_IN_FLIGHT) => room.close(),
        () = signals.repeated() => return Err(super::stopped_early()),
    }
    result
}
