//! Starting tasks: digressions, queues, and clarifying questions.

use wf_lang::{Caller, Flow, Name, Phrase, Value};

use super::Grasp;
use super::admit::{Sender, Start};
use crate::Fills;
use crate::run::Cause;
use crate::session::{Handed, Prompt, Proposal, Proposed};
use crate::step::{Engine, texts};
use crate::task::{Presence, Task, Wait};

impl<'a> Engine<'a> {
    /// The first new task runs at once, and suspends the running one. The others, and a second instance of the
    /// running flow, wait their turn.
    pub(super) fn start(&mut self, starts: Vec<Start<'a>>, wait: Option<&Wait>) -> Grasp {
        let (mut has_leader, mut grasp) = (false, Grasp::Aside);
        self.session.proposal = None;
        for start in starts {
            if self.is_barred(&start.flow.name) {
                self.hand_off(Handed::ByPolicy, Some(Phrase::Failed), Cause::Barred);
                return Grasp::Changed;
            }
            let is_same = |task: &Task| {
                let agrees = |(slot, value): (&Name, _)| {
                    let mut keys = task.flows_by_nearness().map(|(path, _)| path.key(slot));
                    keys.find_map(|key| task.answers.latest.get(&key))
                        .or(task.answers.early.get(slot))
                        .is_none_or(|it| it == value)
                };
                task.flow == start.flow.name
                    && start.params.is_empty()
                    && start.undoes.is_none()
                    && start.fill.iter().all(agrees)
            };
            let top = self.session.tasks.len().checked_sub(1);
            let same = if start.another || has_leader { None } else { self.session.tasks.iter().rposition(is_same) };
            match same {
                // Asking for what is already under way only adds to it.
                Some(index) => {
                    let wait = if Some(index) == top { wait } else { None };
                    if Some(index) != top {
                        self.bring_forward(index);
                        grasp = Grasp::Changed;
                    }
                    let renewed = start.renewed.into_iter().map(|name| (name, None));
                    for (name, value) in renewed.chain(start.fill.into_iter().map(|(name, it)| (name, Some(it)))) {
                        let Ok((target, key, slot, _)) = self.find_slot(&name) else { continue };
                        grasp = grasp.max(self.fill(target, slot, vec![(key, value)], wait));
                    }
                }
                None if self.session.tasks.len() >= self.workflow.limits.tasks as usize => {
                    self.tell(Phrase::TooMany, &[])
                }
                None => {
                    let repeats_running = self
                        .session
                        .tasks
                        .last()
                        .is_some_and(|it| it.flow == start.flow.name && it.deadline().is_none());
                    let waits = start.later && self.session.tasks.last().is_some_and(|it| !it.is_held());
                    self.add_task(start, has_leader || repeats_running || waits);
                    grasp = Grasp::Changed;
                }
            }
            has_leader = true;
        }
        self.session.current.prompt = Prompt::Normal;
        grasp
    }

    /// By the workflow's own transfer flow, if it has one and that can run. Nobody is kept from a person.
    pub(super) fn ask_for_person(&mut self) {
        let tasks = &self.session.tasks;
        let can_run = |flow: &&Flow| {
            tasks.len() < self.workflow.limits.tasks as usize
                && tasks.iter().all(|task| task.flow != flow.name)
                && !self.session.has_unknown_outcome()
                && !self.is_barred(&flow.name)
        };
        let transfer = self.workflow.transfer_flow().filter(can_run);
        match transfer.and_then(|flow| self.admit_start(&flow.name, &Fills::new(), false, Sender::User).ok()) {
            Some(start) => _ = self.start(vec![start], None),
            None => self.hand_off(Handed::Loosely, Some(Phrase::Person), Cause::Asked),
        }
    }

    fn add_task(&mut self, start: Start<'_>, queued: bool) {
        let mut task = start.into_task(self.session.today);
        if !queued {
            return self.push(task);
        }
        self.tell(Phrase::Queued, &[self.describe(&task)]);
        task.attention.presence = Presence::Queued;
        let tasks = &mut self.session.tasks;
        let ahead = 1 + tasks.iter().rev().skip(1).take_while(|it| it.attention.presence == Presence::Queued).count();
        tasks.insert(tasks.len().saturating_sub(ahead), task);
    }

    /// Asks which of some flows the user means.
    pub(super) fn propose(&mut self, flows: Vec<Name>, fill: Fills, grasp: Grasp) -> Grasp {
        self.tell(Phrase::Clarify, &[Value::List(flows.iter().map(|flow| self.about(flow)).collect())]);
        self.session.tasks.last_mut().into_iter().for_each(Task::set_question_aside);
        self.session.proposal = Some(Proposal::new(flows, Proposed::Start(fill)));
        grasp
    }

    /// Says what was done, and asks whether a request for the same is meant as a second one.
    pub(super) fn ask_if_again(&mut self, start: Start<'a>) -> Grasp {
        self.tell_last_deeds();
        self.tell(Phrase::Again, &[self.about(&start.flow.name)]);
        self.session.proposal = Some(Proposal::new(vec![start.flow.name.clone()], Proposed::Start(start.fill)));
        Grasp::Aside
    }

    /// What users can ask for, in the flows' own words.
    pub(super) fn tasks_on_offer(&self) -> Value {
        texts(self.workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User)).map(|flow| &flow.about))
    }
}
