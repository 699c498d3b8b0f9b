//! Settings of models that load, and will not do what they seem to.

use wf_lang::{Llm, Provider, suggest};

use super::{FindingKind, Findings};

/// No request is shorter, in the tokens that are reserved for it.
const SHORTEST_REQUEST: u64 = 1_000;

impl Findings<'_> {
    pub(super) fn models(&mut self) {
        let models = &self.analysis.workflow.models;
        let (budgets, mut named) = (&models.budgets, Vec::<&Llm>::new());
        let of_agents = self.analysis.workflow.agents.values().flat_map(|it| it.models.iter().flatten());
        for llm in models.understand.iter().chain(&models.extract).chain(&models.compose).chain(of_agents) {
            named.extend(Some(llm).filter(|it| !named.contains(it)));
        }
        let mut warn = |llm: &Llm, message: &str, help: String| {
            self.add(
                FindingKind::ModelSettings,
                vec![llm.to_string()],
                models.span,
                format!("`{llm}` {message}"),
                Some(help),
            );
        };
        let unset = || named.iter().filter(|it| !models.settings.contains_key(**it)).map(ToString::to_string);
        for llm in models.settings.keys().filter(|it| !named.contains(it)) {
            if let Some(help) = suggest(&llm.to_string(), unset()).filter(|it| it.starts_with("did you mean")) {
                warn(llm, "has settings, and no purpose names it", help);
            }
        }
        for llm in &named {
            let settings = models.settings.get(*llm).cloned().unwrap_or_default();
            if budgets.declares_money && settings.price.is_none() && llm.provider != Provider::Ollama {
                warn(
                    llm,
                    "has no price, and money is limited",
                    "give it a `price`, or every run needs --model-price".into(),
                );
            }
            let least = SHORTEST_REQUEST + u64::from(settings.longest_answer());
            if [budgets.turn, budgets.session, budgets.day].iter().any(|it| it.tokens < least) {
                let help = format!("a call reserves over {least} tokens; raise the budget, or lower `max_tokens`");
                warn(llm, "can never be called within the budget for tokens", help);
            }
        }
    }
}
