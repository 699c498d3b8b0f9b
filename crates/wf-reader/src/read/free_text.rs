//! Answers that are text, or a choice from a list. Text is only ever a verbatim span of the message.

use std::ops::Range;

use wf_engine::{Command, Doubt, MenuSlot, Question, Repair};
use wf_lang::{Json, Type, Word};

use super::names::takes_a_name;
use super::senses::Sense;
use super::thresholds::CERTAIN;
use super::{Message, fill};
use crate::classify::Meaning;
use crate::context::Stance;
use wf_text::parse::clean;
use wf_text::words::Kind;

/// A street or a complaint can resemble anything, so only a meaning this sure keeps it from being taken as the answer.
const OVERRIDES_ANSWER: f32 = 0.8;

fn is_text(slot: &&MenuSlot<'_>) -> bool {
    !slot.slot.chosen && matches!(slot.slot.ty.required(), Type::Text(_))
}

impl Message<'_> {
    /// The commands, if the message is a direct answer to a question for text or for a choice.
    pub(super) fn direct_answer(&self, senses: &[Sense]) -> Option<Vec<Command>> {
        let asked = self.asked();
        let meanings =
            || self.clauses.iter().zip(senses).filter_map(|(clause, sense)| Some((clause, sense.intent.as_ref()?)));
        let is_own_flow = |meaning: &Meaning| matches!(meaning, Meaning::Flow(flow) if self.menu.flow.is_some_and(|it| it.name == *flow));
        let is_courtesy = |meaning: &Meaning| {
            self.clauses.len() > 1
                && matches!(meaning, Meaning::Repair(Repair::Thanks | Repair::Greeting | Repair::Goodbye))
        };
        let is_aside = meanings().any(|(clause, (meaning, score))| {
            !is_own_flow(meaning)
                && !is_courtesy(meaning)
                && (*score >= OVERRIDES_ANSWER || clause.is_question && !matches!(meaning, Meaning::Flow(_)))
        });
        let is_sure_aside = meanings().any(|(clause, (meaning, score))| {
            !is_own_flow(meaning)
                && !is_courtesy(meaning)
                && (*score >= CERTAIN || clause.is_question && *score >= OVERRIDES_ANSWER)
        });
        if let Some(record) =
            self.spelt_out().filter(|it| !is_sure_aside && asked.iter().any(|slot| slot.name == it.slot))
        {
            let field = |(name, value)| fill(&format!("{}.{name}", record.slot).into(), value);
            return Some(record.fields.clone().into_iter().map(field).collect());
        }
        if let Some(slot) = asked.iter().find(|slot| slot.offered.is_some()).filter(|_| !is_sure_aside) {
            let (answer, weight) = self.chosen(slot).unzip();
            let earlier = self.chosen_again().filter(|it| {
                !is_aside
                    && (self.corrects_a_choice(senses)
                        || answer.is_none() && self.mentions.is_empty() && slot.slot.chosen)
                    && it.weight > weight.unwrap_or(0)
            });
            if let Some(correction) = earlier {
                return Some(vec![correction.command]);
            }
            // Beside a record's fields, or a `Listen`'s labels, a list is only one way to answer.
            let is_only_way = slot.slot.chosen && matches!(self.menu.question, Question::Slots);
            let is_other_way = !is_only_way
                && ((is_aside || !self.mentions.is_empty()) && slot.slot.chosen
                    || !self.named_texts().is_empty()
                    || meanings().any(|it| it.1.1 >= CERTAIN && !is_own_flow(&it.1.0)));
            match answer.filter(|_| !is_other_way) {
                Some(command @ Command::Fill { .. }) if !is_aside || weight > Some(0) => return Some(vec![command]),
                Some(command)
                    if (slot.slot.chosen || matches!(command, Command::Doubt { why: Doubt::Between(_), .. }))
                        && meanings()
                            .all(|it| is_own_flow(&it.1.0) || it.1.1 < OVERRIDES_ANSWER && weight > Some(0)) =>
                {
                    return Some(vec![command]);
                }
                _ => {}
            }
        }
        let names = self.introduced(&asked.iter().map(|it| (&it.name, it.slot)).collect::<Vec<_>>(), true);
        if !names.is_empty() && !is_sure_aside {
            return Some(names.iter().map(|it| fill(&it.0, it.1.clone())).chain(self.asked_values()).collect());
        }
        let texts: Vec<&MenuSlot<'_>> = asked.iter().copied().filter(is_text).collect();
        // "Can you try Reno?" gives a name. Whether a name is only asked about is for the context model to say.
        let has_name = self.spans.iter().any(|it| it.label.is_none() && self.is_capital(&self.tokens[it.tokens.start]));
        let is_question =
            self.text.trim_end().ends_with('?') && !(has_name && texts.iter().all(|it| takes_a_name(self.menu, it)));
        let names_a_slot =
            !self.named_texts().is_empty() || self.menu.slots.iter().any(|it| self.is_called_different(it.slot));
        if texts.is_empty()
            || is_aside
            || is_question
            || !matches!(self.menu.question, Question::Slots)
            || names_a_slot
                && (asked.len() > 1
                    || self.has(Word::Correction)
                    || self.named_texts().iter().any(|it| self.is_about_asked(it)))
        {
            return None;
        }
        let corrects = self.has(Word::Correction) && !self.mentions.is_empty();
        let whole = || self.text_answer(asked.first().filter(|it| is_text(it) && !corrects)?, senses);
        if asked.len() == 1 {
            whole()
        } else {
            self.in_order(&texts).or_else(|| whole().filter(|_| self.mentions.is_empty()))
        }
    }

    pub(super) fn corrects_a_choice(&self, senses: &[Sense]) -> bool {
        let is_own = |sense: &Sense| {
            sense.intent.as_ref().is_none_or(|it| matches!(&it.0, Meaning::Flow(flow) if self.is_running(flow)))
        };
        [Word::Correction, Word::Different, Word::Addition, Word::Removal].into_iter().any(|it| self.has(it))
            || self.asked().is_empty() && senses.iter().all(is_own)
    }

    fn is_about_asked(&self, command: &Command) -> bool {
        matches!(command, Command::Fill { slot, .. } if self.asked().iter().any(|it| it.name == *slot))
    }

    /// "12 Oak St, Austin, 78701" or "Ana Silva 78701": the parsers take what they can, and the rest goes to the text
    /// slots in order, if there are exactly as many parts as slots.
    fn in_order(&self, texts: &[&MenuSlot<'_>]) -> Option<Vec<Command>> {
        let is_divider = |token: &wf_text::words::Token| {
            token.kind != Kind::Word && token.word != "." || self.words[Word::Joiner].has(token)
        };
        let mut parts: Vec<Vec<Range<usize>>> = Vec::new();
        // "My zip code is 78701" is all about its value.
        let is_value = |token: &wf_text::words::Token| matches!(token.kind, Kind::Value(_));
        let lead_ins = self.tokens.split_inclusive(is_divider).map(|part| {
            let naming = self
                .menu
                .slots
                .iter()
                .filter(|it| !is_text(it))
                .flat_map(|it| self.words.naming(it.slot, part))
                .map(|it| it.start)
                .min();
            &part[..naming
                .filter(|_| part.last().is_some_and(is_value))
                .unwrap_or(part.len() - usize::from(part.last().is_some_and(is_divider)))]
        });
        for part in lead_ins.filter(|part| !self.words.content(part).is_empty()) {
            let opening = if parts.is_empty() {
                part.iter().take_while(|it| self.words[Word::Filler].has(it)).count()
            } else {
                0
            };
            parts.push(
                part[opening..]
                    .iter()
                    .filter(|token| token.kind == Kind::Word)
                    .map(|token| token.range.clone())
                    .collect(),
            );
        }
        let spans: Vec<Range<usize>> =
            parts.iter().filter_map(|words| Some(words.first()?.start..words.last()?.end)).collect();
        let by_word = |span: &Range<usize>| self.text[span.clone()].split(' ').map(str::to_owned).collect::<Vec<_>>();
        let required: Vec<_> = texts.iter().copied().filter(|it| !it.slot.ty.is_optional()).collect();
        let pieces: Vec<String> = match spans.as_slice() {
            [only]
                if required.len() > 1
                    && !self.text[only.clone()].contains(char::is_numeric)
                    && (!texts[0].name.contains('.')
                        || required.iter().all(|it| it.slot.called[0].ends_with(" name"))) =>
            {
                by_word(only)
            }
            spans => spans.iter().map(|span| self.text[span.clone()].to_owned()).collect(),
        };
        let slots = [texts, &required].into_iter().find(|slots| slots.len() == pieces.len())?;
        let mut commands = slots
            .iter()
            .zip(&pieces)
            .map(|(slot, piece)| Some(fill(&slot.name, self.verbatim(piece)?)))
            .collect::<Option<Vec<_>>>()?;
        commands.extend(self.asked_values());
        Some(commands)
    }

    /// What the parsers found for the slots being asked for.
    fn asked_values(&self) -> Vec<Command> {
        let mut commands = Vec::new();
        for slot in self.asked() {
            let mut values = self
                .mentions
                .iter()
                .filter(|it| it.slots.first() == Some(&slot.name) && it.stance == Stance::Gives && !it.withdrawn);
            commands.extend(
                values
                    .next()
                    .filter(|_| values.next().is_none())
                    .and_then(|it| it.value.clone())
                    .map(|value| fill(&slot.name, value)),
            );
        }
        commands
    }

    /// "The city is Austin", "change the suite to 4B", "note: leave it at the door".
    pub(super) fn named_texts(&self) -> Vec<Command> {
        let mut found: Vec<(Range<usize>, usize, &MenuSlot<'_>)> = Vec::new();
        for slot in self.menu.slots.iter().filter(is_text).filter(|it| self.is_in_task() && !it.name.contains('/')) {
            let linked = self.words.naming(slot.slot, &self.tokens).into_iter().find_map(|naming| {
                let rest = &self.tokens[naming.end..];
                let link = if rest.first()?.word == ":" { 1 } else { self.words[Word::Becomes].leading(rest) };
                // "Suite 700" is a value with its label.
                let is_labelled =
                    slot.slot.ty.is_optional() && slot.name.contains('.') && rest[0].word.contains(char::is_numeric);
                let start = if link > 0 { Some(naming.end + link) } else { is_labelled.then_some(naming.start) };
                Some((naming.clone(), start?, slot))
            });
            found.extend(linked);
        }
        // "First name" holds "name": the longer naming wins.
        found.sort_by_key(|(naming, ..)| (naming.end, naming.start));
        found.dedup_by_key(|(naming, ..)| naming.end);
        let command = |(_, start, slot): &(Range<usize>, usize, &MenuSlot<'_>)| {
            let mut others = self.menu.slots.iter().flat_map(|it| {
                self.words.naming(it.slot, &self.tokens[*start..]).into_iter().map(|naming| start + naming.start)
            });
            let joined = |at: &usize| self.tokens[*start..*at].iter().rposition(|it| self.words[Word::Joiner].has(it));
            let next_slot = others.find_map(|at| joined(&at)).map_or(self.tokens.len(), |at| start + at);
            let words =
                self.tokens[*start..next_slot].split(|token| token.kind == Kind::Break && token.word != ".").next()?;
            let words = self.words[Word::Polite].removed_from(words);
            let is_judgement = self.words.content(&words).is_empty() && words.iter().all(|it| it.kind == Kind::Word)
                || self.words.denial(&words).is_some();
            let last = words.iter().rfind(|token| token.kind != Kind::Break).filter(|_| !is_judgement)?;
            Some(fill(&slot.name, self.verbatim(&self.text[self.tokens[*start].range.start..last.range.end])?))
        };
        found.iter().filter_map(command).collect()
    }

    /// The span of the message, as it was typed, that became `cleaned`.
    pub(super) fn verbatim(&self, cleaned: &str) -> Option<Json> {
        if self.original.contains(cleaned) {
            return Some(cleaned.into());
        }
        let words: Vec<&str> = self.original.split(' ').collect();
        let mut spans = words.windows(cleaned.split(' ').count()).map(|words| words.join(" "));
        spans
            .find_map(|span| {
                Some(span.trim_matches(|c: char| c.is_ascii_punctuation()).to_owned())
                    .filter(|span| clean(span) == cleaned)
            })
            .map(Json::String)
    }
}
