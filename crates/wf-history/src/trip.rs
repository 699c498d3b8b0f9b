//! One session's way through its flows: what became of it at each state, and how each of its tasks ended.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use wf_engine::{Effect, Event, Explanation, Session, TaskEnd, TaskPlace, Visit};
use wf_lang::{Action, DONE, Exit, Language, Name, State, StateId, Workflow};

use crate::Recording;
use crate::recording::{RecordedStep, Retaker, is_unanswered};

/// A state, by what stays the same from one version to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub(crate) flow: Name,
    pub(crate) state: Name,
    /// Two inline endings can share a name.
    namesakes_before: usize,
}

impl Spot {
    fn of(workflow: &Workflow, flow: &Name, id: StateId) -> Option<Self> {
        let (state, before) = workflow.flows.get(flow)?.states.get(..=id.index())?.split_last()?;
        let namesakes_before = before.iter().filter(|it| it.name == state.name).count();
        Some(Self { flow: flow.clone(), state: state.name.clone(), namesakes_before })
    }

    pub(crate) fn find<'a>(&self, workflow: &'a Workflow) -> Option<(StateId, &'a State)> {
        workflow.flows.get(&self.flow)?.states().filter(|it| it.1.name == self.state).nth(self.namesakes_before)
    }
}

/// A session that comes to a state several times counts once, with the greatest of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// It was taken elsewhere without an edge, as by a correction.
    Other,
    WentOn,
    Ended,
    /// It waits or has stopped in the sub-flow that the state runs.
    Within,
    /// For this reason.
    Dropped(Name),
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskFate {
    Finished,
    TurnedDown,
    HandedOver,
    Left,
    Open,
}

/// How a task ended, or that it has not. A handoff between tasks has no flow.
pub(crate) struct TaskResult {
    pub(crate) day: Date,
    pub(crate) flow: Option<Name>,
    pub(crate) result: TaskFate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grasp {
    Understood,
    /// The user has to say it again.
    Missed,
    /// A question or a request that the workflow has nothing for.
    Unanswered,
}

pub(crate) struct Heard {
    pub(crate) turn: u64,
    pub(crate) day: Date,
    /// Of the task that was running, or else of the one that it started.
    pub(crate) flow: Option<Name>,
    pub(crate) spot: Option<Spot>,
    pub(crate) language: Option<Language>,
    pub(crate) grasp: Grasp,
}

#[derive(Default)]
pub(crate) struct Trip {
    pub(crate) states: BTreeMap<Spot, Fate>,
    /// With the name of the state that each led to.
    pub(crate) edges: BTreeSet<(Spot, Exit, Name)>,
    pub(crate) tasks: Vec<TaskResult>,
    pub(crate) messages: Vec<Heard>,
    pub(crate) diverges: bool,
    day: Date,
}

fn action<'a>(workflow: &'a Workflow, visit: &Visit) -> Option<&'a Action> {
    Some(&workflow.flows.get(&visit.flow)?.state(visit.state)?.action)
}

fn is_ending(action: &Action) -> bool {
    matches!(action, Action::End { .. } | Action::Handoff { .. } | Action::Fallback)
}

/// The last edge on the way to an ending that could have gone otherwise.
fn deciding_edge<'a>(workflow: &'a Workflow, way: &'a [Visit]) -> Option<(&'a Visit, &'a Action, Exit)> {
    let mut edges = way.iter().rev().filter_map(|visit| Some((visit, action(workflow, visit)?, visit.exit?)));
    edges.find(|it| !matches!(it.1, Action::Say { .. } | Action::Set { .. } | Action::Compose(_) | Action::Run(_)))
}

/// Of a task that has come to an `End` by this edge.
fn result_at_end(end: &TaskEnd, edge: Option<(&Action, Exit)>) -> TaskFate {
    match edge {
        Some((_, Exit::Exhausted | Exit::Expired | Exit::Failed)) => TaskFate::Left,
        Some((_, Exit::Rejected | Exit::Refused)) => TaskFate::TurnedDown,
        Some((Action::Confirm(_), Exit::Declined)) => TaskFate::Left,
        // Its outcome may have any name, such as `paid`.
        _ if end.has_written => TaskFate::Finished,
        Some((Action::Branch { is_requirement: true, .. }, Exit::Otherwise)) => TaskFate::TurnedDown,
        _ if &*end.outcome == DONE => TaskFate::Finished,
        Some((_, Exit::Declined | Exit::Label(_))) => TaskFate::Left,
        _ => TaskFate::TurnedDown,
    }
}

