//! How much a model is asked to reason. Left to themselves, current models take much time and many tokens for it.

use std::sync::Mutex;

use wf_lang::{LlmSettings, Provider};

use crate::lock;

/// The effort of one endpoint. Nothing tells beforehand whether a model takes one, so the default is tried.
pub(super) struct Effort {
    configured: Option<String>,
    default: Option<&'static str>,
    support: Mutex<Support>,
}

/// What is known of the default.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Unknown,
    Taken,
    Rejected,
}

impl Effort {
    pub(super) fn new(provider: Provider, settings: &LlmSettings) -> Self {
        let default = match provider {
            _ if settings.reasoning_effort.is_some() => None,
            // OpenAI's models reject a temperature while they reason.
            Provider::OpenAi if settings.temperature.is_some() => None,
            Provider::Ollama => Some("none"),
            _ => Some("low"),
        };
        Self { configured: settings.reasoning_effort.clone(), default, support: Mutex::new(Support::Unknown) }
    }

    pub(super) fn configured(&self) -> Option<&str> {
        self.configured.as_deref()
    }

    /// `None` if it has none, or the model has rejected it.
    pub(super) fn default(&self) -> Option<&'static str> {
        self.default.filter(|_| *lock(&self.support) != Support::Rejected)
    }

    /// A request with the default got a completion, so a later complaint is about something else.
    pub(super) fn note_taken(&self) {
        *lock(&self.support) = Support::Taken;
    }

    /// A request with the default was turned down. True if that may be why, and it is left out from now on.
    pub(super) fn drop_default(&self) -> bool {
        let mut support = lock(&self.support);
        if *support == Support::Taken {
            return false;
        }
        *support = Support::Rejected;
        true
    }

    /// The request was turned down without the default too, so that was not why.
    pub(super) fn restore_default(&self) {
        let mut support = lock(&self.support);
        if *support == Support::Rejected {
            *support = Support::Unknown;
        }
    }
}
