//! From what the clauses mean and the values that they hold, to commands.

use wf_engine::{Command, Doubt, Fills, Question, Repair};
use wf_lang::{Flow, Json, Name, Slot, Type, Word};

use super::senses::Sense;
use super::{Message, fill, scalar};
use crate::classify::Meaning;
use crate::words::Kind;

/// A value, the clause that it stands in, and the slots that it could fill.
struct Given {
    clause: usize,
    value: Option<Json>,
    slots: Vec<Name>,
}

/// A flow that the message asks for, from this clause on.
struct Request<'a> {
    flow: &'a Flow,
    clause: usize,
}

impl<'a> Message<'a> {
    pub(super) fn commands(&self, senses: &[Sense]) -> Vec<Command> {
        if let Some(answers) = self.direct_answer(senses) {
            return answers;
        }
        let (mut requests, mut asides) = (Vec::<Request<'a>>::new(), Vec::new());
        for (clause, sense) in senses.iter().enumerate() {
            match sense.intent.as_ref().map(|it| &it.0) {
                Some(Meaning::Flow(name)) if requests.last().is_none_or(|it| it.flow.name != *name) => {
                    requests.extend(
                        self.menu.flows.iter().find(|flow| flow.name == *name).map(|flow| Request { flow, clause }),
                    );
                }
                Some(Meaning::Topic(topic)) => asides.push(Command::Topic(topic.clone())),
                Some(Meaning::Label(label, _)) => asides.push(Command::Label(label.clone())),
                Some(Meaning::Repair(Repair::Why)) => {
                    let named = self.menu.slots.iter().find(|it| {
                        !self.words.naming(it.slot, &self.tokens[self.clauses[clause].tokens.clone()]).is_empty()
                    });
                    asides.push(named.map_or(Command::Repair(Repair::Why), |it| Command::Why(it.name.clone())));
                }
                Some(Meaning::Repair(repair)) => asides.push(Command::Repair(*repair)),
                _ => {}
            }
        }
        self.drop_background(&mut requests, senses);
        let given = self.given(senses);
        let mut commands = self.assign(&requests, &given);
        if !commands
            .iter()
            .any(|it| matches!(it, Command::Start { flow, another, .. } if *another || !self.is_running(flow)))
        {
            commands.extend(self.named_texts().into_iter().chain(self.chosen_again(senses).map(|it| it.1)));
            let reopened = self.reopened(&commands, senses);
            commands.extend(reopened);
        }
        let turns_down = |sense: &Sense| sense.refused.iter().any(|flow| !self.is_in_task() || self.is_running(flow));
        let is_correction = commands.iter().any(|it| matches!(it, Command::Fill { .. }));
        let switches =
            self.is_in_task() && self.has(Word::Switch) && requests.iter().any(|it| !self.is_running(&it.flow.name));
        if (switches || senses.iter().any(turns_down))
            && !is_correction
            && (self.is_in_task() || commands.is_empty() && asides.is_empty())
        {
            asides.push(Command::Repair(Repair::Cancel));
        }
        if commands.is_empty() && asides.iter().all(is_courtesy) {
            commands.extend(self.last_resort(senses, &given, asides.is_empty()));
        }
        // A courtesy beside a request needs no answer of its own, and "scratch that" beside a value corrects it.
        let is_busy = !commands.is_empty() || !asides.iter().all(is_courtesy);
        asides.retain(|it| !(is_busy && is_courtesy(it) || is_correction && *it == Command::Repair(Repair::Cancel)));
        asides.dedup();
        asides.into_iter().chain(commands).collect()
    }

    /// In "it took ages to arrive and I want my money back", only one clause is a request. A second flow is started
    /// only if its clause is clear, or has a value of its own.
    fn drop_background(&self, requests: &mut Vec<Request<'a>>, senses: &[Sense]) {
        let score = |request: &Request<'_>| {
            let same = senses
                .iter()
                .filter_map(|it| it.intent.as_ref())
                .filter(|it| it.0 == Meaning::Flow(request.flow.name.clone()));
            same.map(|it| it.1).fold(0.0, f32::max)
        };
        let has_value = |request: &Request<'_>| {
            self.tokens[self.clauses[request.clause].tokens.clone()].iter().any(|it| matches!(it.kind, Kind::Value(_)))
        };
        let (best, with_values) =
            (requests.iter().map(score).fold(0.0, f32::max), requests.iter().filter(|it| has_value(it)).count());
        let is_stated = |request: &Request<'_>| {
            self.clauses[request.clause].is_question || self.has(Word::Also) || with_values > 1 && has_value(request)
        };
        requests.retain(|it| {
            score(it) >= best || is_stated(it) || score(it) >= 0.78 && self.clauses[it.clause].denies.is_none()
        });
        requests.dedup_by(|later, earlier| later.flow.name == earlier.flow.name);
    }

    fn given(&self, senses: &[Sense]) -> Vec<Given> {
        let mut given = Vec::new();
        let slots = || {
            self.menu
                .slots
                .iter()
                .map(|it| (&it.name, it.slot))
                .chain(self.menu.flows.iter().flat_map(|it| self.menu.workflow.slots_of(it)))
        };
        for (clause, (span, sense)) in self.clauses.iter().zip(senses).enumerate() {
            let tokens = self.tokens[span.tokens.clone()].iter().filter(|_| !span.is_whole);
            let mentions = tokens
                .filter_map(|token| if let Kind::Value(index) = token.kind { self.mentions.get(index) } else { None });
            // "Don't refund W1, refund W2" gives one order, and so does "don't cancel W1, just tell me where it is".
            let is_replaced = |slots: &[Name]| {
                !sense.refused.is_empty() && self.mentions.iter().filter(|it| it.slots == slots).count() > 1
            };
            given.extend(mentions.filter(|it| !it.withdrawn && !is_replaced(&it.slots)).map(|it| Given {
                clause,
                value: it.value.clone(),
                slots: it.slots.clone(),
            }));
            // A clause that only hints at a value yields to one that states another.
            let is_outdone = |of: &Name, score: f32| {
                senses.iter().flat_map(|it| &it.variants).any(|it| it.0 == *of && it.2 > score + 0.1)
            };
            for (of, value, _) in sense.variants.iter().filter(|it| !is_outdone(&it.0, it.2)) {
                let takes =
                    |slot: &Slot| !slot.chosen && matches!(scalar(&slot.ty), Type::Enum(values) if values.name == *of);
                let asked: Vec<Name> =
                    self.asked().iter().filter(|it| takes(it.slot)).take(1).map(|it| it.name.clone()).collect();
                let slots = if asked.is_empty() {
                    slots().filter(|it| takes(it.1)).map(|it| it.0.clone()).collect()
                } else {
                    asked
                };
                given.push(Given { clause, value: Some(Json::from(&**value)), slots });
            }
        }
        given
    }

    /// Gives each value to the running task or to a flow that the message starts.
    fn assign(&self, requests: &[Request<'a>], given: &[Given]) -> Vec<Command> {
        let is_current = |flow: &Flow| self.menu.flow.is_some_and(|it| it.name == flow.name);
        let first_request = requests.first().map_or(usize::MAX, |it| it.clause);
        let answers_question =
            |it: &&Given| it.clause < first_request && self.asked().iter().any(|slot| it.slots.contains(&slot.name));
        let mut commands = Vec::new();
        let mut given: Vec<&Given> = given.iter().collect();
        if let Some(current) = self.menu.flow.filter(|_| !requests.iter().any(|it| is_current(it.flow))) {
            let (own, others) = given.into_iter().partition(|it| requests.is_empty() || answers_question(it));
            let own: Vec<&Given> = own;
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
            .filter_map(|it| {
                Some(Given { clause: request.clause, value: Some(it.value?.clone()), slots: vec![it.name.clone()] })
            })
            .collect()
    }

    /// `shared` values stand with another request, and serve this one where it has none of its own.
    fn commands_for(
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
                given
                    .iter()
                    .filter(|it| is_only(it))
                    .for_each(|it| values.extend(Some(it.value.clone()).filter(|it| !values.contains(it))));
                values
            };
            let borrowed = || {
                Some(of(shared))
                    .filter(|it| it.len() == 1 && !(Some(*name) == subject && names_another))
                    .unwrap_or_default()
            };
            let values = Some(of(own)).filter(|it| !it.is_empty()).unwrap_or_else(borrowed);
            let doubt = |why| Command::Doubt { slot: (*name).clone(), why };
            let Some(mut values) = values.into_iter().collect::<Option<Vec<Json>>>() else {
                doubts.push(doubt(Doubt::Currency));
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
                // "It is broken and I don't want it": the first reason is the cause of the second.
                count if count == 1 || matches!(slot.ty.required(), Type::Enum(_)) => {
                    instances.iter_mut().for_each(|fills| _ = fills.insert((*name).clone(), values[0].clone()));
                }
                _ => doubts.push(doubt(Doubt::Ambiguous)),
            }
        }
        let first = instances.first()?;
        let other_subject = subject
            .is_some_and(|name| held(name).is_some_and(|held| first.get(name).map_or(names_another, |it| it != held)));
        let continues = is_current
            && match self.menu.question {
                _ if adds && other_subject => false,
                _ if !self.is_in_task() => {
                    corrects && !first.is_empty()
                        || !is_requested && matches!(self.menu.question, Question::Open { wrote: false })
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
                commands.push(Command::Start {
                    flow: flow.name.clone(),
                    fill: fills,
                    another: index > 0 || other_subject && !continues,
                });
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
        self.words[Word::Different]
            .find(&self.tokens)
            .any(|cue| namings.iter().any(|naming| reaches(cue.end, naming.start)))
    }

    /// Takes back the answers that the message calls wrong and gives no value for.
    fn reopened(&self, commands: &[Command], senses: &[Sense]) -> Vec<Command> {
        let is_about = |name: &Name| {
            commands.iter().any(|it| matches!(it, Command::Fill { slot, .. } | Command::Doubt { slot, .. } if slot.starts_with(&**name)))
        };
        let is_explained =
            senses.iter().any(|it| matches!(it.intent, Some((Meaning::Topic(_) | Meaning::Repair(Repair::Why), _))));
        let slots = self
            .menu
            .slots
            .iter()
            .filter(|it| !is_explained && (it.value.is_some() || it.name.contains('.')) && !it.name.contains('/'));
        slots
            .filter(|it| !is_about(&it.name) && self.is_called_different(it.slot))
            .map(|it| fill(&it.name, Json::Null))
            .collect()
    }

    /// For a message that gave no command.
    fn last_resort(&self, senses: &[Sense], given: &[Given], is_bare: bool) -> Option<Command> {
        let takes = |flow: &&&Flow| {
            self.menu.workflow.slots_of(flow).iter().any(|slot| given.iter().any(|it| it.slots.contains(slot.0)))
        };
        let takes_all = |flow: &&&Flow| {
            given.iter().all(|it| self.menu.workflow.slots_of(flow).iter().any(|slot| it.slots.contains(slot.0)))
        };
        let mut flows: Vec<Name> =
            senses.iter().flat_map(|it| it.near.clone()).filter(|flow| !self.is_running(flow)).collect();
        let is_about_values = !self.is_in_task() && !given.is_empty();
        if is_about_values {
            let fitting: Vec<Name> =
                self.menu.flows.iter().filter(takes).filter(takes_all).map(|it| it.name.clone()).collect();
            flows.retain(|flow| fitting.contains(flow));
            flows = if flows.is_empty() { fitting } else { flows };
        }
        flows = flows
            .iter()
            .enumerate()
            .filter(|(at, flow)| !flows[..*at].contains(flow))
            .map(|it| it.1.clone())
            .take(3)
            .collect();
        if let Some(first) = flows
            .first()
            .and_then(|name| self.menu.workflow.flows.get(name))
            .filter(|_| !self.has(Word::Unsure) || !self.is_in_task())
        {
            let starts = self.commands_for(first, &given.iter().collect::<Vec<_>>(), &[], true).unwrap_or_default();
            let fill =
                starts.into_iter().find_map(|it| if let Command::Start { fill, .. } = it { Some(fill) } else { None });
            return Some(Command::Clarify { flows, fill: fill.unwrap_or_default() });
        }
        let is_formal = |ty: &Type| !matches!(ty, Type::Text(_) | Type::Enum(_) | Type::Bool | Type::Record(_));
        let attempted = self.asked().into_iter().next().filter(|it| {
            !it.slot.chosen
                && is_formal(it.slot.ty.required())
                && self.text.contains(|c: char| c.is_numeric() || c == '@')
        });
        let asks = self.clauses.iter().any(|clause| clause.is_question && clause.to_classify.is_some());
        match attempted {
            _ if asks && !self.has(Word::Unsure) => {
                Some(Command::Repair(Repair::Question)).filter(|_| is_bare || self.clauses.len() > 1)
            }
            Some(slot) if is_bare => Some(Command::Doubt { slot: slot.name.clone(), why: Doubt::Invalid }),
            _ => None,
        }
    }
}

fn is_courtesy(command: &Command) -> bool {
    use Repair::{Goodbye, Greeting, Help, Repeat, Skip, Status, Thanks, Wait};
    matches!(command, Command::Repair(Greeting | Thanks | Goodbye | Help | Wait | Repeat | Status | Skip))
}
