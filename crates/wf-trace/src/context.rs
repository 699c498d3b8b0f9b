//! The trace that an input comes with, and that a tool is told of.

use std::collections::HashMap;

use opentelemetry::context::FutureExt;
use opentelemetry::trace::{SpanContext, TraceContextExt};
use opentelemetry::{Context, global};

/// As much as W3C Trace Context asks to be passed on.
const MAX_FIELD_BYTES: usize = 512;

/// The span that a turn was asked for in, if there is one. It does not keep that span open.
#[derive(Clone, Default)]
pub struct Parent(pub(crate) Context);

/// The span of a sender who has no say in what is traced.
#[derive(Clone)]
pub(crate) struct Stranger(pub(crate) SpanContext);

/// Anything else could make a tool's request, or its program's environment, invalid.
fn is_fit(value: &str) -> bool {
    (1..=MAX_FIELD_BYTES).contains(&value.len()) && value.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'))
}

impl Parent {
    /// What is not valid is left out, as the standard asks.
    pub fn parse(traceparent: &str, tracestate: &str) -> Self {
        let given = [("traceparent", traceparent), ("tracestate", tracestate)];
        let fit = given.into_iter().filter(|(_, value)| is_fit(value));
        let fields: HashMap<String, String> = fit.map(|(name, value)| (name.into(), value.into())).collect();
        Self(global::get_text_map_propagator(|it| it.extract_with_context(&Context::new(), &fields)))
    }

    /// The turn begins a trace of its own, with a link to this span. So its sender can neither force nor prevent
    /// sampling, add to somebody else's trace, or have anything passed to a tool.
    pub fn of_stranger(traceparent: &str) -> Self {
        let span = Self::parse(traceparent, "").0.span().span_context().clone();
        if span.is_valid() { Self(Context::new().with_value(Stranger(span))) } else { Self::default() }
    }

    /// The one that the caller runs in.
    pub fn current() -> Self {
        Context::map_current(|current| {
            let span = current.span();
            if span.span_context().is_valid() {
                return Self(Context::new().with_remote_span_context(span.span_context().clone()));
            }
            current.get::<Stranger>().map_or_else(Self::default, |it| Self(Context::new().with_value(it.clone())))
        })
    }

    /// It is [current](Self::current) while `work` runs.
    pub fn around<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        work.with_context(self.0)
    }

    /// As [`around`](Self::around), for work that does not wait.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let _current = self.0.attach();
        work()
    }
}

/// `traceparent` and `tracestate` for the current span, by their names as headers.
pub fn fields_to_pass_on() -> impl Iterator<Item = (String, String)> {
    let mut fields = HashMap::<String, String>::new();
    global::get_text_map_propagator(|propagator| propagator.inject(&mut fields));
    fields.into_iter().filter(|(_, value)| is_fit(value))
}

/// Of the current span, if that is exported.
pub fn sampled_trace_id() -> Option<String> {
    Context::map_current(|current| {
        let span = current.span();
        span.span_context().is_sampled().then(|| span.span_context().trace_id().to_string())
    })
}
