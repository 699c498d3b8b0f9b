//! Answers and corrections.

use wf_lang::{Action, Exit, Form, Json, Name, Phrase, Slot, Type, Value};

use super::Grasp;
use super::admit::{Sender, Target, Values};
use crate::Doubt;
use crate::session::{Prompt, Proposal, Proposed, Suggestion};
use crate::step::{Engine, texts};
use crate::task::{Deeds, Key, Task, Wait};

fn called(slot: &Slot) -> Value {
    Value::text(slot.called[0].as_str())
}

impl Engine<'_> {
    /// `wait` is what the task was waiting for when the input arrived.
    pub(super) fn fill(&mut self, target: Target, slot: &Slot, values: Values, wait: Option<&Wait>) -> Grasp {
        let listened = self.listened_for(&values, wait);
        let mut grasp = Grasp::Aside;
        if target == Target::Early && values.iter().any(|(key, _)| self.is_settled(key.name())) {
            self.tell(Phrase::Fixed, &[]);
            return Grasp::Missed;
        }
        for (key, value) in values {
            let Some(task) = self.session.tasks.last_mut() else { break };
            if target == Target::Early {
                if let Some(value) = value {
                    task.answers.early.insert(key.into(), value);
                } else {
                    task.answers.early.retain(|name, _| !key.covers(&Key::written(name)));
                    task.answers.reopened.extend(slot.has_fields().then_some(key));
                }
                grasp = Grasp::Changed;
                continue;
            }
            let is_asked = matches!((wait, task.position.frames.last()), (Some(Wait::Answer(slots)), Some(frame)) if slots.iter().any(|it| frame.key(it) == key));
            if let Some(slot) = &listened {
                task.note_listened(slot);
            } else if value.is_some() && task.answers.latest.get(&key) == value.as_ref() {
                continue;
            } else if !is_asked && task.answers.locked.contains(&key.whole()) {
                self.tell(Phrase::Fixed, &[]);
                return grasp.max(Grasp::Missed);
            } else if !is_asked && task.position.depends_on(&key) {
                let replacement = match &value {
                    Some(value) if !slot.chosen && !key.is_field() => slot.ty.decode(value).ok(),
                    _ => None,
                };
                let Some(rerun) = task.rerun_for(&key, replacement.as_ref()) else {
                    let deeds = task.deeds.clone();
                    return self.too_late(slot, &deeds);
                };
                // A correction voids every consent given since, even if the arguments come out the same.
                let was_pending = matches!(task.wait, Some(Wait::Approval { .. }));
                task.decisions.clear();
                self.go_back(rerun);
                if was_pending {
                    self.tell(Phrase::Withdrawn, &[]);
                }
            } else if !is_asked && matches!(wait, Some(Wait::Confirm { .. })) {
                task.set_question_aside();
            }
            let Some(task) = self.session.tasks.last_mut() else { break };
            if listened.is_none() && (!is_asked || task.is_repeating()) {
                task.since.inputs.correct(&key, task.answers.latest.get(&key), value.as_ref());
            }
            task.answer(key, value);
            grasp = Grasp::Changed;
        }
        if grasp == Grasp::Changed {
            self.session.current.prompt = Prompt::Normal;
        }
        grasp
    }

    fn is_settled(&self, slot: &str) -> bool {
        let family = self.session.tasks.last().into_iter().flat_map(|task| self.workflow.family(&task.flow));
        self.session.has_settled(slot, self.workflow, family)
    }

    /// The slot, if the task is at a `Listen` that has an edge for it. There, a new value is no correction.
    pub(super) fn listened_for(&self, values: &Values, wait: Option<&Wait>) -> Option<Name> {
        let task = self.session.tasks.last().filter(|task| wait == Some(&Wait::Listen) && task.wait.is_some())?;
        let Action::Listen(listen) = &self.state().ok()?.action else { return None };
        let mut slots = listen.changed.iter().map(|(slot, _)| slot).chain(listen.pick.iter().map(|(slot, ..)| slot));
        let ((key, _), frame) = (values.first()?, task.position.frames.last()?);
        slots.find(|slot| frame.key(slot) == key.whole()).cloned()
    }

    fn too_late(&mut self, slot: &Slot, deeds: &Deeds) -> Grasp {
        self.tell_done(texts(&deeds.done));
        self.tell(Phrase::TooLate, &[called(slot)]);
        self.offer_remedy(deeds);
        Grasp::Changed
    }

    pub(super) fn offer_remedy(&mut self, deeds: &Deeds) {
        let Some(undo) = deeds.undo.clone() else {
            return self.tell(if deeds.done.is_empty() { Phrase::StartAgain } else { Phrase::OfferPerson }, &[]);
        };
        self.tell(Phrase::OfferUndo, &[self.about(&undo.flow)]);
        self.session.tasks.last_mut().into_iter().for_each(Task::set_question_aside);
        self.session.proposal = Some(Proposal::new(vec![undo.flow.clone()], Proposed::Undo(undo)));
    }

    /// A correction after the task has ended. If it wrote nothing, it runs again with the new values.
    pub(super) fn correct_finished(&mut self, corrections: Vec<(&Slot, Values)>) -> Grasp {
        let Some(mut finished) = self.session.past.finished.clone() else { return Grasp::Nothing };
        let differs = |(key, value): &(Key, Option<Json>)| finished.answers.get(key.name()) != value.as_ref();
        if !finished.deeds.done.is_empty() || finished.deeds.has_set {
            return match corrections.iter().find(|(_, values)| values.iter().any(differs)) {
                Some((slot, _)) => self.too_late(slot, &finished.deeds),
                None => {
                    self.tell_last_deeds();
                    self.idle_prompt()
                }
            };
        }
        for (key, value) in corrections.into_iter().flat_map(|(_, values)| values) {
            finished.answers.retain(|name, _| !key.covers(&Key::written(name)));
            finished.answers.extend(value.map(|value| (key.into(), value)));
        }
        match self.admit_start(&finished.flow, &finished.answers, false, Sender::User) {
            Ok(start) => self.start(vec![start], None),
            Err(_) => Grasp::Nothing,
        }
    }

    pub(super) fn doubt(&mut self, target: Target, slot: &Slot, key: &Key, why: Doubt) -> Grasp {
        match why {
            // A date may be ambiguous in itself.
            Doubt::Ambiguous
                if slot.ty.required().range_of().is_some_and(|end| !matches!(end, Type::Date(_) | Type::Time)) =>
            {
                self.tell(Phrase::WhichEnd, &[called(slot)])
            }
            Doubt::Ambiguous | Doubt::Unsure(_) => self.tell(Phrase::Ambiguous, &[called(slot)]),
            Doubt::Invalid => self.tell(Phrase::Invalid, &[called(slot)]),
            Doubt::Currency => self.tell(Phrase::WrongCurrency, &[Value::text(self.workflow.currency.code())]),
            Doubt::NoSuchOption => self.tell(Phrase::NoSuchOption, &[]),
            Doubt::Between(ref values) | Doubt::Partly { between: ref values, .. } => {
                let (Some(task), Target::Running) = (self.session.tasks.last(), target) else {
                    return Grasp::Nothing;
                };
                let (wait, is_correction) = (task.wait.clone(), task.answers.latest.contains_key(key));
                let is_closer = task.choices.offered.get(key).is_some_and(|it| values.len() < it.shown().len());
                let reopens = is_correction && wait != Some(Wait::Listen);
                let grasp = if reopens {
                    self.fill(target, slot, vec![(key.clone(), None)], wait.as_ref())
                } else {
                    Grasp::Missed
                };
                self.narrow(key, why);
                // Each such answer leaves fewer options, so it needs no re-ask to bound it.
                return if is_closer { Grasp::Changed } else { grasp };
            }
        }
        Grasp::Missed
    }

    /// Says values back in place of the pending question, so that one yes can settle them.
    pub(super) fn suggest(&mut self, unsure: Vec<(&Slot, Key, Json)>) -> Grasp {
        let Some((first, first_key, _)) = unsure.first() else { return Grasp::Nothing };
        let Some((suggestion, said)) = self.worded(&unsure) else {
            return self.doubt(Target::Running, first, first_key, Doubt::Ambiguous);
        };
        self.tell(Phrase::CheckValues, &[Value::List(said.into())]);
        self.session.suggestion = Some(suggestion);
        self.session.current.prompt = Prompt::Silent;
        Grasp::Aside
    }

    /// By the running flow's names for the slots, and in words. `None` unless one of them answers the pending question.
    fn worded(&self, unsure: &[(&Slot, Key, Json)]) -> Option<(Suggestion, Vec<Value>)> {
        let task = self.session.tasks.last()?;
        let (Some(Wait::Answer(asked)), Some(frame)) = (&task.wait, task.position.frames.last()) else { return None };
        let (mut values, mut said) = (Vec::new(), Vec::new());
        for (slot, key, value) in unsure {
            let name = self.workflow.flows.get(&frame.flow)?.slots.keys().find(|name| frame.key(name) == *key)?;
            let shown = Value::text(slot.ty.decode(value).ok()?.print(self.style()));
            said.push(Value::text(self.workflow.wording.phrase(Phrase::ValueFor, &[called(slot), shown]).ok()?));
            values.push((name.clone(), value.clone()));
        }
        values
            .iter()
            .any(|(name, _)| asked.contains(name))
            .then_some((Suggestion { values, turn: self.session.turn }, said))
    }

    pub(super) fn narrow(&mut self, key: &Key, doubt: Doubt) {
        let Some(offered) = self.session.tasks.last_mut().and_then(|task| task.choices.offered.get_mut(key)) else {
            return;
        };
        let (mut sure, mut values) = match doubt {
            Doubt::Partly { sure, between } => (sure, between),
            Doubt::Between(between) => (vec![], between),
            _ => return,
        };
        values.retain(|value| offered.options.iter().any(|it| it.value == *value));
        if values.iter().all(|it| offered.narrowed.contains(it)) {
            sure.append(&mut offered.sure);
        }
        sure.retain(|value| {
            offered.many && !values.contains(value) && offered.options.iter().any(|it| it.value == *value)
        });
        (offered.sure, offered.narrowed) = if values.len() > 1 { (sure, values) } else { Default::default() };
    }

    /// The user will not answer, so the slot takes its way out.
    pub(super) fn skip(&mut self) -> Grasp {
        let (Ok(action), Some(task)) = (self.state().map(|it| &it.action), self.session.tasks.last()) else {
            return Grasp::Nothing;
        };
        let (Some(Wait::Answer(asked)), Some(frame)) = (&task.wait, task.position.frames.last()) else {
            return Grasp::Nothing;
        };
        let is_optional = |slot: &&Name| {
            self.workflow
                .flows
                .get(&frame.flow)
                .and_then(|flow| flow.slots.get(*slot))
                .is_some_and(|it| it.ty.is_optional())
        };
        let field = asked.first().filter(|slot| slot.contains('.')).filter(is_optional);
        let slot = match (action, field) {
            (_, Some(field)) => field,
            (Action::Ask(ask), _) => match (&ask.form, ask.declined) {
                (Form::Value { slot, .. } | Form::Choice { slot, .. } | Form::Record { slot, .. }, None) => slot,
                (_, declined) => {
                    return declined
                        .and_then(|_| self.leave(Exit::Declined).ok())
                        .map_or(Grasp::Nothing, |()| Grasp::Changed);
                }
            },
            _ if let Some(slot) = asked.first().filter(is_optional) => slot,
            _ => return Grasp::Nothing,
        };
        let key = frame.key(slot);
        self.session.tasks.last_mut().into_iter().for_each(|task| task.answer(key.clone(), Some(Json::Null)));
        Grasp::Changed
    }
}
