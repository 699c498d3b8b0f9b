//! Ways to ask too much of a worker. None of them heeds `Retry-After`.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{interval, sleep};
use wf_runtime::random_id;

use super::client::Client;
use super::stage::HUNG_ORDER;
use crate::Failure;
use crate::free_text::MESSAGES;

const PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Abuse {
    /// New sessions with free text, 3,000 a second
    TextFlood,
    /// 640 clients, each beginning sessions with typed inputs back to back
    TypedFlood,
    /// One session stores 250 messages of 65 KB, and then asks for its transcript 20 times a second and reads none
    UnreadTranscripts,
    /// 17 sessions queue inputs behind a tool that hangs
    HungTool,
    /// 40 sessions send 4 KB texts back to back
    LongTexts,
    /// 1,500 connections at a time send up to 400 KB of headers, and never the last
    UnfinishedHeaders,
    /// 1,500 connections at a time send nothing, to a worker that may open 1,024 files
    IdleConnections,
}

/// Sends one input after another, with a pause after a refusal.
async fn insist(client: Client, is_async: bool, next: impl Fn(usize) -> (String, Value)) -> Result<(), Failure> {
    for (session, input) in (0..).map(next) {
        if !matches!(client.send(&session, input, is_async).await, Ok((200 | 202, _))) {
            sleep(PAUSE).await;
        }
    }
    Ok(())
}

/// Opens a connection every so often and sends it `bytes`. Keeps the latest `most`, and reads nothing.
async fn hold(client: &Client, every: Duration, most: usize, bytes: &[u8]) -> Result<(), Failure> {
    let (mut open, mut ticks) = (VecDeque::new(), interval(every));
    loop {
        ticks.tick().await;
        let mut stream = TcpStream::connect(client.address).await?;
        // The worker may close it first.
        let _ = tokio::time::timeout(PAUSE, stream.write_all(bytes)).await;
        open.push_back(stream);
        open.drain(..open.len().saturating_sub(most));
    }
}

fn long_text() -> String {
    let remark = |day| format!("On day {day} the courier passed house {} and left no note at our door. ", day * 7);
    format!("{}I want my money back.", (1..60).map(remark).collect::<String>())
}

impl Abuse {
    pub(super) fn files(self) -> usize {
        if self == Self::IdleConnections { 1_024 } else { 16_384 }
    }

    pub(super) async fn commit(self, client: Client, mut stopped: watch::Receiver<bool>) -> Result<(), Failure> {
        tokio::select! { failed = self.go_on(client) => failed, _ = stopped.wait_for(|it| *it) => Ok(()) }
    }

    async fn go_on(self, client: Client) -> Result<(), Failure> {
        let new = || random_id(8).unwrap_or_default();
        match self {
            Self::TextFlood => {
                let mut ticks = interval(Duration::from_secs(1) / 3_000);
                for (text, _) in MESSAGES.iter().cycle() {
                    ticks.tick().await;
                    let client = client.clone();
                    tokio::spawn(async move { client.send(&new(), json!({"text": text}), false).await });
                }
            }
            Self::TypedFlood => {
                for _ in 0..640 {
                    tokio::spawn(insist(client.clone(), false, move |_| (new(), json!({"start": "refund"}))));
                }
            }
            Self::UnreadTranscripts => {
                client.send("hog", json!({"repair": "person"}), false).await?;
                for _ in 0..250 {
                    client.send("hog", json!({"text": "blah ".repeat(13_000)}), false).await?;
                }
                let request = b"GET /v1/sessions/hog/messages?limit=1000 HTTP/1.1\r\nHost: localhost\r\n\r\n";
                hold(&client, Duration::from_millis(50), 1_000, request).await?;
            }
            Self::HungTool => {
                for hog in 0..17 {
                    let fill = json!({"order_id": HUNG_ORDER, "email": "ana@example.com"});
                    let input = move |sent| {
                        if sent == 0 { json!({"start": "refund", "fill": fill}) } else { json!({"repair": "status"}) }
                    };
                    tokio::spawn(insist(client.clone(), true, move |sent| (format!("hog-{hog}"), input(sent))));
                }
            }
            Self::LongTexts => {
                for hog in 0..40 {
                    tokio::spawn(insist(client.clone(), false, move |_| {
                        (format!("hog-{hog}"), json!({"text": long_text()}))
                    }));
                }
            }
            Self::UnfinishedHeaders => {
                let head = |bytes| format!("GET /healthz HTTP/1.1\r\nX-Long: {}", "a".repeat(bytes));
                let ([under, over], every) = ([31_000, 400_000].map(head), Duration::from_millis(1));
                tokio::try_join!(
                    hold(&client, every, 1_400, under.as_bytes()),
                    hold(&client, 10 * every, 100, over.as_bytes())
                )?;
            }
            Self::IdleConnections => hold(&client, Duration::from_millis(2), 1_500, b"").await?,
        }
        std::future::pending().await
    }
}
