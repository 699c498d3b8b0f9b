//! Whose session it is. Anybody can type anybody's email, so a value counts only once the workflow has accepted it.

mod checks;

use std::collections::{BTreeMap, BTreeSet};

use wf_engine::{Event, Glimpse, Step, Typed};
use wf_lang::{Action, Exit, Json, Name, Value, Workflow};

use crate::Recording;
use crate::personal::{declared, given, leaves};
use checks::{Checks, Spot, Verdict};

/// The texts and numbers in a value, as they are compared.
type Identity = BTreeSet<String>;

/// Each name that is marked `customer`, with the values that it has had in a session.
#[derive(Debug, Default)]
pub struct Customers {
    accepted: BTreeMap<Name, BTreeSet<Identity>>,
    /// Accepted or not.
    seen: Identity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Theirs,
    /// Their value was given and not accepted, or another customer's was accepted too.
    Doubtful,
    NotTheirs,
}

/// Case and the spaces around it do not count.
pub fn customer_key(text: &str) -> String {
    text.trim().to_lowercase()
}

fn identity(value: &Json) -> Identity {
    let mut found = BTreeSet::new();
    leaves(value, &mut found);
    found.iter().map(|it| customer_key(it)).collect()
}

impl Customers {
    pub fn ownership(&self, customer: &str) -> Ownership {
        let customer = customer_key(customer);
        if self.owners().contains(&customer) {
            Ownership::Theirs
        } else if self.seen.contains(&customer) {
            Ownership::Doubtful
        } else {
            Ownership::NotTheirs
        }
    }

    /// The values by which its one customer is known. None if it has served several.
    pub fn owners(&self) -> BTreeSet<String> {
        let shared = |values: &BTreeSet<Identity>| values.iter().cloned().reduce(|one, other| &one & &other);
        let by_name: Vec<Identity> = self.accepted.values().filter_map(shared).collect();
        if by_name.iter().any(Identity::is_empty) {
            return BTreeSet::new();
        }
        by_name.into_iter().flatten().collect()
    }

    /// Nobody has said who they are.
    pub fn is_anonymous(&self) -> bool {
        self.seen.is_empty()
    }

    /// The values that were accepted for names that are not `hidden`.
    pub(crate) fn accepted(&self, hidden: &BTreeSet<&Name>) -> BTreeSet<&String> {
        self.accepted.iter().filter(|it| !hidden.contains(it.0)).flat_map(|it| it.1).flatten().collect()
    }

    /// Accepted or not.
    pub(crate) fn seen(&self) -> &BTreeSet<String> {
        &self.seen
    }

    fn accept(&mut self, name: &Name, value: Identity) {
        if !value.is_empty() {
            self.seen.extend(value.iter().cloned());
            self.accepted.entry(name.clone()).or_default().insert(value);
        }
    }
}

/// A value that a task holds, on its way through the checks.
#[derive(Default)]
struct Claim {
    value: Identity,
    passed: BTreeSet<Spot>,
    has_matched: bool,
    /// By the latest check.
    has_failed: bool,
    /// The task has no check for it, and no other task had.
    is_unchecked: bool,
}

struct Judge<'a> {
    names: &'a BTreeSet<Name>,
    customers: Customers,
    /// By version, task and name.
    checks: BTreeMap<(Name, Name, Name), Checks>,
    /// By task and name.
    claims: BTreeMap<(Name, Name), Claim>,
    /// The values that some task has had a check for.
    checked: BTreeSet<Identity>,
    was_in_sub_flow: bool,
}

