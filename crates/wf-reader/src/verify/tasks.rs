//! Requests, and which task a value is for.

use wf_engine::{Command, Fills, Question, Repair};
use wf_lang::{Flow, Json, Name, Type};

use super::Verifier;
use crate::{Claim, Given, Request, When, scalar};

/// A request that stands, before it is known how it relates to the message's other acts.
pub(super) struct Wanted<'a> {
    flow: &'a Flow,
    fill: Fills,
    when: When,
    is_another: bool,
    words: Option<String>,
}

impl<'a> Verifier<'a> {
    /// The values for a task that has yet to begin.
    pub(super) fn values_for(&mut self, flow: &'a Flow, given: &[Given]) -> Fills {
        let slots = self.menu.workflow.slots_of(flow);
        // A model repeats who the user is, long after that is settled.
        let is_settled =
            |it: &&Given| self.menu.settled.contains(&&it.slot) && matches!(it.claim, Claim::Quoted { .. });
        let given: Vec<Given> = given.iter().filter(|it| !is_settled(it)).cloned().collect();
        let mut fill = self.values(&given, |name| {
            let slot = slots.iter().find(|it| it.0 == name).map(|(_, it)| (&it.ty, it.chosen));
            slot.or(flow.params.get(name).filter(|it| !it.fact).map(|it| (&it.ty, false)))
        });
        self.mark_new_records(&mut fill, &slots);
        fill
    }

    /// Takes out the values that its flow has no slot for, such as the user's email beside a request that needs none.
    pub(super) fn foreign_values(&self, request: &mut Request) -> Vec<Given> {
        let Some(flow) = self.menu.workflow.flows.get(&request.flow).filter(|_| !self.menu.running) else {
            return vec![];
        };
        let slots = self.menu.workflow.slots_of(flow);
        let is_foreign = |given: &mut Given| {
            let is_own = slots.iter().any(|it| *it.0 == given.slot) || flow.params.contains_key(&given.slot);
            !is_own && !self.menu.settled.contains(&&given.slot) && matches!(given.claim, Claim::Quoted { .. })
        };
        request.values.extract_if(.., is_foreign).collect()
    }

    pub(super) fn request(&mut self, request: &Request) {
        let proposed = if let Question::Proposal(flows) = self.menu.question { flows } else { &[] };
        let is_offered =
            |flow: &&Flow| proposed.contains(&flow.name) || self.menu.flows.iter().any(|it| it.name == flow.name);
        let Some(flow) = self.menu.workflow.flows.get(&request.flow).filter(is_offered) else {
            return self.dropped.push(format!("{}: no such flow can be started", wf_text::clip(&request.flow, 80)));
        };
        let fill = self.values_for(flow, &request.values);
        let words = self.evidence.verbatim(&request.quote).map(str::to_owned);
        let earlier = || self.wanted.iter().filter(|it| it.flow.name == flow.name);
        // A model that repeats itself has not been asked twice.
        if earlier().any(|it| it.fill == fill && (it.words == words || !request.is_another)) {
            return;
        }
        let is_another = request.is_another || earlier().next().is_some();
        self.wanted.push(Wanted { flow, fill, when: request.when, is_another, words });
    }

