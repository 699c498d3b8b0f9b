//! Which texts the embedded model is given, as its trace tells.

use std::sync::{Arc, Mutex, PoisonError};

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::Failure;

/// The tokens of each, until it is stopped.
#[derive(Clone)]
pub(crate) struct Passes(Arc<Mutex<Option<Vec<u64>>>>);

impl Passes {
    pub(crate) fn watch() -> Result<Self, Failure> {
        let passes = Self(Arc::new(Mutex::new(Some(Vec::new()))));
        let layer = passes.clone().with_filter(Targets::new().with_target("wf_reader::minilm", Level::TRACE));
        Ok(tracing_subscriber::registry().with(layer).try_init().map(|()| passes)?)
    }

    pub(crate) fn stop(self) -> Vec<u64> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default()
    }
}

impl<S: Subscriber> Layer<S> for Passes {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut self.clone());
    }
}

impl Visit for Passes {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if let Some(tokens) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            tokens.extend((field.name() == "tokens").then_some(value));
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}
