//! The closed menu that a reader chooses from. It names flows, slots and labels, never a state or a tool.

use jiff::civil::Date;
use wf_lang::{
    Action, Caller, Compose, Extract, Flow, Json, Label, Locale, Name, Purpose, Slot, Style, Value, Workflow,
};

use crate::session::Awaiting;
use crate::task::{Offered, Task, Wait};
use crate::{Query, Session, Transcript};

#[derive(Debug)]
pub struct Menu<'a> {
    /// In the session's language.
    pub workflow: &'a Workflow,
    /// How the user writes values, and how they are shown them.
    pub locale: Option<Locale>,
    pub style: Style,
    /// The message; for [`Question::Description`], the earlier ones, oldest first.
    pub messages: &'a [String],
    pub today: Date,
    pub question: Question<'a>,
    /// The pending `Ask` or `Confirm` in its own words, or nothing.
    pub wording: String,
    /// A slot that is asked for, and the value that the user has just been asked whether they mean.
    pub suggestion: Option<&'a [(Name, Json)]>,
    /// The flows that the user may start.
    pub flows: Vec<&'a Flow>,
    /// The flow that `slots` belong to: the running one, or between tasks the last to end.
    pub flow: Option<&'a Flow>,
    /// Whether `flow` is running.
    pub running: bool,
    pub slots: Vec<MenuSlot<'a>>,
    /// The slots that have served to set a `fixed` value, and take no other answer.
    pub settled: Vec<&'a Name>,
    /// A person has taken over, so that only a wish to come back means anything.
    pub is_with_person: bool,
    pub transcript: &'a Transcript,
    /// The session's `sensitive` values, which a model is not sent.
    pub secrets: &'a [String],
    /// The running one first.
    pub tasks: Vec<MenuTask<'a>>,
    /// The rows of the view `done`.
    pub done: &'a [Value],
}

/// A task that has not ended.
#[derive(Debug)]
pub struct MenuTask<'a> {
    pub flow: &'a Flow,
    /// The words that asked for it.
    pub words: Option<&'a str>,
    /// By slot. Several may have one name, if a sub-flow has run more than once.
    pub answers: Vec<(&'a str, &'a Json)>,
    /// It waits for somebody other than the user.
    pub is_held: bool,
    /// It only loads a view, for this question.
    pub query: Option<&'a Query>,
}

