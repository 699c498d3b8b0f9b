//! A workflow's readers, asked about one text at a time as a worker would ask them.

use jiff::Timestamp;
use wf_engine::{Attempt, Command, Event, Menu, Reading, Repair, Session, step};
use wf_lang::{Action, Caller, Enum, Extract, Flow, Name, Period, Purpose, Type, Workflow};
use wf_llm::{Cascade, Tally};

use crate::eval::{Answer, Choice, Usage};

/// Why a text cannot be given a label, or no more can.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Stopped(String);

pub struct Subject<'a> {
    readers: &'a Cascade,
    workflow: &'a Workflow,
    /// `None` if the label is where a first message is routed.
    target: Option<Target<'a>>,
    tally: Tally<'a>,
}

/// A slot of labels that an `Extract` state fills.
#[derive(Clone, Copy)]
struct Target<'a> {
    flow: &'a Flow,
    state: &'a Extract,
    slot: &'a Name,
    labels: &'a Enum,
}

fn routes(workflow: &Workflow) -> Vec<String> {
    let flows = workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User)).map(|flow| &flow.name);
    flows.chain(workflow.topics.keys()).map(ToString::to_string).collect()
}

fn targets(workflow: &Workflow) -> Vec<Target<'_>> {
    let mut targets = Vec::new();
    for (flow, state) in workflow.flows.values().flat_map(|flow| flow.states.iter().map(move |state| (flow, state))) {
        let Action::Extract(state) = &state.action else { continue };
        for (slot, declared) in state.slots.iter().filter_map(|slot| flow.slots.get_key_value(slot)) {
            if let Type::Enum(labels) = declared.ty.required() {
                targets.push(Target { flow, state, slot, labels });
            }
        }
    }
    targets
}

impl<'a> Subject<'a> {
    /// `slot` is `SLOT` or `FLOW.SLOT`. A workflow that has nothing to route to needs it only if it extracts several.
    pub fn new(readers: &'a Cascade, workflow: &'a Workflow, slot: Option<&str>) -> Result<Self, Stopped> {
        readers.check(workflow).map_err(Stopped)?;
        let (all, name) = (targets(workflow), |it: &Target<'_>| format!("{}.{}", it.flow.name, it.slot));
        let is_meant = |it: &&Target<'_>| slot.is_none_or(|slot| slot == &**it.slot || slot == name(it));
        let meant: Vec<_> = all.iter().filter(is_meant).collect();
        let target = match meant.first() {
            _ if slot.is_none() && !routes(workflow).is_empty() => None,
            Some(first) if meant.iter().all(|it| name(it) == name(first)) => Some(**first),
            _ if all.is_empty() => {
                return Err(Stopped("no `Extract` state of the workflow fills a slot with a label".into()));
            }
            _ => {
                return Err(Stopped(format!(
                    "--slot must be one of: {}",
                    all.iter().map(name).collect::<Vec<_>>().join(", ")
                )));
            }
        };
        Ok(Self { readers, workflow, target, tally: Tally::new(&workflow.models.budgets) })
    }

    /// The flows that users may start and the `faq` entries, or else the slot's values.
    pub fn labels(&self) -> Vec<String> {
        match self.target {
            Some(target) => target.labels.variants.iter().map(|it| it.name.to_string()).collect(),
            None => routes(self.workflow),
        }
    }

    pub fn has_llm(&self) -> bool {
        self.readers
            .has_llm(&self.workflow.models, if self.target.is_some() { Purpose::Extract } else { Purpose::Understand })
    }

    /// Whether `--slot` would give other labels.
    pub fn could_score_a_slot(&self) -> bool {
        self.target.is_none() && !targets(self.workflow).is_empty()
    }

    /// Loads the local model, unless an LLM reads first. Or the first text's latency would be that of loading it.
    pub async fn warm_up(&self) {
        if !self.has_llm() {
            self.readers.local().warm_up(self.workflow).await;
        }
    }

    /// No flow runs, so no tool is called.
    pub async fn answer(&mut self, text: &str) -> Result<Answer, Stopped> {
        let (workflow, text, now) = (self.workflow, text.to_owned(), Timestamp::now());
        let (mut session, today) = (Session::default(), workflow.time_zone.to_datetime(now).date());
        let menu = match self.target {
            Some(Target { flow, state, .. }) => Menu::of_text(workflow, flow, state, &text, today),
            None => {
                let message = Event::message(text.clone());
                for event in [Event::Open { nonce: "eval".into() }, Event::Clock(now.as_millisecond(), today), message]
                {
                    step(workflow, &mut session, &event).map_err(|rejection| Stopped(rejection.to_string()))?;
                }
                Menu::of(workflow, &session).ok_or_else(|| Stopped("the engine asked for no reading".into()))?
            }
        };
        let (reading, guess) = if self.has_llm() {
            let Ok(reading) = self.readers.read(&menu, &workflow.models, &mut self.tally).await;
            (reading, None)
        } else {
            self.readers.local().read_and_guess(&menu).await
        };
        let (used, attempts) = (self.tally.usage(), self.tally.end_turn());
        if let Some(cause) = attempts.iter().find_map(Attempt::misconfiguration) {
            return Err(Stopped(cause));
        } else if let Some(period @ (Period::Turn | Period::Day)) = reading.spent {
            return Err(Stopped(format!(
                "the workflow's budget for a {period} does not cover this run; raise it in `budgets`"
            )));
        }
        let is_priced = |it: &Attempt| it.usage.calls == 0 || self.readers.is_priced(&workflow.models, &it.model);
        let (calls, input_tokens, output_tokens) = (used.calls, used.input_tokens, used.output_tokens);
        Ok(Answer {
            choice: self.target.map_or_else(|| routed(&reading), |target| filled(&reading, target.slot)),
            best_guess: guess.filter(|_| self.target.is_none()).map(|it| it.to_string()),
            usage: Usage {
                calls,
                input_tokens,
                output_tokens,
                cost: attempts.iter().all(is_priced).then(|| used.cost.to_decimal()),
            },
            reader: reading.reader,
        })
    }
}

fn filled(reading: &Reading, wanted: &Name) -> Choice {
    let label = reading.commands.iter().find_map(|command| match command {
        Command::Fill { slot, value } if slot == wanted => value.as_str(),
        _ => None,
    });
    label.map_or(Choice::Nothing, |label| Choice::Label(label.into()))
}

fn routed(reading: &Reading) -> Choice {
    let (mut labels, mut offer) = (Vec::new(), None);
    for command in &reading.commands {
        match command {
            // The engine then hands the session over, and carries out nothing else.
            Command::Repair(Repair::Person) => return Choice::Nothing,
            Command::Start { flow: name, .. } | Command::Topic(name) => labels.push(name.to_string()),
            Command::Clarify { flows, .. } => offer = Some(flows.iter().map(ToString::to_string).collect()),
            _ => {}
        }
    }
    labels.sort();
    labels.dedup();
    match labels.len() {
        0 => offer.map_or(Choice::Nothing, Choice::Clarify),
        1 => Choice::Label(labels.remove(0)),
        _ => Choice::Several(labels),
    }
}
