//! Several texts in a row: an address, or a person's names.

use std::ops::Range;

use wf_engine::Fills;
use wf_lang::{Json, Name, RecordKind, Slot, Type, Word};

use super::Message;
use wf_text::words::{Kind, Token};

/// A record that the message gives whole, or but for one field.
pub(super) struct SpeltOut {
    pub(super) slot: Name,
    pub(super) fields: Fills,
    pub(super) tokens: Range<usize>,
}

struct Field<'a> {
    name: &'a Name,
    /// With the record's name before it.
    key: &'a Name,
    slot: &'a Slot,
}

fn is_text(slot: &Slot) -> bool {
    !slot.chosen && matches!(slot.ty.required(), Type::Text(_))
}

impl Message<'_> {
    pub(super) fn typed(&self, tokens: &[Token]) -> &str {
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.text[first.range.start..last.range.end])
    }

    /// For the running task, or else for any flow.
    pub(super) fn spelt_out(&self) -> Option<SpeltOut> {
        let slots = self.all_slots();
        slots.iter().find_map(|(whole, slot)| {
            let Type::Record(record) = slot.ty.required() else { return None };
            let field = |name| {
                let (key, slot) = slots.iter().find(|it| {
                    it.0.strip_prefix(&***whole).and_then(|it| it.strip_prefix('.')) == Some(&**(name as &Name))
                })?;
                Some(Field { name, key, slot })
            };
            let fields = record.fields.keys().map(field).collect::<Option<Vec<_>>>();
            self.record(whole, &fields.filter(|_| record.kind == RecordKind::Plain && !slot.chosen)?)
        })
    }

    /// "Send it to 12 Oak St, Suite 4, Austin, TX 78701": it begins with a number, and has a value that a parser knows.
    fn record(&self, slot: &Name, fields: &[Field<'_>]) -> Option<SpeltOut> {
        let all = &self.tokens[..];
        let begins = |at: &usize| {
            let typed = self.typed(&all[*at..=*at]);
            // "2 May" is no house number.
            let is_number = typed.starts_with(char::is_numeric)
                && (all[*at].kind == Kind::Word || typed.chars().all(char::is_numeric))
                && all.get(at + 1).is_some_and(|it| it.kind == Kind::Word);
            is_number
                && at.checked_sub(1).map(|it| &all[it]).is_none_or(|it| {
                    it.kind == Kind::Break || self.words[Word::Filler].has(it) || self.words[Word::Correction].has(it)
                })
        };
        let field_of = |token: &Token| {
            let Kind::Value(index) = token.kind else { return None };
            let mention = &self.mentions[index];
            fields.iter().find(|it| mention.slots.contains(it.key)).zip(mention.value.clone())
        };
        (0..all.len())
            .filter(begins)
            .filter_map(|start| {
                let last = start + 1 + all[start + 1..].iter().position(|it| field_of(it).is_some())?;
                let (field, value) = field_of(&all[last])?;
                // A country may follow.
                let gap = all[last + 1..].iter().take(1).filter(|it| it.word == ",").count();
                let is_name = |it: &&Token| {
                    it.kind == Kind::Word
                        && self.typed(std::slice::from_ref(it)).starts_with(char::is_uppercase)
                        && (it.word == "us" || !self.words.content(std::slice::from_ref(it)).is_empty())
                };
                let after = &all[last + 1 + gap..][..all[last + 1 + gap..].iter().take_while(is_name).count()];
                let mut given = self.texts(&all[start..last], after, fields)?;
                given.insert(field.name.clone(), value);
                let missing = fields.iter().filter(|it| !it.slot.ty.is_optional() && !given.contains_key(it.name));
                (missing.count() < 2).then(|| SpeltOut { slot: slot.clone(), fields: given, tokens: start..last + 1 })
            })
            .next_back()
    }

    /// An optional field is known by what it is called, or by its place if there are parts enough.
    fn texts(&self, before: &[Token], after: &[Token], fields: &[Field<'_>]) -> Option<Fills> {
        let mut open: Vec<&Field<'_>> = fields.iter().filter(|it| is_text(it.slot)).collect();
        let (mut given, mut parts) = (Vec::new(), Vec::<&[Token]>::new());
        let is_trailing = |it: &Token| {
            it.kind == Kind::Break
                || fields.iter().any(|field| {
                    !is_text(field.slot) && !self.words.naming(field.slot, std::slice::from_ref(it)).is_empty()
                })
                || it.word == "code"
        };
        let before = &before[..before.iter().rposition(|it| !is_trailing(it))? + 1];
        for mut part in before.split(|it| it.kind == Kind::Break && it.word != ".").filter(|it| !it.is_empty()) {
            let labelled = |field: &&Field<'_>| {
                self.words
                    .naming(field.slot, part)
                    .into_iter()
                    .find(|it| field.slot.ty.is_optional() && it.end < part.len())
            };
            if let Some((at, label)) = open.iter().enumerate().find_map(|(at, it)| Some((at, labelled(it)?))) {
                given.push((open.remove(at).name, &part[label.start..]));
                part = &part[..label.start];
            }
            parts.extend(Some(part).filter(|it| !it.is_empty()));
        }
        let required = open.iter().filter(|it| !it.slot.ty.is_optional()).count();
        // "Austin TX".
        if let Some((code, rest)) =
            parts.last().and_then(|it| it.split_last()).filter(|it| parts.len() < required && !it.1.is_empty())
            && self.typed(std::slice::from_ref(code)).chars().all(char::is_uppercase)
        {
            parts.splice(parts.len() - 1.., [rest, std::slice::from_ref(code)]);
        }
        if let Some(last) = open.pop_if(|it| it.slot.ty.is_optional() && !after.is_empty()) {
            given.push((last.name, after));
        }
        // "77 Pine St, Reno" has left its state out, and "77 Pine St, NV" its city.
        if let [_, .., last] = parts[..]
            && parts.len() + 1 == required
        {
            let is_code = self.typed(last).chars().all(char::is_uppercase);
            let left_out =
                (0..open.len()).filter(|it| !open[*it].slot.ty.is_optional()).nth_back(usize::from(is_code))?;
            open.remove(left_out);
        }
        // A part too many is a suite if it has a number, and otherwise a country.
        while open.len() > parts.len() {
            let has_number = parts.iter().skip(1).any(|it| self.typed(it).contains(char::is_numeric));
            let mut optional = (0..open.len()).filter(|it| open[*it].slot.ty.is_optional());
            open.remove(if has_number { optional.next_back() } else { optional.next() }?);
        }
        (open.len() == parts.len()).then_some(())?;
        given.extend(open.iter().map(|it| it.name).zip(parts));
        given.into_iter().map(|(name, part)| Some((name.clone(), self.verbatim(self.typed(part))?))).collect()
    }

    /// "I'm Ana Silva", for slots such as a first name and a last name. The last takes any words that are left.
    pub(super) fn introduced(&self, slots: &[(&Name, &Slot)], is_asked: bool) -> Vec<(Name, Json)> {
        let names: Vec<&Name> = slots
            .iter()
            .filter(|it| is_text(it.1) && it.1.called[0].ends_with(" name"))
            .map(|it| it.0)
            .filter(|it| !self.menu.settled.contains(it))
            .collect();
        // A zip code, say, which the names go with.
        let is_companion = |token: &Token| {
            let Kind::Value(index) = token.kind else { return false };
            slots
                .iter()
                .any(|it| self.mentions[index].slots.contains(it.0) && matches!(it.1.ty.required(), Type::Pattern(_)))
        };
        let has_companion = self.tokens.iter().any(is_companion);
        let is_labelled = |cue: &Range<usize>| {
            slots.iter().any(|it| {
                self.words.naming(it.1, &self.tokens).iter().any(|it| it.start < cue.start && cue.start < it.end)
            })
        };
        let read = |cue: Range<usize>| {
            let rest = &self.tokens[cue.end..];
            let rest = &rest[usize::from(rest.first()?.word == ":")..];
            let is_capital = |it: &Token| self.typed(std::slice::from_ref(it)).starts_with(char::is_uppercase);
            let is_name = |(at, it): &(usize, &Token)| {
                let is_word = !self.words.content(std::slice::from_ref(it)).is_empty();
                it.kind == Kind::Word
                    && it.word.starts_with(char::is_alphabetic)
                    && (is_word || is_capital(it) && *at < names.len() && it.word.len() > 2)
            };
            let name = &rest[..rest.iter().enumerate().take_while(is_name).count()];
            let is_sure = has_companion && (is_asked || name.len() == names.len())
                || self.tokens[cue.start].word.starts_with("name")
                || name.first().is_some_and(is_capital) && name.last().is_some_and(is_capital);
            let words: Vec<&str> = self.typed(name).splitn(names.len(), ' ').collect();
            let values = words.iter().map(|it| self.verbatim(it)).collect::<Option<Vec<_>>>()?;
            (is_sure && values.len() == names.len() && name.len() <= names.len() + 3)
                .then(|| names.iter().map(|it| (*it).clone()).zip(values).collect())
        };
        let mut cues =
            self.words[Word::Introduction].find(&self.tokens).filter(|it| names.len() > 1 && !is_labelled(it));
        // "Ana Silva here, 78701" has no introduction. "12 Oak St, San Diego 92101" is no name.
        let before_companion = || {
            let before =
                &self.tokens[..self.tokens.iter().position(is_companion).filter(|_| names.len() > 1 && !is_asked)?];
            let content = self.words.content(before);
            let start =
                before.iter().position(|it| Some(it) == content.get(content.len().saturating_sub(names.len())))?;
            let is_apart = start == 0 || before[start - 1].kind == Kind::Break || content.len() == names.len();
            let is_plain = is_apart && !self.typed(before).contains(char::is_numeric);
            read(start..start).filter(|_| is_plain)
        };
        let at_start = || {
            let is_apart = self.tokens.get(names.len()).is_some_and(|it| it.kind == Kind::Break);
            read(0..0).filter(|_| is_asked && has_companion && is_apart && names.len() > 1)
        };
        cues.find_map(read).or_else(before_companion).or_else(at_start).unwrap_or_default()
    }
}