/// What the message is an answer to.
#[derive(Clone, Copy, Debug)]
pub enum Question<'a> {
    /// Nothing: the session is between tasks. `wrote` says whether the last one made a write.
    Open {
        wrote: bool,
    },
    /// The slots marked `asked`.
    Slots,
    Listen(&'a [Label]),
    Confirm {
        /// The state's further ways to say yes.
        agree: &'a [String],
        /// The latest turn asked it for the first time, so an "ok" can be about nothing else.
        is_fresh: bool,
    },
    /// Which of these flows, if any, the user wants.
    Proposal(&'a [Name]),
    /// Nothing: the session waits for somebody else.
    Waiting,
    /// The one slot's options have just been loaded. Did the user describe one of them already?
    Description,
    /// Nothing: the message is a text that may hold values for the slots.
    Extraction(&'a Extract),
    /// There is no message. The answer is a [`Command::Text`](crate::Command::Text), or nothing.
    Composition {
        state: &'a Compose,
        /// Records, by the state's names.
        facts: &'a Value,
        context: &'a Value,
    },
}

#[derive(Debug)]
pub struct MenuSlot<'a> {
    /// What a command calls it.
    pub name: Name,
    pub slot: &'a Slot,
    pub value: Option<&'a Json>,
    /// What the graph has in it, which a state may have set.
    pub held: Option<&'a Value>,
    /// Its position among the slots being asked for.
    pub asked: Option<usize>,
    pub offered: Option<&'a Offered>,
    /// A write has used it, so it can no longer be changed.
    pub is_spent: bool,
}

impl<'a> Menu<'a> {
    /// The menu for the reading that the session is waiting for.
    pub fn of(workflow: &'a Workflow, session: &'a Session) -> Option<Self> {
        let (locale, style) = (workflow.locale_for(session.language), workflow.style(session.language));
        Some(Self { locale, style, ..Self::in_edition(workflow.edition(session.language), session)? })
    }

    fn in_edition(workflow: &'a Workflow, session: &'a Session) -> Option<Self> {
        let (task, secrets) = (session.tasks.last(), session.past.transcript.secrets());
        let frame = task.and_then(|task| task.position.frames.last());
        let action =
            frame.and_then(|frame| workflow.flows.get(&frame.flow)?.state(frame.state)).map(|state| &state.action);
        let (messages, question, asked): (_, _, Vec<&Name>) =
            match (session.current.awaiting.as_ref()?, task.and_then(|it| it.wait.as_ref()), action) {
                (Awaiting::Outcome(_), ..) => return None,
                (Awaiting::Extraction { text, .. }, _, Some(Action::Extract(extract))) => {
                    let flow = workflow.flows.get(&frame?.flow)?;
                    return Some(Self { secrets, ..Self::of_text(workflow, flow, extract, text, session.today) });
                }
                (Awaiting::Composition { facts, context, .. }, _, Some(Action::Compose(state))) => {
                    let question = Question::Composition { state, facts, context };
                    return Some(Self { secrets, ..Self::bare(workflow, &[], question, session.today) });
                }
                (Awaiting::Extraction { .. } | Awaiting::Composition { .. }, ..) => return None,
                (Awaiting::Description(slot, heard), ..) => (heard.as_slice(), Question::Description, vec![slot]),
                (Awaiting::Reading { text, .. }, wait, action) => {
                    let (question, asked) = match (&session.proposal, wait, action) {
                        _ if session.person.is_some() => (Question::Waiting, vec![]),
                        (Some(proposal), ..) => (Question::Proposal(&proposal.flows), vec![]),
                        (_, Some(Wait::Answer(slots)), _) => (Question::Slots, slots.iter().collect()),
                        (_, Some(Wait::Listen), Some(Action::Listen(listen))) => {
                            (Question::Listen(&listen.labels), listen.pick.iter().map(|(slot, ..)| slot).collect())
                        }
                        (_, Some(Wait::Confirm { since, .. }), Some(Action::Confirm(confirm))) => (
                            Question::Confirm {
                                agree: &confirm.agree,
                                is_fresh: since.is_some_and(|asked| asked.checked_add(1) == Some(session.turn)),
                            },
                            vec![],
                        ),
                        (_, Some(_), _) => (Question::Waiting, vec![]),
                        (_, None, _) => (
                            Question::Open {
                                wrote: session.past.finished.as_ref().is_some_and(|it| !it.deeds.done.is_empty()),
                            },
                            vec![],
                        ),
                    };
                    (std::slice::from_ref(text), question, asked)
                }
            };
        let flow = task
            .map(|it| &it.flow)
            .or(session.past.finished.as_ref().map(|it| &it.flow))
            .and_then(|name| workflow.flows.get(name));
        let slots = match (task, &session.past.finished, flow) {
            (Some(task), _, Some(flow)) => task_slots(workflow, task, flow, &asked),
            (None, Some(finished), Some(flow)) => {
                let slot = |(name, slot): (&Name, _)| MenuSlot {
                    name: name.clone(),
                    slot,
                    value: finished.answers.get(name),
                    held: None,
                    asked: None,
                    offered: None,
                    is_spent: false,
                };
                flow.slots.iter().map(slot).collect()
            }
            _ => vec![],
        };
        let flows = workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User)).collect();
        let (running, is_with_person) = (task.is_some(), session.person.is_some());
        let suggestion = session.suggestion.as_ref().filter(|it| {
            it.turn.checked_add(1) == Some(session.turn)
                && matches!(question, Question::Slots)
                && it.values.iter().any(|(slot, _)| asked.contains(&slot))
        });
        Some(Self {
            suggestion: suggestion.map(|it| &it.values[..]),
            flows,
            flow,
            running,
            slots,
            is_with_person,
            settled: session.settled(workflow),
            transcript: &session.past.transcript,
            secrets,
            tasks: session.tasks.iter().rev().filter_map(|task| MenuTask::of(workflow, task)).collect(),
            done: &session.past.done,
            wording: action.and_then(|it| crate::run::question(workflow, session, it)).unwrap_or_default(),
            ..Self::bare(workflow, messages, question, session.today)
        })
    }

    /// The menu with which an `Extract` state of this flow has a text read.
    pub fn of_text(
        workflow: &'a Workflow,
        flow: &'a Flow,
        extract: &'a Extract,
        text: &'a String,
        today: Date,
    ) -> Self {
        // None is asked for, because a bare number in a text answers nothing.
        let slot = |(name, slot): (&Name, &'a Slot)| MenuSlot {
            name: name.clone(),
            slot,
            value: None,
            held: None,
            asked: None,
            offered: None,
            is_spent: false,
        };
        let slots = flow.slots.iter().filter(|(name, _)| extract.fills(name)).map(slot).collect();
        let bare = Self::bare(workflow, std::slice::from_ref(text), Question::Extraction(extract), today);
        Self { flow: Some(flow), slots, ..bare }
    }

    fn bare(workflow: &'a Workflow, messages: &'a [String], question: Question<'a>, today: Date) -> Self {
        let (flows, slots, settled) = Default::default();
        Self {
            workflow,
            locale: workflow.locale,
            style: workflow.style(None),
            messages,
            today,
            question,
            wording: String::new(),
            suggestion: None,
            flows,
            flow: None,
            running: true,
            slots,
            settled,
            is_with_person: false,
            transcript: Transcript::EMPTY,
            secrets: &[],
            tasks: Vec::new(),
            done: &[],
        }
    }

    pub fn purpose(&self) -> Purpose {
        match self.question {
            Question::Extraction(_) => Purpose::Extract,
            Question::Composition { .. } => Purpose::Compose,
            _ => Purpose::Understand,
        }
    }

    /// Whether what is to be read is a message that the user has just sent.
    pub fn is_about_a_message(&self) -> bool {
        !matches!(self.question, Question::Description | Question::Extraction(_) | Question::Composition { .. })
    }
}