impl Trip {
    /// With a version, only of the steps that ran on it.
    pub(crate) fn of(recording: &Recording, only: Option<&Name>) -> Self {
        let (mut trip, mut retaker, mut latest) = (Self::default(), Retaker::default(), None);
        for turn in recording.turns() {
            for recorded @ RecordedStep { workflow, step, .. } in turn.recorded_steps() {
                let before = retaker.session.task_places().last();
                let Some(explanation) = retaker.retrace(recorded) else { return Self { diverges: true, ..trip } };
                if let Event::Clock(_, day) = step.0 {
                    trip.day = day;
                }
                latest = Some(workflow).filter(|it| only.is_none_or(|only| it.hash == *only));
                if latest.is_none() {
                    continue;
                }
                if let Event::Message { .. } = step.0 {
                    trip.hear(workflow, turn.number, before);
                }
                if let Some(heard) = trip.messages.last_mut().filter(|it| it.turn == turn.number) {
                    heard.follow(&step.0, &step.1, &explanation, &retaker.session);
                }
                trip.follow(workflow, &explanation);
                let has_no_task = explanation.ends.is_empty() && retaker.session.places().next().is_none();
                if has_no_task && step.1.iter().any(|it| matches!(it, Effect::Handoff(_))) {
                    trip.tasks.push(TaskResult { day: trip.day, flow: None, result: TaskFate::HandedOver });
                }
            }
        }
        for (workflow, task) in
            latest.into_iter().flat_map(|it| retaker.session.task_places().map(move |task| (it, task)))
        {
            trip.stop(workflow, &task.states, Fate::Waiting);
            trip.tasks.push(TaskResult { day: trip.day, flow: Some(task.flow), result: TaskFate::Open });
        }
        trip
    }

    fn hear(&mut self, workflow: &Workflow, turn: u64, running: Option<TaskPlace>) {
        let spot = running.as_ref().and_then(|it| it.states.last()).and_then(|it| Spot::of(workflow, &it.0, it.1));
        let flow = running.map(|it| it.flow);
        self.messages.push(Heard { turn, day: self.day, flow, spot, language: None, grasp: Grasp::Understood });
    }

    fn follow(&mut self, workflow: &Workflow, Explanation { visits, ends, .. }: &Explanation) {
        for visit in visits {
            let Some(action) = action(workflow, visit) else { continue };
            let fate = match visit.exit {
                Some(_) => Fate::WentOn,
                None if is_ending(action) => Fate::Ended,
                None => Fate::Other,
            };
            self.note(workflow, (&visit.flow, visit.state), fate);
            self.edges.extend(visit.exit.and_then(|exit| {
                let target = workflow.flows.get(&visit.flow)?.state(action.target(exit)?)?;
                Some((Spot::of(workflow, &visit.flow, visit.state)?, exit, target.name.clone()))
            }));
        }
        let mut taken = 0;
        for end in ends {
            self.end(workflow, end, visits.get(taken..end.after).unwrap_or_default());
            taken = end.after;
        }
    }

    /// `way` is what the step has run since a task last ended.
    fn end(&mut self, workflow: &Workflow, end @ TaskEnd { outcome, task, .. }: &TaskEnd, way: &[Visit]) {
        let ending = way.last().and_then(|it| action(workflow, it)).filter(|it| is_ending(it));
        let edge = ending.and_then(|_| deciding_edge(workflow, way));
        let result = match ending {
            Some(Action::End { .. }) => result_at_end(end, edge.map(|it| (it.1, it.2))),
            _ if &**outcome == "handoff" => TaskFate::HandedOver,
            _ => TaskFate::Left,
        };
        self.tasks.push(TaskResult { day: self.day, flow: Some(task.flow.clone()), result });
        match edge {
            _ if result == TaskFate::Finished => self.stop(workflow, &task.states, Fate::Ended),
            Some((visit, action, exit)) => {
                let reason = if &**outcome == DONE { action.exit_name(exit).into() } else { outcome.clone() };
                self.stop(workflow, &task.states, Fate::Within);
                self.note(workflow, (&visit.flow, visit.state), Fate::Dropped(reason));
            }
            None => self.stop(workflow, &task.states, Fate::Dropped(outcome.clone())),
        }
    }

    /// A task goes no further than these states, each of which runs the flow of the next.
    fn stop(&mut self, workflow: &Workflow, states: &[(Name, StateId)], fate: Fate) {
        for (at, (flow, id)) in states.iter().enumerate() {
            let is_ending =
                workflow.flows.get(flow).and_then(|it| it.state(*id)).is_some_and(|it| is_ending(&it.action));
            match &fate {
                Fate::Within if is_ending => {}
                _ if at + 1 < states.len() => self.note(workflow, (flow, *id), Fate::Within),
                _ => self.note(workflow, (flow, *id), fate.clone()),
            }
        }
    }

    fn note(&mut self, workflow: &Workflow, (flow, id): (&Name, StateId), fate: Fate) {
        let Some(spot) = Spot::of(workflow, flow, id) else { return };
        let known = self.states.entry(spot).or_insert(Fate::Other);
        if fate > *known {
            *known = fate;
        }
    }
}

impl Heard {
    /// Takes in a step of its turn. `session` is as the step has left it.
    fn follow(&mut self, event: &Event, effects: &[Effect], explanation: &Explanation, session: &Session) {
        if explanation.is_missed {
            self.grasp = if is_unanswered(event) { Grasp::Unanswered } else { Grasp::Missed };
        }
        if self.flow.is_none() {
            let ended = explanation.ends.first().map(|it| it.task.flow.clone());
            self.flow = ended.or_else(|| session.task_places().last().map(|it| it.flow));
        }
        if let Some(Effect::Reply(standing)) = effects.last() {
            self.language = standing.language;
        }
    }
}
