//! Sending spans to an OpenTelemetry collector, as the `OTEL_*` variables say.

mod collector;
mod given;
mod settings;
mod variables;

use std::time::Duration;

use opentelemetry::global;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SdkTracerProvider};
use tokio::runtime::Handle;

use crate::Stop;
use crate::args::Command;
use collector::Collector;
pub(crate) use given::{headers_from_environment, input_with_parent};
use settings::Settings;
use variables::Variables;

/// How long the last spans may hold up the exit.
const FLUSH_WITHIN: Duration = Duration::from_secs(3);

/// The library's log lines that tell of lost spans. The others repeat, every few seconds, what [`Collector`] says.
const LOSSES: [&str; 3] =
    ["BatchSpanProcessor.SpanDroppingStarted", "BatchSpanProcessor.SpansDropped", "HttpTraceClient.PartialSuccess"];

pub(crate) fn is_worth_logging(line: &tracing::Metadata<'_>) -> bool {
    !line.target().starts_with("opentelemetry") || LOSSES.contains(&line.name())
}

/// Spans wait in a bounded queue for a thread of their own, so no turn waits for the collector.
pub(crate) struct Export(Option<SdkTracerProvider>);

/// No other command makes a span.
fn may_take_turns(command: &Command) -> bool {
    matches!(
        command,
        Command::Run(_)
            | Command::Fork(_)
            | Command::Approve(_)
            | Command::Resolve(_)
            | Command::Signal(_)
            | Command::Reply(_)
            | Command::HandBack(_)
            | Command::Restart(_)
            | Command::Cancel(_)
    )
}

impl Export {
    /// `runtime` has to run until the [flush](Self::flush) is over.
    pub(crate) fn start(command: &Command, runtime: &Handle) -> Result<Self, Stop> {
        if !may_take_turns(command) {
            return Ok(Self(None));
        }
        let variables = Variables::of(std::env::vars_os());
        // A platform may set them for all of its programs, and no worker should stay down for that.
        let settings = Settings::read(&variables).inspect_err(|cause| tracing::error!("tracing is off: {cause}"));
        let Ok(Some(settings)) = settings else { return Ok(Self(None)) };
        let Settings { destination, batches, sampler, resource, propagates } = settings;
        let exporter = SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(destination.url.as_str())
            .with_timeout(destination.timeout)
            .with_http_client(Collector::new(destination, runtime.clone()))
            .build()?;
        let provider = SdkTracerProvider::builder()
            .with_span_processor(BatchSpanProcessor::new(exporter, batches))
            .with_sampler(sampler)
            .with_resource(resource)
            .build();
        global::set_tracer_provider(provider.clone());
        if propagates {
            global::set_text_map_propagator(TraceContextPropagator::new());
        }
        Ok(Self(Some(provider)))
    }

    pub(crate) fn flush(self) {
        if self.0.is_some_and(|provider| provider.shutdown_with_timeout(FLUSH_WITHIN).is_err()) {
            tracing::warn!("the last spans did not reach the collector");
        }
    }
}
