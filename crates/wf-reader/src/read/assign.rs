//! Which task each of a message's values is for: the running one, the last one, or one that the message starts.

use std::ops::Range;

use wf_engine::{Command, Doubt, Fills, MenuSlot, Question};
use wf_lang::{Flow, Json, Name, Slot, Type, Word};

use super::mentions::Mention;
use super::roles::{Span, takes_enum};
use super::senses::Sense;
use super::{Message, fill, scalar};
use crate::classify::Meaning;
use crate::context::Stance;
use wf_text::words::Kind;

/// A value, the clause that it stands in, and the slots that it could fill.
pub(super) struct Given {
    clause: usize,
    value: Option<Json>,
    pub(super) slots: Vec<Name>,
    /// The words around it were not understood, so it is said back and not taken.
    is_unsure: bool,
}

impl Given {
    pub(super) fn of(slot: &Name, value: Option<Json>) -> Self {
        Self { clause: 0, value, slots: vec![slot.clone()], is_unsure: false }
    }
}

/// A flow that the message asks for, from this clause on.
pub(super) struct Request<'a> {
    pub(super) flow: &'a Flow,
    pub(super) clause: usize,
}

impl<'a> Message<'a> {
    pub(super) fn given(&self, senses: &[Sense], requests: &[Request<'a>]) -> Vec<Given> {
        let (mut given, bystanders) = (Vec::new(), self.bystanders(senses, requests));
        for (clause, (span, sense)) in self.clauses.iter().zip(senses).enumerate() {
            let tokens = self.tokens[span.tokens.clone()].iter().filter(|_| !span.is_whole);
            let mentions = tokens
                .filter_map(|token| if let Kind::Value(index) = token.kind { self.mentions.get(index) } else { None });
            // "Don't refund W1, refund W2" gives one order, and so does "don't cancel W1, just tell me where it is".
            let is_replaced = |slots: &[Name]| {
                !sense.refused.is_empty() && self.mentions.iter().filter(|it| it.slots == slots).count() > 1
            };
            given.extend(
                mentions
                    .filter(|it| !it.withdrawn && !is_replaced(&it.slots) && !bystanders.contains(&it.range.start))
                    .filter(|it| matches!(it.stance, Stance::Gives | Stance::Unclear))
                    .map(|it| Given {
                        clause,
                        value: it.value.clone(),
                        slots: it.slots.clone(),
                        is_unsure: it.stance == Stance::Unclear,
                    }),
            );
            let placed = if span.is_whole { vec![] } else { self.labels_by_role(&span.tokens) };
            for (label, value, slots) in placed.iter().filter(|it| it.0.stance == Stance::Gives).cloned() {
                given.push(Given { clause, value: Some(value), slots, is_unsure: label.stance == Stance::Unclear });
            }
            // A clause that only hints at a value yields to one that states another.
            let is_outdone = |of: &Name, score: f32| {
                senses.iter().flat_map(|it| &it.variants).any(|it| it.0 == *of && it.2 > score + 0.15)
            };
            for (of, value, _) in sense.variants.iter().filter(|it| !is_outdone(&it.0, it.2)) {
                let own = |it: &&Span| {
                    span.tokens.contains(&it.tokens.start) && it.label.as_ref().is_some_and(|it| it.0 == *of)
                };
                let labels: Vec<&Span> = self.spans.iter().filter(own).collect();
                let is_against = |it: &&Span| !matches!(it.stance, Stance::Gives | Stance::Unclear);
                let mut named =
                    labels.iter().copied().filter(|it| it.label.as_ref().is_some_and(|it| it.1 == *value)).peekable();
                if named.peek().is_some() && named.all(|it| is_against(&it)) || placed.iter().any(|it| own(&it.0)) {
                    continue;
                }
                let asked: Vec<Name> = self
                    .asked()
                    .iter()
                    .filter(|it| takes_enum(it.slot, of))
                    .take(1)
                    .map(|it| it.name.clone())
                    .collect();
                let is_asked = !asked.is_empty();
                let slots = if is_asked { asked } else { self.slots_of_enum(of) };
                // A label that was not asked for may be about something else: "to her savings account".
                let is_unsure = self.is_in_task()
                    && !is_asked
                    && !labels.is_empty()
                    && labels.iter().all(|it| it.stance != Stance::Gives);
                given.push(Given { clause, value: Some(Json::from(&**value)), slots, is_unsure });
            }
        }
        self.add_texts(&mut given);
        let by_role = self.named_by_role().into_iter().map(|(slot, value, span)| (slot, value, span.tokens.start));
        for (slot, value, start) in by_role.chain(self.named_outright()) {
            let clause = self.clauses.iter().position(|it| it.tokens.contains(&start)).unwrap_or(0);
            if given.iter().all(|it| !it.slots.contains(&slot)) {
                given.push(Given { clause, ..Given::of(&slot, Some(value)) });
            }
        }
        given
    }

    /// "Two grown-ups and three kids", where two counts are open and no word says which is which. They are matched in
    /// order, and said back.
    pub(super) fn counts_in_order(&self) -> Option<Vec<Command>> {
        let is_count =
            |it: &&MenuSlot<'_>| it.value.is_none() && !it.slot.chosen && matches!(it.slot.ty.required(), Type::Int(_));
        let asked = self.asked().into_iter().next().filter(is_count)?;
        let is_loose = |it: &&Mention| {
            it.slots.contains(&asked.name) && !it.withdrawn && matches!(it.stance, Stance::Gives | Stance::Unclear)
        };
        let counts: Vec<&Json> = self
            .mentions
            .iter()
            .filter(is_loose)
            .filter(|it| !it.is_named)
            .filter_map(|it| it.value.as_ref())
            .collect();
        let others =
            self.menu.slots.iter().filter(is_count).filter(|it| it.name != asked.name && !it.name.contains('/'));
        let open: Vec<&MenuSlot<'_>> = [asked].into_iter().chain(others).collect();
        let is_plain = counts.len() == self.mentions.len() && !self.has(Word::Or) && !self.has(Word::Correction);
        let doubt = |(slot, count): (&&MenuSlot<'_>, &Json)| Command::Doubt {
            slot: slot.name.clone(),
            why: Doubt::Unsure(count.clone()),
        };
        (is_plain && counts.len() > 1 && counts.len() == open.len())
            .then(|| open.iter().zip(counts).map(doubt).collect())
    }

    /// Adds a record that is spelt out, and a person's names. A zip code beside the one is not for the other.
    fn add_texts(&self, given: &mut Vec<Given>) {
        let (record, names) = (self.spelt_out(), self.introduced(&self.all_slots(), false));
        if record.is_some() || !names.is_empty() {
            given.iter_mut().for_each(|it| it.slots.retain(|slot| !slot.contains('.')));
        }
        if let Some(record) = record {
            let clause = self.clauses.iter().position(|it| it.tokens.contains(&record.tokens.start)).unwrap_or(0);
            let is_inside = |it: &Given| {
                let clause = &self.clauses[it.clause].tokens;
                let is_number = it
                    .value
                    .as_ref()
                    .and_then(Json::as_str)
                    .is_some_and(|it| it.starts_with(char::is_numeric) && !it.contains('@'));
                is_number && clause.start < record.tokens.end && record.tokens.start < clause.end
            };
            given.retain(|it| !is_inside(it));
            let field = |(name, value)| Given {
                clause,
                value: Some(value),
                slots: vec![format!("{}.{name}", record.slot).into()],
                is_unsure: false,
            };
            given.extend(record.fields.clone().into_iter().map(field));
        }
        given.extend(names.into_iter().map(|(slot, value)| Given::of(&slot, Some(value))));
    }

    /// Where the ids start that a request only mentions: the first of "W1 is fine but W2 is broken, refund it".
    /// Among several, an id is meant if it stands in the request, has a reason, or is one of a list.
    fn bystanders(&self, senses: &[Sense], requests: &[Request<'a>]) -> Vec<usize> {
        let (mut meant, mut others, mut is_list_open) = (Vec::new(), Vec::new(), false);
        for (clause, sense) in self.clauses.iter().zip(senses).filter(|it| !it.0.is_whole) {
            let tokens = &self.tokens[clause.tokens.clone()];
            let id_at = |at: usize| {
                if let Kind::Value(index) = tokens[at].kind { Some((at, &self.mentions[index])) } else { None }
            };
            let ids: Vec<_> = (0..tokens.len()).filter_map(id_at).filter(|it| !it.1.stand_in.is_empty()).collect();
            let is_request = matches!(&sense.intent, Some((Meaning::Flow(flow), _)) if requests.iter().any(|it| it.flow.name == *flow));
            let divider = self.tokens[..clause.tokens.start].last();
            let goes_on = divider
                .is_some_and(|it| it.word == "," || it.kind == Kind::Word && !self.words[Word::Contrast].has(it));
            let is_remark = ids.iter().any(|(at, _)| self.words[Word::Becomes].leading(&tokens[at + 1..]) > 0);
            let is_listed = !is_remark && (is_list_open && goes_on || self.words.content(tokens).is_empty());
            is_list_open = is_request || !sense.variants.is_empty() || is_listed;
            if is_list_open { &mut meant } else { &mut others }.extend(ids.into_iter().map(|it| it.1));
        }
        others.retain(|other| !requests.is_empty() && meant.iter().any(|it| it.slots == other.slots && !it.withdrawn));
        others.into_iter().map(|mention| mention.range.start).collect()
    }

    /// Gives each value to the running task or to a flow that the message starts.
    pub(super) fn assign(&self, requests: &[Request<'a>], given: &[Given]) -> Vec<Command> {
        let is_current = |flow: &Flow| self.menu.flow.is_some_and(|it| it.name == flow.name);
        let first_request = requests.first().map_or(usize::MAX, |it| it.clause);
        let answers_question =
            |it: &&Given| it.clause < first_request && self.asked().iter().any(|slot| it.slots.contains(&slot.name));
        let mut commands = Vec::new();
        let mut given: Vec<&Given> = given.iter().collect();
        if let Some(current) = self.menu.flow.filter(|_| !requests.iter().any(|it| is_current(it.flow))) {
            let (own, others) = given.into_iter().partition(|it| requests.is_empty() || answers_question(it));
            let mut own: Vec<&Given> = own;
            own.retain(|it| self.is_in_task() || !it.slots.iter().all(|it| self.menu.settled.contains(&it)));
            commands.extend(self.commands_for(current, &own, &[], false).into_iter().flatten());
            given = others;
        }
        for (index, request) in requests.iter().enumerate() {
            let clauses =
                if index == 0 { 0 } else { request.clause }..requests.get(index + 1).map_or(usize::MAX, |it| it.clause);
            let (own, shared): (Vec<&Given>, _) = given.iter().partition(|it| clauses.contains(&it.clause));
            let referred = if own.iter().chain(&shared).any(|it| self.names_subject(it)) {
                vec![]
            } else {
                self.referred_to(request)
            };
            let shared: Vec<&Given> = shared
                .into_iter()
                .chain(referred.iter().filter(|it| given.iter().all(|given| given.slots != it.slots)))
                .collect();
            commands.extend(self.commands_for(request.flow, &own, &shared, true).into_iter().flatten());
        }
        commands
    }

    fn names_subject(&self, given: &Given) -> bool {
        self.menu
            .slots
            .iter()
            .any(|it| given.slots.contains(&it.name) && matches!(it.slot.ty.required(), Type::Pattern(_)))
    }

    /// "Cancel it" means what the last task was about, so that task's ids and emails serve again.
    fn referred_to(&self, request: &Request<'a>) -> Vec<Given> {
        let refers = self.words[Word::Same].occurs_in(&self.tokens[self.clauses[request.clause].tokens.clone()])
            && !self.has(Word::Different)
            && !matches!(self.menu.question, Question::Open { wrote: true })
            && self.menu.flow.is_some_and(|flow| flow.name != request.flow.name);
        let identifying = self
            .menu
            .slots
            .iter()
            .filter(|it| refers && matches!(it.slot.ty.required(), Type::Pattern(_) | Type::Email));
        identifying
            .filter_map(|it| Some(Given { clause: request.clause, ..Given::of(&it.name, Some(it.value?.clone())) }))
            .collect()
    }

    /// `shared` values stand with another request, and serve this one where it has none of its own.
    pub(super) fn commands_for(
        &self,
        flow: &'a Flow,
        own: &[&Given],
        shared: &[&Given],
        is_requested: bool,
    ) -> Option<Vec<Command>> {
        let slots = self.menu.workflow.slots_of(flow);
        // The first id is what an instance is about, so two of them make two instances.
        let subject = slots
            .iter()
            .find(|it| matches!(it.1.ty.required(), Type::Pattern(_)))
            .map(|it| it.0)
            .filter(|_| self.menu.flows.iter().any(|it| it.name == flow.name));
        let is_current = self.menu.flow.is_some_and(|it| it.name == flow.name);
        let held =
            |name: &Name| self.menu.slots.iter().find(|it| is_current && it.name == *name).and_then(|it| it.value);
        let names_another = slots.iter().any(|it| Some(it.0) == subject && self.is_called_different(it.1));
        let corrects = self.has(Word::Correction) || self.mentions.iter().any(|it| it.withdrawn);
        let adds = self.has(Word::Also) && !corrects;
        let (mut instances, mut doubts) = (vec![Fills::new()], Vec::new());
        for (name, slot) in
            slots.iter().filter(|it| Some(it.0) == subject).chain(slots.iter().filter(|it| Some(it.0) != subject))
        {
            // A value that fits two slots goes to neither, unless only one of them is the flow's own.
            let is_rival =
                |other: &Name| other != *name && (flow.slots.contains_key(other) || !flow.slots.contains_key(*name));
            let of = |given: &[&Given]| {
                let is_only = |it: &Given| {
                    it.slots.contains(name)
                        && !slots.iter().any(|other| is_rival(other.0) && it.slots.contains(other.0))
                };
                let mut values: Vec<Option<Json>> = Vec::new();
                // Of "3 bedrooms and 2 baths", one counts what is asked for. Of "2 adults and 2 kids", both may.
                let is_settled = |it: &Given| {
                    let is_named = || self.mentions.iter().any(|found| found.is_named && found.value == it.value);
                    !it.is_unsure && (!matches!(scalar(&slot.ty), Type::Int(_)) || is_named())
                };
                let has_sure = !corrects && !self.has(Word::Or) && given.iter().any(|it| is_only(it) && is_settled(it));
                given.iter().filter(|it| is_only(it) && !(has_sure && it.is_unsure)).for_each(|it| {
                    values.extend(Some(it.value.clone()).filter(|it| adds_up(slot) || !values.contains(it)))
                });
                values
            };
            let borrowed = || {
                Some(of(shared))
                    .filter(|it| it.len() == 1 && !(Some(*name) == subject && names_another))
                    .unwrap_or_default()
            };
            let values = Some(of(own)).filter(|it| !it.is_empty()).unwrap_or_else(borrowed);
            let doubt = |why| Command::Doubt { slot: (*name).clone(), why };
            let mut sources =
                own.iter().chain(shared).filter(|it| it.slots.contains(name) && values.contains(&it.value));
            if let ([Some(value)], true) = (&values[..], sources.all(|it| it.is_unsure)) {
                // Any other slot is asked for in its turn.
                let is_at_stake = self
                    .menu
                    .slots
                    .iter()
                    .any(|it| it.name == **name && (it.asked.is_some() || it.value.is_some_and(|it| it != value)));
                doubts.extend(
                    (is_current && self.is_in_task() && is_at_stake).then(|| doubt(Doubt::Unsure(value.clone()))),
                );
                continue;
            }
            let Some(mut values) = values.into_iter().collect::<Option<Vec<Json>>>() else {
                doubts.push(doubt(self.doubt_about(scalar(&slot.ty))));
                continue;
            };
            if values.len() > 1 && corrects {
                values.retain(|value| Some(value) != held(name));
            }
            if matches!(slot.ty.required(), Type::List(_)) && !values.is_empty() {
                values = vec![Json::Array(values)];
            }
            match values.len() {
                _ if values.iter().any(|value| slot.ty.decode(value).is_err()) => doubts.push(doubt(Doubt::Invalid)),
                0 => continue,
                2.. if self.has(Word::Or) => doubts.push(doubt(Doubt::Ambiguous)),
                count @ 2.. if Some(*name) == subject && !corrects => {
                    instances = values.into_iter().take(count).map(|it| Fills::from([((*name).clone(), it)])).collect()
                }
                count if count == instances.len() => {
                    instances.iter_mut().zip(values).for_each(|(fills, it)| _ = fills.insert((*name).clone(), it))
                }
                count => match one_of(slot, values).filter(|_| count == 1 || !self.has(Word::Contrast)) {
                    Some(value) => {
                        instances.iter_mut().for_each(|fills| _ = fills.insert((*name).clone(), value.clone()))
                    }
                    None => doubts.push(doubt(Doubt::Ambiguous)),
                },
            }
        }
        let first = instances.first()?;
        let other_subject = subject
            .is_some_and(|name| held(name).is_some_and(|held| first.get(name).map_or(names_another, |it| it != held)));
        // "But it is broken", after a refusal, gives another value for what was just answered.
        let revises = !other_subject && first.iter().any(|(name, value)| held(name).is_some_and(|held| held != value));
        let continues = is_current
            && match self.menu.question {
                _ if adds && other_subject => false,
                _ if !self.is_in_task() => {
                    corrects && !first.is_empty() && !(is_requested && slots.iter().any(|it| it.1.chosen))
                        || (revises || !is_requested) && matches!(self.menu.question, Question::Open { wrote: false })
                }
                // A request that waits for somebody is not withdrawn on a guess.
                Question::Waiting => corrects,
                _ => true,
            };
        let is_implied = is_current && other_subject && !first.is_empty() && (adds || self.is_in_task());
        if !continues && !is_requested && !is_implied {
            return None;
        }
        let mut commands = doubts;
        for (index, fills) in instances.into_iter().enumerate() {
            if index == 0 && continues && (!fills.is_empty() || !is_requested || names_another || self.has(Word::Yes)) {
                commands.extend(fills.into_iter().map(|(name, value)| fill(&name, value)));
            } else {
                commands.push(Command::start(flow.name.clone(), fills, index > 0 || other_subject && !continues));
            }
        }
        Some(commands)
    }

    /// "The other order", "change my email".
    pub(super) fn is_called_different(&self, slot: &Slot) -> bool {
        let namings = self.words.naming(slot, &self.tokens);
        let reaches = |end: usize, start: usize| {
            (end..=end + 2).contains(&start)
                && self.words[Word::Filler].removed_from(&self.tokens[end..start]).is_empty()
        };
        // "The amount is wrong". "The amount is correct" has another sense of a word on the same list.
        let is_called_wrong = |cue: &Range<usize>, naming: &Range<usize>| {
            cue.start > naming.end
                && reaches(naming.end, cue.start)
                && self.words[Word::Correction].occurs_in(&self.tokens[cue.clone()])
                && self.tokens.get(cue.end).is_none_or(|it| it.kind == Kind::Break)
        };
        self.words[Word::Different]
            .find(&self.tokens)
            .any(|cue| namings.iter().any(|naming| reaches(cue.end, naming.start) || is_called_wrong(&cue, naming)))
    }
}

/// The only value. Of several values of an enum, as in "I don't want it because it is broken", the one declared first.
fn one_of(slot: &Slot, mut values: Vec<Json>) -> Option<Json> {
    match slot.ty.required() {
        Type::Enum(declared) => declared.variants.iter().map(|it| Json::from(&*it.name)).find(|it| values.contains(it)),
        _ => values.pop().filter(|_| values.is_empty()),
    }
}

/// Whether the same value twice is two values, as in "2 adults and 2 children".
pub(super) fn adds_up(slot: &Slot) -> bool {
    matches!(scalar(&slot.ty), Type::Int(_) | Type::Decimal(_) | Type::Money(..) | Type::Duration)
}
