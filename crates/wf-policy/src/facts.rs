//! What holds on every path to a state. To drop a claim or a value from it is always safe, and so is how each limit is kept.

use wf_lang::Workflow;

use crate::claim::{Claim, Term, Var};
use crate::earlier::Inputs;
use crate::meaning::is_present;

const MAX_KEPT: usize = 500;
/// Of the parts of one "this way, or that way". Nobody would read a larger one.
const MAX_ALTERNATIVES_SIZE: usize = 400;

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// In the order in which they were established.
    pub(crate) claims: Vec<Claim>,
    /// What a name was last given, as long as nothing that went into it has changed.
    values: Vec<(Var, Term)>,
    pub(crate) inputs: Inputs,
}

fn push_bounded<T>(list: &mut Vec<T>, new: T) {
    if list.len() == MAX_KEPT {
        list.remove(0);
    }
    list.push(new);
}

impl Facts {
    /// What is true at any point of any path.
    pub(crate) fn unknown() -> Self {
        Self { inputs: Inputs::UNKNOWN, ..Self::default() }
    }

    pub(crate) fn assume(&mut self, claim: &Claim) {
        for part in claim.conjuncts() {
            if !self.claims.contains(part) {
                push_bounded(&mut self.claims, part.clone());
            }
        }
    }

    pub(crate) fn value(&self, var: &Var) -> Option<&Term> {
        self.values.iter().find(|it| it.0 == *var).map(|it| &it.1)
    }

    pub(crate) fn assign(&mut self, var: &Var, value: Term) {
        self.clear(var);
        self.inputs.add(var, &value);
        if !value.reads(&|it| it == var) {
            push_bounded(&mut self.values, (var.clone(), value));
        }
    }

    pub(crate) fn drop_tests(&mut self, is_lost: &dyn Fn(&Claim) -> bool) {
        std::mem::take(&mut self.claims).iter().for_each(|claim| self.assume(&claim.without(is_lost)));
    }

    /// It surely no longer has its value.
    pub(crate) fn clear(&mut self, var: &Var) {
        self.forget(var);
        self.inputs.clear(var);
    }

    /// It may have another value.
    pub(crate) fn forget(&mut self, var: &Var) {
        self.forget_all(&|it| it == var);
    }

    fn forget_all(&mut self, is_changed: &dyn Fn(&Var) -> bool) {
        self.inputs.note_change(is_changed);
        self.values.retain(|(var, value)| !is_changed(var) && !value.reads(is_changed));
        self.drop_tests(&|claim| claim.reads(is_changed));
    }

    /// After a write or a `Wait` the engine never tests earlier guards again, so what others can change may have changed.
    /// A `fixed` value that is known to be set cannot.
    pub(crate) fn pass_barrier(&mut self, workflow: &Workflow) {
        let is_set = |name| self.claims.iter().any(|it| is_present(it, &Var::Session(Clone::clone(name))));
        let settled: Vec<_> = workflow.session.iter().filter(|it| it.1.fixed && is_set(it.0)).map(|it| it.0).collect();
        self.forget_all(&|var| match var {
            Var::Local(..) | Var::Earlier { .. } => false,
            Var::Session(name) => !settled.contains(&name),
            Var::Moving => true,
        });
    }

    /// What holds whichever of these ways was taken. What differs between them stays as alternatives.
    pub(crate) fn join(ways: &[Facts]) -> Facts {
        let mut joined = ways.first().cloned().unwrap_or_default();
        if let [_, others @ ..] = ways
            && !others.is_empty()
        {
            others.iter().for_each(|way| _ = joined.keep_shared_with(way));
            let own = |way: &Facts| Claim::all(way.claims.iter().filter(|it| !joined.claims.contains(it)).cloned());
            let either = Claim::any(ways.iter().map(own));
            if !either.is_larger_than(MAX_ALTERNATIVES_SIZE) {
                joined.assume(&Claim::any_shortened([either]));
            }
        }
        joined
    }

    /// True if less is known than before.
    pub(crate) fn keep_shared_with(&mut self, other: &Facts) -> bool {
        let before = self.claims.len() + self.values.len();
        self.claims.retain(|it| other.claims.contains(it));
        self.values.retain(|it| other.values.contains(it));
        self.inputs.merge(&other.inputs) || self.claims.len() + self.values.len() < before
    }
}
