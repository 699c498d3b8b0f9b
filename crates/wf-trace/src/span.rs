//! One span, and what may be said in it.

use std::sync::LazyLock;

use opentelemetry::context::FutureExt;
use opentelemetry::trace::{Link, SpanBuilder, SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, InstrumentationScope, KeyValue, Value, global};
use serde::Serialize;

use crate::context::{Parent, Stranger};

static SCOPE: LazyLock<InstrumentationScope> =
    LazyLock::new(|| InstrumentationScope::builder("wf").with_version(env!("CARGO_PKG_VERSION")).build());

/// Set each attribute once: a second value does not replace the first. The default span records nothing.
#[derive(Default)]
pub struct Span(Context);

/// The name of a variant that has no fields, as JSON has it.
fn word(variant: impl Serialize) -> Option<String> {
    serde_json::to_value(variant).ok()?.as_str().map(str::to_owned)
}

impl Span {
    fn start(builder: SpanBuilder, parent: &Context) -> Self {
        let span = builder.start_with_context(&global::tracer_with_scope(SCOPE.clone()), parent);
        Self(Context::new().with_span(span))
    }

    /// wf's outermost span. It has this `kind` unless its parent is in the same process.
    pub fn under(Parent(parent): &Parent, name: &'static str, kind: SpanKind) -> Self {
        let is_nested = parent.has_active_span() && !parent.span().span_context().is_remote();
        let mut builder = SpanBuilder::from_name(name).with_kind(if is_nested { SpanKind::Internal } else { kind });
        if let Some(Stranger(span)) = parent.get() {
            builder = builder.with_links(vec![Link::with_context(span.clone())]);
        }
        Self::start(builder, parent)
    }

    /// A part of the current span. Outside of one, it records nothing.
    pub fn child(name: &'static str, kind: SpanKind) -> Self {
        let parent = Context::current();
        if parent.span().span_context().is_valid() {
            Self::start(SpanBuilder::from_name(name).with_kind(kind), &parent)
        } else {
            Self::default()
        }
    }

    pub fn current() -> Self {
        Self(Context::current())
    }

    /// It is [current](Self::current) while `work` runs.
    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        work.with_context(self.0.clone())
    }

    pub fn is_recording(&self) -> bool {
        self.0.span().is_recording()
    }

    pub fn rename(&self, name: impl std::fmt::Display) {
        if self.is_recording() {
            self.0.span().update_name(name.to_string());
        }
    }

    /// A number, a flag or one of wf's own words.
    pub fn set(&self, key: &'static str, value: impl Into<Value>) {
        self.0.span().set_attribute(KeyValue::new(key, value));
    }

    pub fn set_count(&self, key: &'static str, count: impl TryInto<i64>) {
        self.set(key, count.try_into().unwrap_or(i64::MAX));
    }

    /// A name that a workflow's author or the worker's operator chose, and never one that came with an input.
    pub fn set_name(&self, key: &'static str, name: &str) {
        if self.is_recording() {
            self.set(key, name.to_owned());
        }
    }

    /// As [`set_name`](Self::set_name), for a list. An empty one is left out.
    pub fn set_names(&self, key: &'static str, names: impl Iterator<Item = String>) {
        let names: Vec<_> = names.map(Into::into).collect();
        if !names.is_empty() {
            self.set(key, Value::Array(opentelemetry::Array::String(names)));
        }
    }

    /// A variant that has no fields.
    pub fn set_variant(&self, key: &'static str, variant: impl Serialize) {
        if self.is_recording()
            && let Some(word) = word(variant)
        {
            self.set(key, word);
        }
    }

    /// Takes the kind of an error alone, since its message can quote a user or a tool.
    pub fn fail(&self, kind: impl Serialize) {
        self.set_variant("error.type", kind);
        self.0.span().set_status(Status::error(""));
    }

    pub fn end(self) {
        self.0.span().end();
    }
}
