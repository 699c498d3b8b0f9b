//! The states that take values from a user, a model or a backend. Each may give any value of the right type.

use wf_lang::{Ask, Awaited, Choice, Compose, Exit, Extract, Form, Listen, Name, StateId, Type, Wait};

use super::step::{Move, Needs, Scope, Stepper};
use super::world::Cell;
use crate::logic::Term;

impl<'a> Stepper<'a> {
    fn slot_type(&self, slot: &str) -> &'a Type {
        self.flow().slots.get(slot).map_or(&Type::Unknown, |slot| &slot.ty)
    }

    /// `None` if that differs among the runs that the world stands for.
    fn is_filled(&self, way: &Move, slot: &Name) -> Option<bool> {
        (!self.layouts[self.spot()?.flow].untracked.contains(slot)).then_some(())?;
        let flag = way.world.get(&Cell::Filled(way.world.depth(), slot.clone()));
        [true, false].into_iter().find(|truth| flag == Some(Term::truth(*truth)))
    }

    fn wait(&mut self, mut way: Move) -> Move {
        way.waited = true;
        self.forget_today(&mut way);
        if let (Scope::OnePath, true, Some(earlier)) =
            (self.scope, self.reads_today && !self.reads_now, way.world.get(&Cell::Today))
        {
            let today = self.fresh(&Type::DATE);
            let moves_forward = self.logic.at_most(earlier, today);
            self.suppose(&mut way, moves_forward);
            way.world.set(Cell::Today, today);
        }
        way
    }

    fn answer(&mut self, way: &mut Move, slot: &Name, value: Term) {
        self.bind(way, slot, value);
        if self.workflow.rules.names_answer(slot) {
            way.world.set(Cell::Answer(slot.clone()), value);
        }
    }

    /// Takes an answer for each of the slots that has no value yet.
    fn fill(&mut self, way: Move, slots: &[Name], may_be_none: bool) -> Move {
        let way = self.supply(way, slots, may_be_none);
        if matches!(way.needs, Needs::Answers(_)) { self.wait(way) } else { way }
    }

    fn supply(&mut self, mut way: Move, slots: &[Name], may_be_none: bool) -> Move {
        let mut answers = Vec::new();
        let open: Vec<_> = slots.iter().map(|slot| (slot, self.is_filled(&way, slot))).collect();
        for (slot, is_filled) in open.into_iter().filter(|it| it.1 != Some(true)) {
            let ty = self.slot_type(slot);
            let value = self.supplied(if may_be_none || self.scope == Scope::AllRuns { ty } else { ty.required() });
            self.answer(&mut way, slot, value);
            if is_filled.is_none() {
                way.world.cells.remove(&Cell::Answer(slot.clone()));
            }
            answers.push((slot.clone(), value));
        }
        if answers.is_empty() { way } else { Move { needs: Needs::Answers(answers), ..way } }
    }

    /// As an `Ask` for each slot that waits for nobody. What a failed one found counts as given early.
    pub(super) fn extract(&mut self, mut way: Move, extract: &Extract) {
        let Extract { slots, from: _, instructions: _, next: _, failed: _ } = extract;
        self.forget_today(&mut way);
        let may_be_missing =
            |slot: &Name| !self.slot_type(slot).is_optional() && self.is_filled(&way, slot) != Some(true);
        let failed = slots.iter().any(may_be_missing).then(|| way.clone());
        let optional: Vec<Name> = slots.iter().filter(|it| self.slot_type(it).is_optional()).cloned().collect();
        let failed = failed.map(|way| self.supply(way, &optional, true));
        let filled = self.supply(way, slots, true);
        self.take(Some(filled), Exit::Next);
        self.take(failed, Exit::Failed);
    }

    pub(super) fn compose(&mut self, mut way: Move, compose: &Compose) {
        let Compose { product, into, instructions: _, facts: _, context: _, is_grounded: _, max_chars: _, next: _ } =
            compose;
        self.forget_today(&mut way);
        let Some(name) = into else { return self.take(Some(way), Exit::Next) };
        let text = self.fresh(&product.ty());
        let stored = self.store(Move { needs: Needs::Result(text), ..way }, name, text, true);
        self.take(stored, Exit::Next);
    }

    fn give_up(&mut self, way: Option<Move>, exits: &[Exit]) {
        let way = way.map(|way| self.wait(way));
        exits.iter().for_each(|exit| self.take(way.clone(), *exit));
    }

    pub(super) fn ask(&mut self, way: Move, ask: &Ask) {
        let Ask { form, declined, speech: _, exhausted: _ } = ask;
        let sets: Vec<(&[Name], Exit)> = match form {
            Form::Choice { slot, choice, empty: _, next: _ } => {
                return self.choose(way, slot, choice, declined.is_none());
            }
            // Whatever a base or an option supplies, the user could have said.
            Form::Value { slot, next: _ } | Form::Record { slot, base: _, or_from: _, next: _ } => {
                vec![(std::slice::from_ref(slot), Exit::Next)]
            }
            Form::Any(sets) => sets.iter().enumerate().map(|(at, set)| (&set.0[..], Exit::Any(at))).collect(),
        };
        for (slots, exit) in sets {
            let filled = self.fill(way.clone(), slots, declined.is_none());
            let is_settled = !filled.waited;
            self.take(Some(filled), exit);
            if is_settled {
                return;
            }
        }
        self.give_up(Some(way), &[Exit::Declined, Exit::Exhausted]);
    }

    /// That a value is one element of a list, or for `many` some of them.
    fn is_chosen(&mut self, value: Term, from: Term, choice: &Choice) -> Term {
        let is_present = self.logic.is_present(value);
        if !choice.many {
            let is_element = self.logic.contains(from, value);
            return self.logic.and([is_present, is_element]);
        }
        let is_empty = self.logic.is_empty(value);
        let [chosen, offered] = [value, from].map(|list| self.logic.call(wf_lang::Function::Len, &[list]));
        let all = [
            self.logic.not(is_empty),
            self.logic.all(value, |logic, element| logic.contains(from, element)),
            self.logic.at_most(chosen, offered),
        ];
        self.logic.and(all.into_iter().chain([is_present]))
    }

    /// The same, where each element may be of either list.
    fn is_among(&mut self, value: Term, lists: [Term; 2], choice: &Choice) -> Term {
        let is_in = |logic: &mut crate::logic::Logic, element| {
            let either = lists.map(|list| logic.contains(list, element));
            logic.or(either)
        };
        let is_taken = if choice.many {
            let is_empty = self.logic.is_empty(value);
            let both = [self.logic.not(is_empty), self.logic.all(value, is_in)];
            self.logic.and(both)
        } else {
            is_in(&mut self.logic, value)
        };
        let is_present = self.logic.is_present(value);
        self.logic.and([is_present, is_taken])
    }

    fn options(&mut self, way: &mut Move, slot: &Name, choice: &Choice) -> Term {
        let ty = self.slot_type(slot).required().clone();
        self.eval(way, &choice.from, &if choice.many { ty } else { Type::List(ty.into()) })
    }

    /// Of a list that is written out, so that the choice is written out too.
    fn first_option(&mut self, from: Term, choice: &Choice) -> Option<Term> {
        (self.list_length.is_some() && *self.logic.head(from) == crate::logic::Head::List).then_some(())?;
        let first = *self.logic.args(from).first()?;
        Some(if choice.many { self.logic.list(&[first]) } else { first })
    }

    fn choose(&mut self, mut way: Move, slot: &Name, choice: &Choice, may_be_declined: bool) {
        // `options` and `is_chosen` see to `from` and `many`. The others only help a reader to find the option.
        let Choice { unlisted, from: _, many: _, label: _, key: _, known_by: _, like: _, earlier: _ } = choice;
        // The list is evaluated again on the day of the answer.
        let is_filled = self.is_filled(&way, slot) == Some(true);
        let mut asked = if is_filled && self.scope == Scope::OnePath { way.clone() } else { self.wait(way.clone()) };
        asked.waited = !is_filled;
        if self.scope == Scope::AllRuns {
            way = asked.clone();
        }
        let at_first = self.options(&mut way, slot, choice);
        let is_empty = self.logic.is_empty(at_first);
        let empty = self.given(Move { waited: false, ..way.clone() }, is_empty);
        self.take(empty, Exit::Empty);

        let (from, ty) = (self.options(&mut asked, slot, choice), self.slot_type(slot));
        let held = asked.world.get(&Cell::Name(asked.world.depth(), slot.clone())).filter(|_| is_filled);
        let held = held.filter(|_| self.scope == Scope::OnePath);
        let value = held.or_else(|| self.first_option(from, choice)).unwrap_or_else(|| self.fresh(ty));
        let is_chosen = match unlisted.as_ref().filter(|_| self.scope == Scope::AllRuns) {
            Some(unlisted) => {
                let unlisted = self.eval(&mut asked, unlisted, &self.logic.ty(from).clone());
                self.is_among(value, [from, unlisted], choice)
            }
            None => self.is_chosen(value, from, choice),
        };
        let is_none = self.logic.equal(value, Term::NONE);
        // On a single path, only a question that is put can be declined, and a lone option is not put.
        let is_put = match self.scope {
            Scope::AllRuns => Term::TRUE,
            Scope::OnePath if is_filled => Term::FALSE,
            Scope::OnePath => {
                let (one, length) = (self.logic.count(1), self.logic.call(wf_lang::Function::Len, &[at_first]));
                self.logic.less(one, length)
            }
        };
        let may_be_none = Term::truth(may_be_declined || self.scope == Scope::AllRuns);
        let is_declined = self.logic.and([is_none, is_put, may_be_none]);
        let is_answer = self.logic.or([is_chosen, is_declined]);
        let mut chosen = self.given(Move { needs: Needs::Choice(slot.clone(), value, from), ..asked }, is_answer);
        chosen.iter_mut().for_each(|way| self.answer(way, slot, value));
        self.take(chosen, Exit::Next);
        let put = self.given(way, is_put);
        self.give_up(put, &[Exit::Declined, Exit::Exhausted]);
    }

    pub(super) fn listen(&mut self, way: Move, listen: &Listen) {
        let Listen { changed: changes, pick, labels, speech: _, exhausted: _ } = listen;
        let mut way = self.wait(way);
        for (at, (slot, _)) in changes.iter().enumerate() {
            let (mut changed, value) = (way.clone(), self.fresh(self.slot_type(slot).required()));
            self.answer(&mut changed, slot, value);
            if self.scope == Scope::AllRuns {
                changes[at + 1..].iter().for_each(|(other, _)| self.may_change(&mut changed, other));
            }
            self.take(Some(Move { needs: Needs::Answers(vec![(slot.clone(), value)]), ..changed }), Exit::Changed(at));
        }
        (0..labels.len()).for_each(|at| self.take(Some(way.clone()), Exit::Label(at)));
        self.take(Some(way.clone()), Exit::Exhausted);
        if let Some((slot, choice, _)) = pick {
            let (from, value) = (self.options(&mut way, slot, choice), self.fresh(self.slot_type(slot).required()));
            let is_chosen = self.is_chosen(value, from, choice);
            let mut picked = self.given(Move { needs: Needs::Choice(slot.clone(), value, from), ..way }, is_chosen);
            picked.iter_mut().for_each(|way| self.answer(way, slot, value));
            self.take(picked, Exit::Pick);
        }
    }

    /// One message can change several slots, and takes the edge of the first.
    fn may_change(&mut self, way: &mut Move, slot: &Name) {
        let (depth, answer) = (way.world.depth(), Cell::Answer(slot.clone()));
        let old = way.world.cells.remove(&Cell::Name(depth, slot.clone()));
        let old_answer = way.world.cells.remove(&answer);
        let Some(old) = old else {
            let is_filled = if self.is_filled(way, slot) == Some(true) { Term::TRUE } else { self.fresh(&Type::Bool) };
            return way.world.set(Cell::Filled(depth, slot.clone()), is_filled);
        };
        let is_none = self.logic.equal(old, Term::NONE);
        let ty = self.slot_type(slot);
        let ty = if way.world.allows(&mut self.logic, is_none) { ty } else { ty.required() };
        let value = self.fresh(ty);
        self.bind(way, slot, value);
        if Some(old) == old_answer {
            way.world.set(answer, value);
        }
    }

    /// Either way out of a `Wait` is a barrier.
    pub(super) fn await_signal(&mut self, way: Move, wait: &Wait) {
        let Wait { signal, due: _, speech: _, next: _ } = wait;
        let mut way = self.wait(way);
        // Time passes with nobody's help, so it does not bound a loop.
        let mut timed_out = Move { waited: self.scope == Scope::OnePath, ..way.clone() };
        self.raise_barrier(&mut timed_out);
        let Some(Awaited { name, guard, into, expired: _ }) = signal else {
            return self.take(Some(timed_out), Exit::Next);
        };
        let mut arrived = Some(way.clone());
        if let Some(declared) = self.workflow.signals.get(name).and_then(|it| it.payload.as_ref()) {
            let payload = self.supplied(&declared.ty);
            let fits = guard.as_ref().and_then(|guard| self.eval_with(&mut way, guard, Some(payload)));
            arrived = self.given(Move { needs: Needs::Result(payload), ..way }, fits.unwrap_or(Term::TRUE));
            if let Some(into) = into {
                arrived = arrived.and_then(|way| self.store(way, into, payload, true));
            }
        }
        arrived.iter_mut().for_each(|way| self.raise_barrier(way));
        self.take(arrived, Exit::Next);
        self.take(Some(timed_out), Exit::Expired);
    }

    /// A `Confirm`, or with a role an `Approve`. The engine makes no call whose arguments differ from those agreed to.
    pub(super) fn consent(&mut self, way: Move, call: StateId, role: Option<&Name>, refusals: [Exit; 2]) {
        let mut way = self.wait(way);
        let cell = Cell::Agreed(way.world.depth(), call, role.cloned());
        way.world.set(cell.clone(), Term::TRUE);
        self.take(Some(way.clone()), Exit::Next);
        way.world.set(cell, Term::FALSE);
        refusals.into_iter().for_each(|exit| self.take(Some(way.clone()), exit));
    }
}