    /// Values that the reader gave to no request. Each is for the task at hand if that has the slot.
    pub(super) fn give(&mut self, given: Vec<Given>) {
        let menu = self.menu;
        let is_at_hand = |it: &Given| {
            let is_local = matches!(it.claim, Claim::Parsed(_));
            self.on_menu(&it.slot).is_some() && (menu.running || self.wanted.is_empty()) || is_local
        };
        let (mut own, others): (Vec<Given>, Vec<Given>) = given.into_iter().partition(is_at_hand);
        own.retain(|it| match &it.claim {
            Claim::Quoted { value, .. } => !menu.settled.contains(&&it.slot) || self.evidence.is_in_message(value),
            _ => true,
        });
        let slots: Vec<_> = menu.slots.iter().map(|it| (&it.name, it.slot)).collect();
        let of_flow = menu.flow.map(|flow| menu.workflow.slots_of(flow)).unwrap_or_default();
        let mut fills = self.values(&own, |name| {
            slots.iter().chain(&of_flow).find(|it| it.0 == name).map(|(_, it)| (&it.ty, it.chosen))
        });
        let is_being_completed = |record: &Name| {
            let is_asked = |name: &str| menu.slots.iter().any(|it| *it.name == *name && it.asked.is_some());
            !is_asked(record)
                && menu.slots.iter().any(|it| it.asked.is_some() && it.name.starts_with(&format!("{record}.")))
        };
        fills.retain(|slot, value| !self.only_restates(slot, value));
        self.mark_new_records(&mut fills, &slots);
        fills.retain(|slot, value| !value.is_null() || !is_being_completed(slot));
        self.share_identity(&fills);
        // A record's own key comes before its fields', so it is taken back before they are given.
        self.commands.extend(fills.into_iter().map(|(slot, value)| Command::Fill { slot, value }));
        self.give_elsewhere(&others);
    }

    /// Who the user is holds for every task, so a request that comes before they are identified does not ask again.
    fn share_identity(&mut self, given: &Fills) {
        let workflow = self.menu.workflow;
        let earlier = self.menu.slots.iter().filter_map(|it| Some((&it.name, it.value?)));
        let known: Vec<(&Name, &Json)> = given.iter().chain(earlier).filter(|it| !it.1.is_null()).collect();
        for wanted in self.wanted.iter_mut().filter(|_| self.menu.running) {
            let identifying =
                workflow.family(&wanted.flow.name).filter(|it| it.fixed_results(workflow).next().is_some());
            for (name, _) in identifying.flat_map(|it| &it.slots).filter(|it| !it.1.chosen) {
                if let Some((_, value)) = known.iter().find(|it| it.0 == name && !self.menu.settled.contains(&name)) {
                    wanted.fill.entry(name.clone()).or_insert_with(|| (*value).clone());
                }
            }
        }
    }

    /// "Yes, order W1000001" gives nothing new, and nor does the city of an address that is being confirmed.
    fn only_restates(&mut self, slot: &Name, value: &Json) -> bool {
        let Some(on_menu) = self.on_menu(slot).filter(|_| self.says_yes) else { return false };
        let canonical = on_menu.slot.ty.decode(value).map_or_else(|_| value.clone(), |it| it.to_json());
        let is_shown = value.as_str().is_some_and(|it| self.menu.wording.to_lowercase().contains(&it.to_lowercase()));
        let restates = on_menu.value.map_or(is_shown, |held| *held == canonical);
        self.has_restated |= restates;
        restates
    }

    /// An email by itself is for a request in the same message, or else for the one flow that asks for it.
    fn give_elsewhere(&mut self, given: &[Given]) {
        if given.is_empty() {
            return;
        }
        let workflow = self.menu.workflow;
        let takes = |flow: &Flow| given.iter().any(|it| workflow.slots_of(flow).iter().any(|slot| *slot.0 == it.slot));
        let owns = |flow: &&Flow| given.iter().all(|it| flow.slots.contains_key(&it.slot));
        let owners: Vec<&Flow> = self.menu.flows.iter().copied().filter(owns).collect();
        if let Some(at) = self.wanted.iter().position(|it| takes(it.flow)) {
            let fill = self.values_for(self.wanted[at].flow, given);
            self.wanted[at].fill.extend(fill);
        } else if let ([first, others @ ..], false) = (&owners[..], self.menu.running) {
            let fill = self.values_for(first, given);
            match others {
                _ if fill.is_empty() => {}
                [] => self
                    .wanted
                    .insert(0, Wanted { flow: first, fill, when: When::Aside, is_another: false, words: None }),
                _ => self
                    .commands
                    .push(Command::Clarify { flows: owners.iter().map(|it| it.name.clone()).collect(), fill }),
            }
        } else {
            self.dropped.extend(given.iter().map(|it| format!("{}: no task at hand has this slot", it.slot)));
        }
    }

