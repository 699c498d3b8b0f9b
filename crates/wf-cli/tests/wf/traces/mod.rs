//! OpenTelemetry, against a collector on loopback that decodes with the protocol's own types.

mod context;
mod export;
mod privacy;
mod spans;

use std::process::Command;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use opentelemetry_proto::tonic::trace::v1::{self as otlp, status::StatusCode};
use prost::Message;
use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::mock::{Answer, Mock};
use crate::service::Service;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const CALLER: &str = "00f067aa0ba902b7";
const TRACEPARENT: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
const HEADER: &str = "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

#[derive(Debug)]
struct Span {
    name: String,
    kind: &'static str,
    trace: String,
    id: String,
    /// Empty for a root.
    parent: String,
    /// The traces that it is linked to.
    links: Vec<String>,
    is_error: bool,
    attributes: Value,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn value(any: &AnyValue) -> Value {
    match any.value.as_ref().unwrap() {
        Any::StringValue(text) => json!(text),
        Any::BoolValue(flag) => json!(flag),
        Any::IntValue(number) => json!(number),
        Any::DoubleValue(number) => json!(number),
        Any::ArrayValue(list) => list.values.iter().map(value).collect(),
        other => panic!("{other:?}"),
    }
}

fn attributes(pairs: &[KeyValue]) -> Value {
    let all: Value = pairs.iter().map(|it| (it.key.clone(), value(it.value.as_ref().unwrap()))).collect();
    assert_eq!(all.as_object().unwrap().len(), pairs.len(), "a key comes twice: {pairs:?}");
    all
}

impl Span {
    fn of(span: otlp::Span) -> Self {
        let status = span.status.clone().unwrap_or_default();
        assert!(span.events.is_empty() && status.message.is_empty(), "{span:?}");
        assert!(span.start_time_unix_nano <= span.end_time_unix_nano, "{span:?}");
        Self {
            kind: span.kind().as_str_name().trim_start_matches("SPAN_KIND_"),
            trace: hex(&span.trace_id),
            id: hex(&span.span_id),
            parent: hex(&span.parent_span_id),
            links: span.links.iter().map(|it| hex(&it.trace_id)).collect(),
            is_error: status.code() == StatusCode::Error,
            attributes: attributes(&span.attributes),
            name: span.name,
        }
    }

    /// What its children in other processes are given.
    fn traceparent(&self) -> String {
        format!("00-{}-{}-01", self.trace, self.id)
    }
}

struct Collector(Mock);

impl Collector {
    fn new() -> Self {
        Self(Mock::answering(&[Answer::status(200)]))
    }

    /// `wf`, sending its spans here.
    fn command(&self, deployment: &Deployment) -> Command {
        let mut command = deployment.command();
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.0.url).env("WF_ADMIN_TOKEN", "admin-token");
        command
    }

    fn serve(&self, deployment: &Deployment, file: &str, args: &[&str]) -> Service {
        Service::spawn(self.command(deployment).args(["run", file]).args(args))
    }

    fn lines(&self, deployment: &Deployment, file: &str, args: &[&str]) -> Lines {
        Lines::spawn(self.command(deployment).args(["run", file, "--json"]).args(args))
    }

    fn batches(&self) -> Vec<otlp::ResourceSpans> {
        self.0
            .all()
            .iter()
            .flat_map(|it| ExportTraceServiceRequest::decode(&*it.body).unwrap().resource_spans)
            .collect()
    }

    /// In the order in which they ended.
    fn spans(&self) -> Vec<Span> {
        self.batches().into_iter().flat_map(|it| it.scope_spans).flat_map(|it| it.spans).map(Span::of).collect()
    }

    /// Those whose names begin so.
    fn named(&self, start: &str) -> Vec<Span> {
        self.spans().into_iter().filter(|it| it.name.starts_with(start)).collect()
    }

    #[track_caller]
    fn only(&self, start: &str) -> Span {
        let [span] = self.named(start).try_into().unwrap();
        span
    }
}

fn attribute(spans: &[Span], key: &str) -> Value {
    spans.iter().map(|it| it.attributes[key].clone()).collect()
}
