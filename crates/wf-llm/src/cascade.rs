//! The readers in their order: parsers, then the embedding program's own, then each LLM, then the local model.

use wf_engine::{Attempt, Menu, Question, Reading};
use wf_lang::{Action, Models, Product, Purpose, Workflow};
use wf_reader::{Reader, Verified, as_read};

use crate::llm::{Consulted, Remote};
use crate::own::{Asking, OwnReader};
use crate::prompt::{Composing, Extracting, Understanding, is_sensitive};
use crate::{Ledger, Llms};

pub struct Cascade {
    local: Reader,
    remote: Remote,
    own: Option<OwnReader>,
}

const OWN: &str = "own";

fn purposes(workflow: &Workflow) -> Vec<Purpose> {
    let has =
        |is_it: fn(&Action) -> bool| workflow.flows.values().flat_map(|it| &it.states).any(|it| is_it(&it.action));
    let extracts = has(|it| matches!(it, Action::Extract(_))).then_some(Purpose::Extract);
    let composes = has(|it| matches!(it, Action::Compose(_))).then_some(Purpose::Compose);
    [Purpose::Understand].into_iter().chain(extracts).chain(composes).collect()
}

impl Cascade {
    pub fn new(local: Reader, llms: Llms) -> Self {
        Self { local, remote: Remote::new(llms), own: None }
    }

    pub fn with_own(self, own: Option<OwnReader>) -> Self {
        Self { own, ..self }
    }

    pub fn local(&self) -> &Reader {
        &self.local
    }

    /// Finds what is wrong with a workflow's LLMs short of calling them: a missing key or price, a bad URL.
    pub fn check(&self, workflow: &Workflow) -> Result<(), String> {
        let (models, options) = (&workflow.models, &self.remote.options);
        let mut seen = std::collections::HashSet::new();
        let of_agents =
            workflow.agents.values().flat_map(|it| it.models.iter().flatten()).filter(|_| options.cascade.is_none());
        let of_purposes = purposes(workflow).into_iter().flat_map(|it| options.cascade(models, it));
        for llm in of_purposes.chain(of_agents).filter(|it| seen.insert(*it)) {
            if !self.remote.check(models, llm)? {
                tracing::info!("{llm} has no price, so only the budgets for calls and tokens bound what it costs");
            }
        }
        match seen.is_empty() && options.url.is_some() {
            true => Err("a model's URL is given, and no LLM: name one, as in --model openai:NAME".into()),
            false => Ok(()),
        }
    }

    /// Whether what calls to this model cost is known.
    pub fn is_priced(&self, models: &Models, model: &str) -> bool {
        model.parse().is_ok_and(|llm| self.remote.check(models, &llm) == Ok(true))
    }

    /// The first wrong key, model name or URL that a call has shown.
    pub fn misconfiguration(&self) -> Option<&str> {
        self.remote.misconfiguration.get().map(String::as_str)
    }

    /// If so, [`Cascade::read`] is the local reader's.
    pub fn is_local(&self, models: &Models, purpose: Purpose) -> bool {
        self.own.is_none() && !self.has_llm(models, purpose)
    }

    pub fn has_llm(&self, models: &Models, purpose: Purpose) -> bool {
        !self.remote.options.cascade(models, purpose).is_empty()
    }

    /// `models` may be those of a newer version than the menu's workflow. Only the ledger can fail.
    pub async fn read<L: Ledger>(&self, menu: &Menu<'_>, models: &Models, ledger: &mut L) -> Result<Reading, L::Error> {
        if menu.is_with_person || self.is_local(models, menu.purpose()) || self.local.is_way_out(menu) {
            return Ok(self.local.read(menu).await);
        }
        if let Some(reading) = self.local.read_plain(menu) {
            return Ok(reading);
        }
        if let Some(Verified { reading, dropped }) = self.ask_own(menu, models).await {
            if !dropped.is_empty() {
                ledger.record(Attempt { model: OWN.into(), dropped, ..Attempt::default() })?;
            }
            return Ok(Reading { reader: OWN.into(), ..reading });
        }
        if !self.has_llm(models, menu.purpose()) {
            return Ok(self.local.read(menu).await);
        }
        Ok(match self.consult(menu, models, ledger).await? {
            Consulted::Answer(reading) => reading,
            Consulted::Nothing { spent } => Reading { spent, ..self.local.read(menu).await },
        })
    }

    /// `None` if there is no such reader or no message, or if it abstains, panics or is late.
    async fn ask_own(&self, menu: &Menu<'_>, models: &Models) -> Option<Verified> {
        let own = self.own.clone().filter(|_| menu.is_about_a_message())?;
        let job = Asking::new(menu);
        let (question, within) = (job.question(), self.remote.options.within(models, Purpose::Understand));
        let asking = async move { tokio::time::timeout(within, own(question)).await };
        let answer = tokio::spawn(wf_trace::Span::current().around(asking)).await;
        let Ok(Ok(proposals)) = answer else {
            tracing::warn!("the program's own reader panicked or gave no answer in time");
            return None;
        };
        proposals.map(|it| self.local.verify(menu, job.proposal(&it)))
    }

    async fn consult<L: Ledger>(
        &self,
        menu: &Menu<'_>,
        models: &Models,
        ledger: &mut L,
    ) -> Result<Consulted, L::Error> {
        let whom = (models, menu.purpose());
        match menu.question {
            // The check for invented prices and dates reads only English words.
            Question::Composition { state, .. }
                if state.is_grounded && matches!(state.product, Product::Text(_)) && !menu.workflow.is_english() =>
            {
                Ok(Consulted::Nothing { spent: None })
            }
            Question::Composition { state, facts, context } => {
                let job = Composing::new(menu, state, facts, context);
                self.remote.consult(whom, job.prompt(), &|answer| job.accept(answer), ledger).await
            }
            _ if asks_for_a_secret(menu) || is_blank(menu) => Ok(Consulted::Nothing { spent: None }),
            Question::Extraction(state) => {
                let job = Extracting::new(menu, &self.local, state);
                self.remote.consult(whom, job.prompt(), &|answer| Ok(job.accept(answer)), ledger).await
            }
            _ => {
                let job = Understanding::new(menu, &self.local);
                self.remote.consult(whom, job.prompt(), &|answer| Ok(job.accept(answer)), ledger).await
            }
        }
    }
}

/// The answer may hold the secret in a form that no mask finds, as when it is mistyped.
fn asks_for_a_secret(menu: &Menu<'_>) -> bool {
    menu.slots.iter().any(|it| it.asked.is_some() && is_sensitive(menu.workflow, &it.name))
}

fn is_blank(menu: &Menu<'_>) -> bool {
    as_read(menu).trim().is_empty()
}
