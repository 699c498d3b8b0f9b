//! From what the clauses mean to commands.

use wf_engine::{Command, Doubt, Fills, Question, Repair};
use wf_lang::{Flow, Json, Name, Type, Word};

use super::assign::{Given, Request};
use super::clauses::Clause;
use super::senses::Sense;
use super::thresholds::CERTAIN;
use super::{Message, fill};
use crate::classify::Meaning;
use wf_text::words::{Kind, Token};

/// The score at which a clause is a request of its own, even beside a stronger one.
const CLEAR: f32 = 0.78;

impl<'a> Message<'a> {
    pub(super) fn commands(&self, senses: &[Sense]) -> Vec<Command> {
        if let Some(answers) = self.direct_answer(senses).or_else(|| self.counts_in_order()) {
            return answers;
        }
        let (mut requests, mut asides) = (Vec::<Request<'a>>::new(), Vec::new());
        let rechoice = self.chosen_again().filter(|_| self.is_in_task());
        // "Use my gift card instead" is much like a request to change how an order is paid.
        let is_detail = rechoice.as_ref().is_some_and(|it| (it.is_detail || self.has(Word::Removal)) && it.weight > 0)
            || !self.named_texts().is_empty();
        let is_detail = is_detail && !self.has(Word::Also);
        let person = self.lexicon.examples.person.clone().map(Meaning::Flow);
        for (clause, sense) in senses.iter().enumerate() {
            let meaning = sense.intent.as_ref().map(|it| &it.0);
            match person.as_ref().filter(|_| meaning == Some(&Meaning::Repair(Repair::Person))).or(meaning) {
                Some(Meaning::Flow(_)) if is_detail && !self.clauses[clause].is_question => {}
                Some(Meaning::Flow(name)) if requests.last().is_none_or(|it| it.flow.name != *name) => {
                    requests.extend(
                        self.menu.flows.iter().find(|flow| flow.name == *name).map(|flow| Request { flow, clause }),
                    );
                }
                Some(Meaning::Topic(_))
                    if rechoice.as_ref().is_some_and(|it| it.weight > 0) && !self.clauses[clause].is_question => {}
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
        let given = self.given(senses, &requests);
        let mut commands = self.assign(&requests, &given);
        commands.extend(self.opening_answer());
        if !commands
            .iter()
            .any(|it| matches!(it, Command::Start { flow, another, .. } if *another || !self.is_running(flow)))
        {
            let rechoice = rechoice.filter(|_| is_detail && self.asked().is_empty() || self.corrects_a_choice(senses));
            let texts = if self.spelt_out().is_some() || rechoice.is_some() { vec![] } else { self.named_texts() };
            let is_explained = rechoice.is_some();
            commands.extend(texts.into_iter().chain(rechoice.map(|it| it.command)));
            let reopened = if is_explained { vec![] } else { self.reopened(&commands, senses) };
            commands.extend(reopened);
        }
        let turns_down = |sense: &Sense| sense.refused.iter().any(|flow| !self.is_in_task() || self.is_running(flow));
        let is_correction = commands.iter().any(|it| matches!(it, Command::Fill { .. }));
        let switches =
            self.is_in_task() && self.has(Word::Switch) && requests.iter().any(|it| !self.is_running(&it.flow.name));
        if (switches || senses.iter().any(turns_down))
            && !is_correction
            && (self.is_in_task()
                || commands.is_empty() && asides.is_empty() && senses.iter().all(|it| it.near.is_empty()))
        {
            asides.push(Command::Repair(Repair::Cancel));
        }
        let is_disowned = |flow: &Name| !self.is_running(flow) && senses.iter().any(|it| it.refused.contains(flow));
        let waiting = self.menu.tasks.iter().enumerate().filter(|(_, it)| is_disowned(&it.flow.name) && !it.is_held);
        asides.extend(waiting.map(|(place, _)| Command::Drop(place)));
        self.renew_records(&mut commands);
        if commands.is_empty() && asides.iter().all(is_courtesy) {
            commands.extend(self.last_resort(senses, &given, asides.is_empty()));
            // An email signs the user in, which must not pass for an answer to the rest of what they wrote.
            let is_unread = |(clause, sense): (&Clause, &Sense)| {
                let content = self.words.content(&self.tokens[clause.tokens.clone()]);
                clause.to_classify.is_some() && sense.intent.is_none() && sense.variants.is_empty() && content.len() > 2
            };
            let is_by_values = matches!(self.menu.question, Question::Open { .. })
                && matches!(commands[..], [Command::Start { .. }])
                && senses.iter().all(|it| it.variants.is_empty());
            if is_by_values && self.clauses.iter().zip(senses).any(is_unread) {
                asides.push(Command::Repair(Repair::PartMissed));
            }
        }
        // A courtesy beside a request needs no answer of its own, and "scratch that" beside a value corrects it.
        let is_busy = !commands.is_empty() || !asides.iter().all(is_courtesy);
        asides.retain(|it| !(is_busy && is_courtesy(it) || is_correction && *it == Command::Repair(Repair::Cancel)));
        asides.dedup();
        if self.is_skimmed || self.is_too_long_to_choose() {
            asides.retain(|it| !is_courtesy(it));
            asides.push(Command::Repair(Repair::TooLong));
        }
        asides.into_iter().chain(commands).collect()
    }

    /// A zip code among words that could not be read is part of some new address. It must not go into the old one.
    fn renew_records(&self, commands: &mut Vec<Command>) {
        let is_number = |token: &&Token| token.kind == Kind::Word && token.word.starts_with(char::is_numeric);
        let is_word = |it: &Token| !self.menu.flows.iter().any(|flow| flow.about.contains(&it.word));
        let unread = self.words.content(&self.tokens).into_iter().filter(is_word).count();
        let is_unread = self.spelt_out().is_none()
            && self.named_texts().is_empty()
            && (unread > 2 || self.tokens.iter().any(|it| is_number(&it)));
        let record_of = |slot: &Name| slot.split_once('.').map(|(record, _)| Name::from(record)).filter(|_| is_unread);
        let mut renewed = Vec::new();
        for command in commands.iter_mut() {
            match command {
                Command::Start { fill, .. } => {
                    let records: Vec<Name> = fill.keys().filter_map(record_of).collect();
                    fill.extend(records.into_iter().map(|it| (it, Json::Null)));
                }
                Command::Fill { slot, value } if !value.is_null() => renewed.extend(record_of(slot)),
                _ => {}
            }
        }
        renewed.dedup();
        let is_being_completed = self.asked().first().is_some_and(|it| it.name.contains('.'));
        commands.splice(..0, renewed.iter().filter(|_| !is_being_completed).map(|it| fill(it, Json::Null)));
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
            self.clauses[request.clause].is_question
                || self.has(Word::Also)
                || with_values > 1 && has_value(request) && score(request) >= CLEAR - 0.1
        };
        // "Where is my refund? I sent it back last week" asks a question, and for nothing.
        let asks = senses.iter().any(|it| matches!(it.intent, Some((Meaning::Topic(_), score)) if score > best));
        // "Exchange the lamp, and use my card for the difference" is no request to change how an order is paid.
        let (is_outright, workflow) = (senses.iter().any(|it| it.is_outright), self.menu.workflow);
        let has_choices = |it: &Request<'_>| workflow.slots_of(it.flow).iter().any(|it| it.1.chosen);
        requests.retain(|it| {
            !is_outright || score(it) >= CERTAIN || !has_choices(it) || is_stated(it) && self.has(Word::Also)
        });
        let has_verb = |request: &Request<'_>| {
            let class = self.lexicon.examples.classes.iter().find(|it| it.meaning.route() == Some(&request.flow.name));
            let tokens = &self.tokens[self.clauses[request.clause].tokens.clone()];
            class.is_some_and(|class| self.has_verb_of(class, tokens))
        };
        requests.retain(|it| {
            Some(&it.flow.name) == self.lexicon.examples.person.as_ref()
                || score(it) >= best && (!asks || has_value(it))
                || is_stated(it)
                || has_verb(it)
                || score(it) >= CLEAR && self.clauses[it.clause].denies.is_none()
        });
        requests.dedup_by(|later, earlier| later.flow.name == earlier.flow.name);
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
        // "Yes, the skateboard" takes up what was proposed. It starts a task, and agrees to no write.
        if let Question::Proposal([only]) = self.menu.question
            && self.words[Word::Yes].leading(&self.tokens) > 0
            && ![Word::Negation, Word::Contrast].into_iter().any(|it| self.has(it))
        {
            return Some(Command::start(only.clone(), Fills::new(), false));
        }
        let mut flows: Vec<Name> =
            senses.iter().flat_map(|it| it.near.clone()).filter(|flow| !self.is_running(flow)).collect();
        let is_about_values = !self.is_in_task() && !given.is_empty();
        if is_about_values {
            let fitting: Vec<Name> =
                self.menu.flows.iter().filter(takes).filter(takes_all).map(|it| it.name.clone()).collect();
            // An email by itself is for the flow that asks for it, and not for each that needs that one.
            let owns = |flow: &&Flow| given.iter().all(|it| it.slots.iter().any(|slot| flow.slots.contains_key(slot)));
            if let [only] = self.menu.flows.iter().copied().filter(owns).collect::<Vec<_>>()[..]
                && fitting.len() > 1
                && flows.is_empty()
            {
                return self.commands_for(only, &given.iter().collect::<Vec<_>>(), &[], true)?.pop();
            }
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
            let start = starts.into_iter().find(|it| matches!(it, Command::Start { .. }));
            // "It arrived broken" is a reason that only one flow asks for, and so a request for that flow.
            if is_about_values && flows.len() == 1 && senses.iter().any(|it| !it.variants.is_empty()) {
                return start;
            }
            return Some(Command::Clarify {
                flows,
                fill: if let Some(Command::Start { fill, .. }) = start { fill } else { Fills::new() },
            });
        }
        let is_formal = |ty: &Type| !matches!(ty, Type::Text(_) | Type::Enum(_) | Type::Bool | Type::Record(_));
        let attempted = self.asked().into_iter().next().filter(|it| {
            !it.slot.chosen
                && is_formal(it.slot.ty.required())
                && self.text.contains(|c: char| c.is_numeric() || c == '@')
                // A value that was ruled out was well formed.
                && !self.mentions.iter().any(|found| found.value.is_some() && (found.is_named || found.slots.contains(&it.name)))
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
