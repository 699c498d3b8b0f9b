//! What a deployment says about LLMs, over what its workflows say.

use std::time::Duration;

use wf_lang::{Llm, LlmSettings, Models, Price, Purpose};

/// By default, each workflow's own `models` apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Llms {
    /// For every purpose. An empty list leaves everything to the local reader.
    pub cascade: Option<Vec<Llm>>,
    /// This and `price` are for the first model of `cascade`, or without one for every model.
    pub url: Option<String>,
    pub price: Option<Price>,
    /// In place of `within`. `Compose` gets at least as long.
    pub within: Option<Duration>,
}

impl Llms {
    pub(crate) fn cascade<'a>(&'a self, models: &'a Models, purpose: Purpose) -> &'a [Llm] {
        self.cascade.as_deref().unwrap_or(models.cascade(purpose))
    }

    pub(crate) fn within(&self, models: &Models, purpose: Purpose) -> Duration {
        match purpose {
            Purpose::Compose => models.compose_within.max(self.within.unwrap_or_default()),
            _ => self.within.unwrap_or(models.within),
        }
    }

    /// With the URL that the deployment has moved the model to.
    pub(super) fn settings(&self, models: &Models, llm: &Llm) -> (LlmSettings, Option<&str>) {
        let is_meant = self.cascade.as_ref().is_none_or(|all| all.first() == Some(llm));
        let mut settings = models.settings.get(llm).cloned().unwrap_or_default();
        settings.price = self.price.filter(|_| is_meant).or(settings.price);
        (settings, self.url.as_deref().filter(|_| is_meant))
    }
}
