//! The closed menu that a reader chooses from. It names flows, slots and labels, never a state or a tool.

use jiff::civil::Date;
use wf_lang::{Action, Caller, Flow, Json, Label, Name, Slot, Workflow};

use crate::Session;
use crate::session::Awaiting;
use crate::task::{Offered, Task, Wait};

#[derive(Debug)]
pub struct Menu<'a> {
    pub workflow: &'a Workflow,
    /// The message; for [`Question::Description`], the earlier ones, oldest first.
    pub messages: &'a [String],
    pub today: Date,
    pub question: Question<'a>,
    /// The flows that the user may start.
    pub flows: Vec<&'a Flow>,
    /// The flow that `slots` belong to: the running one, or between tasks the last to end.
    pub flow: Option<&'a Flow>,
    /// Whether `flow` is running.
    pub running: bool,
    pub slots: Vec<MenuSlot<'a>>,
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
}

#[derive(Debug)]
pub struct MenuSlot<'a> {
    /// What a command calls it.
    pub name: Name,
    pub slot: &'a Slot,
    pub value: Option<&'a Json>,
    /// Its position among the slots being asked for.
    pub asked: Option<usize>,
    pub offered: Option<&'a Offered>,
}

impl<'a> Menu<'a> {
    /// The menu for the reading that the session is waiting for.
    pub fn of(workflow: &'a Workflow, session: &'a Session) -> Option<Self> {
        let task = session.tasks.last();
        let frame = task.and_then(|task| task.place.frames.last());
        let action =
            frame.and_then(|frame| workflow.flows.get(&frame.flow)?.state(frame.state)).map(|state| &state.action);
        let (messages, question, asked): (_, _, Vec<&Name>) =
            match (session.current.awaiting.as_ref()?, task.and_then(|it| it.wait.as_ref()), action) {
                (Awaiting::Outcome(_), ..) => return None,
                (Awaiting::Description(slot), ..) => (task?.heard.as_slice(), Question::Description, vec![slot]),
                (Awaiting::Reading { text, .. }, wait, action) => {
                    let (question, asked) = match (&session.proposal, wait, action) {
                        _ if session.person.is_some() => (Question::Waiting, vec![]),
                        (Some(proposal), ..) => (Question::Proposal(&proposal.flows), vec![]),
                        (_, Some(Wait::Answer(slots)), _) => (Question::Slots, slots.iter().collect()),
                        (_, Some(Wait::Listen), Some(Action::Listen(listen))) => {
                            (Question::Listen(&listen.labels), listen.pick.iter().map(|it| &it.0).collect())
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
                                wrote: session.finished.as_ref().is_some_and(|it| !it.deeds.done.is_empty()),
                            },
                            vec![],
                        ),
                    };
                    (std::slice::from_ref(text), question, asked)
                }
            };
        let flow = task
            .map(|it| &it.flow)
            .or(session.finished.as_ref().map(|it| &it.flow))
            .and_then(|name| workflow.flows.get(name));
        let slots = match (task, &session.finished, flow) {
            (Some(task), _, Some(flow)) => task_slots(workflow, task, flow, &asked),
            (None, Some(finished), Some(flow)) => {
                let slot = |(name, slot): (&Name, _)| MenuSlot {
                    name: name.clone(),
                    slot,
                    value: finished.answers.get(name),
                    asked: None,
                    offered: None,
                };
                flow.slots.iter().map(slot).collect()
            }
            _ => vec![],
        };
        let flows = workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User)).collect();
        Some(Self { workflow, messages, today: session.today, question, flows, flow, running: task.is_some(), slots })
    }
}

/// The nearest slot of each name goes by that name, and any other that has been answered by its key.
fn task_slots<'a>(workflow: &'a Workflow, task: &'a Task, flow: &'a Flow, asked: &[&Name]) -> Vec<MenuSlot<'a>> {
    let mut slots: Vec<MenuSlot<'a>> = Vec::new();
    for (nearness, (scope, flow)) in task.scopes_by_nearness().enumerate() {
        for (name, slot) in workflow.flows.get(flow).into_iter().flat_map(|flow| &flow.slots) {
            let key = Name::from(format!("{scope}{name}"));
            let (value, offered) = (task.answers.get(&key), task.offered.get(&key));
            let asked = asked.iter().position(|it| *it == name).filter(|_| nearness == 0);
            if slots.iter().all(|it| it.name != *name) {
                slots.push(MenuSlot { name: name.clone(), slot, value, asked, offered });
            } else if value.is_some() && !scope.is_empty() {
                slots.push(MenuSlot { name: key, slot, value, asked, offered });
            }
        }
    }
    for (name, slot) in workflow.slots_of(flow) {
        if slots.iter().all(|it| it.name != *name) {
            slots.push(MenuSlot { name: name.clone(), slot, value: task.early.get(name), asked: None, offered: None });
        }
    }
    slots
}
