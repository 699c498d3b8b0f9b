use std::cell::RefCell;

use wf_lang::{Declared, Mismatch, Name, Phrase, Signal, Style, Tool, Type, Value, Workflow};

use crate::run::Listed;
use crate::session::{Awaiting, Current, Kept};
use crate::stored::{Source, Stored};
use crate::task::{Key, Task};
use crate::trace::Watch;
use crate::{Cause, Effect, Event, Explanation, Glimpse, Guess, Session, Visit};

const MAX_QUOTED_CHARS: usize = 100;

/// An event that cannot be taken. The session is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    UnknownFlow(String),
    #[error("{0}")]
    UnknownSlot(String),
    #[error("{0}")]
    InvalidValue(String),
    /// A value does not fit its type.
    #[error("{0}")]
    Mismatch(Cause),
    #[error("{0}")]
    Forbidden(String),
    /// It would change a `fixed` session value.
    #[error("{0}")]
    Fixed(String),
    #[error("{0}")]
    StaleRequest(String),
    #[error("{0}")]
    UnknownSignal(String),
    /// The session is in no state for this.
    #[error("{0}")]
    WrongState(String),
    /// The driver broke the protocol, for instance by giving an outcome when no call was made.
    #[error("the session is not waiting for this event")]
    OutOfTurn,
}

impl Rejection {
    pub(crate) fn mismatch(place: impl std::fmt::Display, mismatch: Mismatch) -> Self {
        Self::Mismatch(Cause::from(mismatch).at(place))
    }
}

impl From<Rejection> for Cause {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Mismatch(cause) => cause,
            other => other.to_string().into(),
        }
    }
}

/// Applies one event to a session. The result depends on nothing but the arguments.
///
/// A turn begins with a message, a typed input, a signal, an operator's act or a deadline. It goes on for as long
/// as the last effect is [`Effect::Understand`] or [`Effect::Call`], and ends with [`Effect::Reply`].
pub fn step(workflow: &Workflow, session: &mut Session, event: &Event) -> Result<Vec<Effect>, Rejection> {
    Engine::new(workflow, session).finish_step(event)
}

/// [`step`], which also gives the guesses that it tested, for a driver that limits them over all sessions.
pub fn step_guessing(
    workflow: &Workflow,
    session: &mut Session,
    event: &Event,
) -> Result<(Vec<Effect>, Vec<Guess>), Rejection> {
    let mut engine = Engine::new(workflow, session);
    Ok((engine.finish_step(event)?, engine.guesses))
}

/// [`step`], which also adds the way that it went through the graph to `trace`.
pub fn step_traced(
    workflow: &Workflow,
    session: &mut Session,
    event: &Event,
    trace: &mut Vec<Visit>,
) -> Result<Vec<Effect>, Rejection> {
    Engine { trace: Some(trace), ..Engine::new(workflow, session) }.finish_step(event)
}

/// [`step`], which also gives the way that it went and every guard that it tested.
pub fn step_explained(
    workflow: &Workflow,
    session: &mut Session,
    event: &Event,
) -> Result<(Vec<Effect>, Explanation), Rejection> {
    let (mut visits, notes) = (Vec::new(), RefCell::default());
    let trace = Some(&mut visits);
    let effects = Engine { trace, notes: Some(&notes), ..Engine::new(workflow, session) }.finish_step(event)?;
    Ok((effects, Explanation { visits, ..notes.into_inner() }))
}

