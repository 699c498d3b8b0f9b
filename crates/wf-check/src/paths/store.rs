//! Writing names, and what other tasks and the clock may change behind a task's back.

use rustc_hash::FxHashSet;
use wf_lang::{Action, Name, Type, setting_name};

use super::Spot;
use super::step::{Move, Scope, Stepper};
use super::world::{Cell, Location};
use crate::logic::Term;

impl Stepper<'_> {
    pub(super) fn bind(&mut self, way: &mut Move, name: &Name, value: Term) {
        let depth = way.world.depth();
        way.world.set(Cell::Name(depth, name.clone()), value);
        if way.world.location.frames.last().is_some_and(|it| self.workflow.flows[it.flow].slots.contains_key(name)) {
            way.world.set(Cell::Filled(depth, name.clone()), Term::TRUE);
        }
    }

    /// Writes a name. `is_computed` is false for the result of a read, which can be made again.
    pub(super) fn store(&mut self, mut way: Move, name: &Name, value: Term, is_computed: bool) -> Option<Move> {
        let Some(declared) = self.workflow.session.get(name) else {
            let flow = &self.workflow.flows[way.world.location.frames.last()?.flow];
            let ty = flow.slots.get(name).map(|it| &it.ty).or(flow.params.get(name).map(|it| &it.ty));
            let mut way = self.admit(way, value, ty.unwrap_or(&Type::Unknown))?;
            self.bind(&mut way, name, value);
            return Some(way);
        };
        let is_set = self.logic.is_present(value);
        way = self.test_rules(way, &setting_name(name), (value, is_set), None)?;
        let cell = Cell::Session(name.clone());
        if declared.fixed {
            let old = self.known_or_fresh(&mut way, cell.clone(), &declared.declared.ty);
            let fits = [self.logic.equal(old, Term::NONE), self.logic.equal(old, value)];
            let fits = self.logic.or(fits);
            way = self.given(way, fits)?;
        }
        let mut way = self.admit(way, value, &declared.declared.ty)?;
        way.world.set(cell.clone(), value);
        self.forget_today(&mut way);
        match (self.scope, declared.fixed) {
            (Scope::OnePath, _) => {}
            (Scope::AllRuns, true) => self.loosen(&mut way, name),
            (Scope::AllRuns, false) if is_computed => self.raise_barrier(&mut way),
            (Scope::AllRuns, false) => _ = way.world.cells.remove(&cell),
        }
        Some(way)
    }

    /// A task runs again from its last barrier whenever a session value that it has read since then changes. So what it
    /// learns of one holds until the next barrier, waits and all, and at a barrier nothing is known of them.
    pub(super) fn raise_barrier(&mut self, way: &mut Move) {
        if self.scope == Scope::AllRuns {
            // While it waits another task may write, and what was read before a barrier cannot be read again.
            if !way.world.reads.is_empty() && self.may_wait_before_a_write(&way.world.location) {
                let writes = || self.workflow.tools.values().filter_map(|tool| tool.write.as_ref());
                way.world.reads.retain(|tool, _| !writes().any(|write| write.makes_stale(tool)));
            }
            if let Some(now) = way.world.cells.remove(&Cell::Now) {
                way.world.set(Cell::Before, now);
            }
            self.workflow.remembered.keys().for_each(|name| _ = way.world.cells.remove(&Cell::Session(name.clone())));
            for (name, declared) in &self.workflow.session {
                if declared.fixed {
                    self.loosen(way, name);
                } else {
                    way.world.cells.remove(&Cell::Session(name.clone()));
                }
            }
        }
    }

    fn may_wait_before_a_write(&mut self, location: &Location) -> bool {
        let Some(&from) = location.frames.last() else { return false };
        let after =
            |spot: Spot| spot.action(self.workflow).exits().into_iter().map(move |(_, state)| Spot { state, ..spot });
        let (mut open, mut seen): (Vec<Spot>, _) = (after(from).collect(), FxHashSet::default());
        while let Some(spot) = open.pop() {
            self.logic.spend(10);
            match spot.action(self.workflow) {
                Action::Ask(_)
                | Action::Listen(_)
                | Action::Confirm(_)
                | Action::Approve(_)
                | Action::Wait(_)
                | Action::Run(_) => {
                    return true;
                }
                Action::End { .. } if location.frames.len() > 1 => return true,
                action if self.workflow.writes(action) || !seen.insert(spot) => {}
                _ => open.extend(after(spot)),
            }
        }
        false
    }

    /// A `fixed` value that is still empty may be set by another task.
    fn loosen(&mut self, way: &mut Move, name: &Name) {
        let cell = Cell::Session(name.clone());
        let Some(value) = way.world.get(&cell) else { return };
        let is_empty = self.logic.equal(value, Term::NONE);
        if way.world.allows(&mut self.logic, is_empty) {
            way.world.cells.remove(&cell);
        }
    }

    /// Time may have passed, or the task may run again from here on a later day.
    pub(super) fn forget_today(&mut self, way: &mut Move) {
        if self.scope == Scope::AllRuns
            && let Some(day) = way.world.cells.remove(&Cell::Today)
        {
            way.world.set(Cell::Earlier, day);
        }
    }
}
