//! A program's own OpenTelemetry set-up gets wf's spans. That is global, so this test has a process to itself.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::sync::mpsc::{Sender, channel};

use opentelemetry::context::FutureExt;
use opentelemetry::trace::{SpanKind, TraceContextExt, Tracer};
use opentelemetry::{Context, global};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use wf_embed::{Input, Outcome, Worker, Workflow, json};

#[derive(Debug)]
struct Keeper(Sender<SpanData>);

impl SpanExporter for Keeper {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        batch.into_iter().for_each(|span| self.0.send(span).unwrap());
        Ok(())
    }
}

#[tokio::test]
async fn a_turn_lies_between_the_spans_of_its_sender_and_of_its_closures() {
    let (data, (sender, ended)) = (tempfile::tempdir().unwrap(), channel());
    global::set_tracer_provider(SdkTracerProvider::builder().with_simple_exporter(Keeper(sender)).build());
    let workflow = Workflow::parse(include_str!("../examples/tip.ron")).unwrap();
    let builder = Worker::builder(data.path()).workflow(workflow).lexical();
    let builder = builder.tool("pay", async |_| global::tracer("shop").in_span("bank", |_| Outcome::Done(json!("T1"))));
    let builder = builder.reader(async |_| global::tracer("shop").in_span("classifier", |_| None));
    let worker = builder.start().await.unwrap();
    let request = Context::new().with_span(global::tracer("shop").start("request"));
    let conversation = async {
        worker.send("other", Input::text("what lovely weather")).await.unwrap();
        for input in [json!({"start": "tip", "fill": {"amount": 5}}), json!({"confirm": true})] {
            worker.send("s", Input::from_json(&input).unwrap()).await.unwrap();
        }
    };
    conversation.with_context(request).await;
    worker.stop().await;

    let spans: Vec<SpanData> = ended.try_iter().collect();
    let parent = |span: &SpanData| spans.iter().find(|it| it.span_context.span_id() == span.parent_span_id);
    let line = |name: &str| -> Vec<&str> {
        let leaf = spans.iter().find(|it| it.name == name);
        std::iter::successors(leaf, |span| parent(span)).map(|it| &*it.name).collect()
    };
    assert_eq!(line("bank"), ["bank", "execute_tool pay", "turn tip", "request"]);
    assert_eq!(line("classifier"), ["classifier", "read", "turn tip", "request"]);
    assert!(spans.iter().all(|it| it.span_kind == SpanKind::Internal));
}