impl<'a> MenuTask<'a> {
    fn of(workflow: &'a Workflow, task: &'a Task) -> Option<Self> {
        Some(Self {
            flow: workflow.flows.get(&task.flow)?,
            words: task.origin.words.as_deref(),
            answers: task.answers.by_name().collect(),
            is_held: task.is_held(),
            query: task.query(),
        })
    }
}

impl Session {
    /// Whether the flow sets a `fixed` value that is set already.
    fn has_fixed_result(&self, workflow: &Workflow, flow: &Flow) -> bool {
        flow.fixed_results(workflow).any(|name| self.values.contains_key(name))
    }

    /// Whether each of these flows that has the slot sets a `fixed` value, which is set already.
    pub(crate) fn has_settled<'a>(
        &self,
        slot: &str,
        workflow: &Workflow,
        flows: impl Iterator<Item = &'a Flow>,
    ) -> bool {
        flows.filter(|flow| flow.slots.contains_key(slot)).all(|flow| self.has_fixed_result(workflow, flow))
    }

    fn settled<'a>(&self, workflow: &'a Workflow) -> Vec<&'a Name> {
        if !workflow.session.iter().any(|(name, it)| it.fixed && self.values.contains_key(name)) {
            return Vec::new();
        }
        let (done, open): (Vec<_>, Vec<_>) =
            workflow.flows.values().partition(|it| self.has_fixed_result(workflow, it));
        let slots = done.into_iter().flat_map(|flow| flow.slots.keys());
        slots.filter(|slot| open.iter().all(|flow| !flow.slots.contains_key(*slot))).collect()
    }
}

/// The nearest slot of each name goes by that name, and any other that has been answered by its key.
fn task_slots<'a>(workflow: &'a Workflow, task: &'a Task, flow: &'a Flow, asked: &[&Name]) -> Vec<MenuSlot<'a>> {
    let mut slots: Vec<MenuSlot<'a>> = Vec::new();
    for (nearness, (path, flow)) in task.flows_by_nearness().enumerate() {
        for (name, slot) in workflow.flows.get(flow).into_iter().flat_map(|flow| &flow.slots) {
            let key = path.key(name);
            let found = || task.position.frame_of(&key)?.found.get(name).filter(|it| !it.is_null());
            let (value, offered) = (task.answers.latest.get(&key).or_else(found), task.choices.offered.get(&key));
            let held = task.position.frame_of(&key).and_then(|it| it.vars.get(name));
            let asked = if nearness == 0 { asked.iter().position(|it| *it == name) } else { None };
            let is_spent = task.barrier.used.contains(&key.whole());
            if slots.iter().all(|it| it.name != *name) {
                slots.push(MenuSlot { name: name.clone(), slot, value, held, asked, offered, is_spent });
            } else if value.is_some() && !path.is_root() {
                slots.push(MenuSlot { name: key.into(), slot, value, held, asked, offered, is_spent });
            }
        }
    }
    for (name, slot) in workflow.slots_of(flow) {
        if slots.iter().all(|it| it.name != *name) {
            slots.push(MenuSlot {
                name: name.clone(),
                slot,
                value: task.answers.early.get(name),
                held: None,
                asked: None,
                offered: None,
                is_spent: false,
            });
        }
    }
    slots
}