impl Judge<'_> {
    fn see(&mut self, workflow: &Workflow, glimpse: &Glimpse<'_>) {
        let Some((task, _)) = glimpse.session.places().next() else { return };
        let is_outermost = glimpse.session.places().count() == 1;
        let has_returned = std::mem::replace(&mut self.was_in_sub_flow, !is_outermost);
        if is_outermost && !has_returned && glimpse.at == glimpse.flow.start && glimpse.exit.is_none() {
            // Another task of this flow, or a second run of this one, has the checks before it.
            self.claims.retain(|(own, _), claim| own != task || claim.is_unchecked);
        }
        for name in self.names {
            let checks = (self.checks.entry((workflow.hash.clone(), task.clone(), name.clone())))
                .or_insert_with(|| Checks::of(workflow, task, name));
            let (key, stored) = ((task.clone(), name.clone()), workflow.session.get(name));
            let held = glimpse.scope.get(name).map(|it| identity(&it.to_json())).unwrap_or_default();
            // The author's own first value needs no check, and neither does one that can never change.
            match stored.map(|it| (it.fixed, glimpse.session.value(name).is_some())) {
                Some((_, false)) if !glimpse.state.reads.contains(name) => continue,
                Some((_, false) | (true, _)) => {
                    self.customers.accept(name, held);
                    continue;
                }
                _ => {}
            }
            let is_asked = matches!(&glimpse.state.action, Action::Ask(ask) if ask.form.asks_for(name));
            if !held.is_empty() && (is_asked || self.claims.get(&key).is_none_or(|it| it.value != held)) {
                self.customers.seen.extend(held.iter().cloned());
                self.checked.extend((!checks.is_empty()).then(|| held.clone()));
                let is_unchecked = !self.checked.contains(&held);
                self.claims.insert(key.clone(), Claim { value: held, is_unchecked, ..Claim::default() });
            }
            let Some(claim) = self.claims.get_mut(&key) else { continue };
            if let Some(verdict) = checks.verdict(glimpse, claim.has_matched) {
                claim.has_failed = verdict == Verdict::Failed;
                claim.has_matched |= verdict == Verdict::Matched;
                claim.passed.extend((!claim.has_failed).then(|| (glimpse.flow.name.clone(), glimpse.at)));
            }
            let (action, is_before) = (&glimpse.state.action, glimpse.exit.is_none());
            let is_final = match action {
                Action::End { .. } => is_outermost,
                Action::Handoff { .. } | Action::Approve(_) | Action::Wait(_) => true,
                _ => workflow.writes(action) && glimpse.exit == Some(Exit::Next),
            };
            let is_accepted = if claim.is_unchecked {
                // Until then, it may be corrected.
                is_final
            } else if claim.passed.is_empty() {
                false
            } else {
                let is_pause = is_before && matches!(action, Action::Ask(_) | Action::Listen(_) | Action::Confirm(_));
                fixes_a_value(workflow, glimpse)
                    || (is_final || is_pause) && !checks.is_ahead(workflow, glimpse, &claim.passed)
            };
            if is_accepted && !claim.has_failed {
                self.customers.accept(name, claim.value.clone());
            }
        }
    }
}

/// Setting a `fixed` value is how a workflow says that it now knows who this is.
fn fixes_a_value(workflow: &Workflow, glimpse: &Glimpse<'_>) -> bool {
    let name = match &glimpse.state.action {
        Action::Set { name, .. } => Some(name),
        Action::Call(call) => call.into.as_ref(),
        Action::Run(run) => run.into.as_ref(),
        _ => None,
    };
    let is_fixed = |name: &Name| {
        workflow.session.get(name).is_some_and(|it| it.fixed)
            && glimpse.scope.get(name).is_some_and(|it| it != Value::None)
    };
    glimpse.exit == Some(Exit::Next) && name.is_some_and(is_fixed)
}

impl Recording {
    pub(crate) fn customer_names(&self) -> BTreeSet<Name> {
        self.versions().into_iter().flat_map(|it| &it.personal.customer).cloned().collect()
    }

    /// Whatever the marked names have held. With its inputs, that is all that [`customers`](Self::customers) can find,
    /// and it takes much less work.
    pub fn customer_values(&self) -> BTreeSet<String> {
        let (names, mut values) = (self.customer_names(), Vec::new());
        if names.is_empty() {
            return BTreeSet::new();
        }
        self.watch(|_, glimpse| {
            values.extend(names.iter().filter_map(|name| glimpse.scope.get(name)));
            values.dedup();
        });
        let first_values = self.records.iter().take(1).flat_map(|it| &it.0.session).filter(|it| names.contains(it.0));
        values.iter().chain(first_values.map(|it| &it.1.initial)).flat_map(|it| identity(&it.to_json())).collect()
    }

    /// `None` if no name is marked.
    pub fn customers(&self) -> Option<Customers> {
        let names = self.customer_names();
        if names.is_empty() {
            return None;
        }
        let (customers, checks, claims, checked) = Default::default();
        let mut judge = Judge { names: &names, customers, checks, claims, checked, was_in_sub_flow: false };
        self.watch(|workflow, glimpse| judge.see(workflow, glimpse));
        let mut customers = judge.customers;
        for ((_, name), claim) in judge.claims.into_iter().filter(|it| it.1.is_unchecked && !it.1.has_failed) {
            customers.accept(&name, claim.value);
        }
        for (_, event) in self.events() {
            let values = given(event).into_iter().filter(|it| names.contains(declared(it.0)));
            customers.seen.extend(values.flat_map(|it| identity(it.1)));
        }
        for Step(event, _) in self.steps() {
            // A backend vouches for what it sends as a fact.
            if let Event::Message { facts, .. } | Event::Typed(Typed { facts, .. }) = event {
                facts.iter().filter(|it| names.contains(it.0)).for_each(|it| customers.accept(it.0, identity(it.1)));
            }
        }
        let first_values =
            self.records.first().into_iter().flat_map(|it| &it.0.session).filter(|it| names.contains(it.0));
        for (name, value) in first_values {
            if !customers.accepted.contains_key(name) {
                customers.accept(name, identity(&value.initial.to_json()));
            }
        }
        Some(customers)
    }
}