/// [`step`], which also shows `watch` the session before and after each state that it runs.
pub fn step_watched(
    workflow: &Workflow,
    session: &mut Session,
    event: &Event,
    mut watch: impl FnMut(&Glimpse<'_>),
) -> Result<Vec<Effect>, Rejection> {
    Engine { watch: Some(&mut watch), ..Engine::new(workflow, session) }.finish_step(event)
}

pub(crate) struct Engine<'a> {
    pub(crate) workflow: &'a Workflow,
    pub(crate) session: &'a mut Session,
    pub(crate) effects: Vec<Effect>,
    pub(crate) guesses: Vec<Guess>,
    /// The latest list of options that this step has said.
    pub(crate) listed: Option<Listed>,
    pub(crate) trace: Option<&'a mut Vec<Visit>>,
    pub(crate) notes: Option<&'a RefCell<Explanation>>,
    pub(crate) watch: Option<Watch<'a>>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(workflow: &'a Workflow, session: &'a mut Session) -> Self {
        let (effects, guesses) = Default::default();
        Self { workflow, session, effects, guesses, listed: None, trace: None, notes: None, watch: None }
    }

    fn finish_step(&mut self, event: &Event) -> Result<Vec<Effect>, Rejection> {
        let before = self.session.language;
        self.session.language = event.language().or(before);
        self.workflow = self.workflow.edition(self.session.language);
        self.take(event).inspect_err(|_| self.session.language = before)?;
        self.note_secrets();
        self.note_reply();
        Ok(std::mem::take(&mut self.effects))
    }

    fn take(&mut self, event: &Event) -> Result<(), Rejection> {
        match (event, self.session.current.awaiting.clone()) {
            (Event::Open { nonce }, _) if !self.session.is_open() && !nonce.is_empty() => {
                self.session.ids.nonce.clone_from(nonce)
            }
            _ if !self.session.is_open() => return Err(Rejection::OutOfTurn),
            (Event::Adopt, _) if self.session.is_between_tasks() => self.adopt(),
            (Event::Copied { nonce }, _) => self.session.ids.copy_nonce.clone_from(nonce),
            (Event::Slowed { subject }, _) => self.session.counts.guessing.slowed = Some(subject.clone()),
            // A clock that was set back must not bring an expired approval to life, lengthen a key's, or undo a guard.
            (Event::Clock(now, today), _) => {
                (self.session.now, self.session.today) = (self.session.now.max(*now), self.session.today.max(*today))
            }
            (Event::Reserve { .. } | Event::Attempt(_), None | Some(Awaiting::Outcome(_))) => {
                return Err(Rejection::OutOfTurn);
            }
            (Event::Throttled { .. }, Some(Awaiting::Outcome(_))) => {}
            (Event::Reserve { usage, .. }, _) => self.reserve(*usage),
            (Event::Attempt(attempt), _) => self.count(attempt),
            (Event::Message { text, after, facts, .. }, None) => {
                self.begin_with_facts(facts, None)?;
                self.note_message(text);
                self.suspend(Awaiting::Reading { text: text.clone(), after: *after }, Effect::Understand);
            }
            (Event::Signal { name, payload }, None) => self.signal(name, payload)?,
            (Event::Operation { operation, .. }, None) => self.operation(operation)?,
            (Event::Refusal(_), None) => {
                self.begin_turn();
                // Its sender may not have seen the question, and a yes may answer this turn.
                if self.session.confirming().is_some() { self.run() } else { self.reply_quietly() }
            }
            (Event::Late { tool, key, outcome }, None) => {
                self.begin_turn();
                let outcome = serde_json::json!(outcome);
                self.effects.push(Effect::Fault(format!("a late outcome of `{tool}`: key {key}, {outcome}").into()));
                self.reply_quietly();
            }
            (event, awaiting) => {
                match (event, awaiting) {
                    (Event::Typed(typed), None) => self.typed(typed)?,
                    (Event::Approval { request, approve, .. }, None) => self.approval(request, *approve)?,
                    (Event::Resolution { request, happened, result, .. }, None) => {
                        self.resolution(request, *happened, result)?
                    }
                    (Event::Deadline, None) => self.deadline()?,
                    (Event::Fork { from, nonce }, None) if !nonce.is_empty() => self.fork(from, nonce),
                    (Event::Reading(reading), Some(Awaiting::Reading { text, after })) => {
                        self.reading(reading, &text, after)
                    }
                    (Event::Reading(reading), Some(Awaiting::Description(slot, heard))) => {
                        self.description(reading, &slot, &heard)
                    }
                    (Event::Reading(reading), Some(Awaiting::Extraction { text, request })) => {
                        self.extraction(reading, &text, request)
                    }
                    (Event::Reading(reading), Some(Awaiting::Composition { request, .. })) => {
                        self.composition(reading, request)
                    }
                    (Event::Outcome(outcome), Some(Awaiting::Outcome(flight))) => self.outcome(outcome, flight),
                    _ => return Err(Rejection::OutOfTurn),
                }
                self.run();
            }
        }
        Ok(())
    }

    /// Keeps what still fits the new version.
    pub(crate) fn adopt(&mut self) {
        let workflow = self.workflow;
        let can_be_read_again = |source: &Source| {
            let fits = |tool: &Tool, args: &Value| {
                let has =
                    |(name, param): (&Name, &Declared)| args.field(name).is_some_and(|it| param.ty.admit(it).is_ok());
                matches!(args, Value::Record(given) if given.len() == tool.params.len()) && tool.params.iter().all(has)
            };
            workflow
                .tools
                .get(&source.tool)
                .is_some_and(|tool| tool.write.is_none() && source.calls.iter().all(|args| fits(tool, args)))
        };
        let is_unfit = |name: &Name, stored: &mut Stored| {
            !stored.refit(workflow.session.get(name).map(|it| &it.declared))
                || !stored.source.as_ref().is_none_or(can_be_read_again)
        };
        for (name, stored) in self.session.values.extract_if(.., is_unfit) {
            if stored.is_fixed && stored.value != Value::None {
                self.effects.push(Effect::Fault(
                    format!("the fixed value `{name}` no longer fits, and has to be set again").into(),
                ));
                self.session.former.insert(name, stored.value);
            }
        }
        for (name, stored) in &mut self.session.values {
            stored.is_fixed = workflow.session.get(name).is_some_and(|it| it.fixed);
        }
        self.session.signals.retain_mut(|Kept { name, payload, .. }| match workflow.signals.get(name) {
            Some(Signal { payload: None, .. }) => true,
            declared => payload.refit(declared.and_then(|it| it.payload.as_ref())),
        });
        self.session.proposal = None;
        self.session.past.finished.iter_mut().for_each(|finished| finished.deeds.undo = None);
    }

    pub(crate) fn begin_turn(&mut self) {
        self.session.turn = self.session.turn.saturating_add(1);
        self.session.current = Current::default();
    }

    /// Hands control to the driver until it answers.
    pub(crate) fn suspend(&mut self, awaiting: Awaiting, effect: Effect) {
        self.session.current.awaiting = Some(awaiting);
        self.effects.push(effect);
    }

    /// How values are printed to the user.
    pub(crate) fn style(&self) -> Style {
        self.workflow.style(self.session.language)
    }

    pub(crate) fn say(&mut self, text: String) {
        if !text.is_empty() {
            self.effects.push(Effect::Say(text));
        }
    }

    pub(crate) fn tell(&mut self, phrase: Phrase, args: &[Value]) {
        match self.workflow.wording.phrase(phrase, args) {
            Ok(text) if self.effects.contains(&Effect::Say(text.clone())) => {}
            Ok(text) => self.say(text),
            Err(error) => self.effects.push(Effect::Fault(format!("phrase `{}`: {error}", phrase.key()).into())),
        }
    }

    /// A task's `about`, with the id that the user gave for it, to tell it from another of the same flow.
    pub(crate) fn describe(&self, task: &Task) -> Value {
        let view = task.query().and_then(|it| self.workflow.views.get(&it.view));
        let about = match view {
            Some(view) => {
                self.workflow.wording.phrase(Phrase::LookUp, &[Value::text(&*view.called)]).unwrap_or_default()
            }
            None => self.about(&task.flow).display(self.workflow.currency),
        };
        let mut ids = self
            .workflow
            .flows
            .get(&task.flow)
            .into_iter()
            .flat_map(|flow| &flow.slots)
            .filter(|(name, slot)| !name.contains('.') && matches!(slot.ty.required(), Type::Pattern(_)));
        let id = ids.find_map(|(name, _)| task.answers.latest.get(&Key::written(name))?.as_str());
        // Two requests of one kind are told apart by the user's own words for them.
        Value::text(match (id, task.origin.words.as_deref().filter(|it| it.chars().count() <= MAX_QUOTED_CHARS)) {
            (Some(id), _) => format!("{about} ({id})"),
            (None, Some(words)) => format!("{about} (\"{words}\")"),
            (None, None) => about,
        })
    }

    /// A flow's `about`, for a phrase.
    pub(crate) fn about(&self, flow: &str) -> Value {
        Value::text(self.workflow.flows.get(flow).map_or(flow, |flow| &flow.about))
    }
}

pub(crate) fn texts<'a>(texts: impl IntoIterator<Item = &'a String>) -> Value {
    Value::List(texts.into_iter().map(|it| Value::text(it.as_str())).collect())
}
