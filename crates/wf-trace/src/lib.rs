//! Spans, made with the process's global OpenTelemetry tracer and propagator. Without those, all of this does nothing.
//!
//! Spans are kept apart from the log, which names sessions and quotes errors. A span holds only what is set on it:
//! names from a workflow's files, wf's own words, and counts.

mod context;
mod span;

pub use context::{Parent, fields_to_pass_on, sampled_trace_id};
pub use opentelemetry::trace::SpanKind;
pub use span::Span;