    /// Signing in is no task of its own beside one that signs the user in anyway.
    pub(super) fn merge_steps(&mut self) {
        let workflow = self.menu.workflow;
        let runs = |outer: &Flow, inner: &Flow| outer.name != inner.name && outer.family.contains(&inner.name);
        let mut at = 0;
        while at < self.wanted.len() {
            let step = self.wanted[at].flow;
            let is_under_way = self.menu.running
                && self.menu.flow.is_some_and(|it| runs(it, step))
                && self.menu.slots.iter().any(|it| it.asked.is_some() && step.slots.contains_key(&it.name));
            let loads = |view: &Name| workflow.views.get(view).and_then(|it| workflow.flows.get(it.flow.as_ref()?));
            let fill = self.wanted[at].fill.clone();
            let query = self.commands.iter_mut().find_map(|it| match it {
                Command::Query(query) if loads(&query.view).is_some_and(|it| runs(it, step)) => Some(query),
                _ => None,
            });
            let has_query = query.map(|it| it.fill.extend(fill.clone())).is_some();
            if is_under_way {
                self.commands.extend(fill.into_iter().map(|(slot, value)| Command::Fill { slot, value }));
            } else if let Some(outer) = self.wanted.iter_mut().find(|it| runs(it.flow, step)) {
                outer.fill.extend(fill);
            } else if !has_query {
                at += 1;
                continue;
            }
            self.wanted.remove(at);
        }
    }

    /// Adds the requests to the commands. `agreement` is the answer that the message gives to the pending question.
    pub(super) fn start_tasks(&mut self, agreement: Option<bool>, asks_for_more: bool) {
        let is_answering = self.changes_the_task();
        let stops = self.commands.iter().any(|it| matches!(it, Command::Repair(Repair::Cancel | Repair::CancelAll)));
        let mut is_first = true;
        for Wanted { flow, fill, when, is_another, words } in std::mem::take(&mut self.wanted) {
            let is_running = self.menu.running && self.menu.flow.is_some_and(|it| it.name == flow.name);
            let is_open = self.menu.tasks.iter().any(|it| it.flow.name == flow.name);
            let another = is_another || is_running && (agreement == Some(false) || asks_for_more);
            let later = when == When::Afterwards || self.says_yes;
            if !another && self.repeats_the_last(flow, &fill) {
                self.commands.push(Command::Again { flow: flow.name.clone(), fill });
                continue;
            }
            // It is waiting its turn already.
            if !another && is_open && !stops && fill.is_empty() && (!is_first || later && !is_running) {
                self.has_restated = true;
                continue;
            }
            let is_left = self.menu.running && !is_running && !is_answering && !stops && agreement.is_none();
            if is_first && is_left && when == When::Now && !later {
                self.commands.push(Command::Leave);
            }
            self.commands.push(Command::Start { flow: flow.name.clone(), fill, another, later, words });
            is_first = false;
        }
    }

    /// Whether it asks for just what the last task has written.
    fn repeats_the_last(&self, flow: &Flow, fill: &Fills) -> bool {
        let is_same = |(name, value): (&Name, &Json)| {
            self.on_menu(name)
                .is_some_and(|it| it.slot.ty.decode(value).ok().map(|it| it.to_json()).as_ref() == it.value)
        };
        // The same reason or the same email may go with another order.
        let names_a_thing = |name: &Name| {
            let is_label =
                self.on_menu(name).is_none_or(|it| matches!(scalar(&it.slot.ty), Type::Enum(_) | Type::Bool));
            !is_label && !self.menu.workflow.personal.customer.contains(name)
        };
        matches!(self.menu.question, Question::Open { wrote: true })
            && self.menu.flow.is_some_and(|it| it.name == flow.name)
            && fill.keys().any(names_a_thing)
            && fill.iter().all(is_same)
    }
}
