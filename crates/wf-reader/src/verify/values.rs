//! A reader's values and choices, held against the slots and the user's words.

use wf_engine::{Command, Doubt, Fills, MenuSlot, Offered, Question};
use wf_lang::{Json, Name, Slot, Type, Value, Word};
use wf_text::clip;
use wf_text::words::{Phrases, stem, words};

use super::Verifier;
use super::evidence::Finding;
use crate::lexicon::scalar;
use crate::{Claim, Edit, Given};

/// No more values are taken for one list.
pub(super) const MAX_ELEMENTS: usize = 64;

impl<'a> Verifier<'a> {
    /// The values that stand, by slot. `type_of` knows the slots that may be given.
    pub(super) fn values(&mut self, given: &[Given], type_of: impl Fn(&Name) -> Option<(&'a Type, bool)>) -> Fills {
        let (mut fills, mut contested) = (Fills::new(), Vec::new());
        for Given { slot, claim } in given {
            let Some((ty, is_chosen)) = type_of(slot) else {
                self.dropped.push(format!("{slot}: the task has no such slot"));
                continue;
            };
            let value = match claim {
                Claim::Anew => Some(Json::Null).filter(|_| matches!(ty.required(), Type::Record(_))),
                // The engine knows the options.
                Claim::Parsed(value) if is_chosen => Some(value.clone()),
                Claim::Parsed(value) => self.parsed(slot, ty, value),
                Claim::Quoted { .. } if is_chosen => None,
                Claim::Quoted { value, quote } => self.quoted(slot, ty, value.trim(), quote),
            };
            let is_element = matches!((ty.required(), claim), (Type::List(_), Claim::Quoted { .. }));
            match (value, fills.get_mut(slot)) {
                (None, _) => {}
                (Some(value), Some(Json::Array(all))) if is_element => {
                    all.extend(Some(value).filter(|it| !all.contains(it) || it.is_number()))
                }
                (Some(value), Some(earlier)) => contested.extend((*earlier != value).then(|| slot.clone())),
                (Some(value), None) if is_element => _ = fills.insert(slot.clone(), Json::Array(vec![value])),
                (Some(value), None) => _ = fills.insert(slot.clone(), value),
            }
        }
        for slot in contested {
            fills.remove(&slot);
            self.doubt(&slot, Doubt::Ambiguous);
        }
        fills
    }

    fn parsed(&mut self, slot: &Name, ty: &Type, value: &Json) -> Option<Json> {
        let all = if let Json::Array(all) = value { all.as_slice() } else { std::slice::from_ref(value) };
        let stands = |value: &Json| match scalar(ty) {
            Type::Bool | Type::Enum(_) | Type::Record(_) | Type::Map(_) | Type::List(_) => true,
            ty => self.evidence.has(ty, value),
        };
        if all.iter().all(stands) {
            return Some(value.clone());
        }
        self.dropped.push(format!("{slot} = {value}: it is not in the user's words"));
        None
    }

    pub(super) fn quoted(&mut self, slot: &Name, ty: &Type, value: &str, quote: &str) -> Option<Json> {
        let is_asked = matches!(self.menu.question, Question::Extraction(_))
            || self.menu.slots.iter().any(|it| it.name == *slot && it.asked.is_some());
        let finding = match scalar(ty) {
            _ if value.is_empty() => return None,
            ty @ Type::Text(_) => match self.evidence.verbatim(value) {
                Some(text) => Finding::Stands(text.into()),
                None if ty.decode(&value.into()).is_ok_and(|it| self.evidence.is_held(ty, &it)) => {
                    Finding::Stands(value.into())
                }
                None => Finding::Unfounded("it is not in the user's words"),
            },
            // "No bags", which has no figure for the parsers.
            Type::Int(_) if value == "0" && self.denies(slot, quote) => Finding::WorkedOut(Value::Int(0), quote.into()),
            Type::Bool => self.label(&Type::Bool, value, quote, is_asked || self.names(slot, quote)),
            ty @ Type::Enum(_) => self.label(ty, value, quote, is_asked),
            Type::Record(_) if scalar(ty).range_of().is_none() => Finding::Unfounded("a record is given by its fields"),
            ty => {
                // An id without its prefix is only taken where one was asked for.
                let is_expected = is_asked && !matches!(self.menu.question, Question::Extraction(_));
                self.evidence.parsed(ty, value, if quote.trim().is_empty() { value } else { quote }, is_expected)
            }
        };
        let shown = format!("{slot} = {:?}", clip(value, 80));
        let taken = match finding {
            Finding::Stands(value) => value,
            Finding::Corrected(value) => {
                self.dropped.push(format!("{shown}: the parsers read {value}"));
                value
            }
            // With nobody to say it back to, it cannot be taken.
            Finding::WorkedOut(value, words) if !matches!(self.menu.question, Question::Extraction(_)) => {
                self.commands.push(Command::TakenAs { words: clip(&words, 80), value: value.print(self.menu.style) });
                value.to_json()
            }
            Finding::WorkedOut(..) => return self.unfounded(&shown, "the parsers find no such value in the text"),
            Finding::Doubtful(why) => {
                self.doubt(slot, why);
                return self.unfounded(&shown, "the parsers cannot tell what those words mean");
            }
            Finding::Unfounded(why) => return self.unfounded(&shown, why),
        };
        if scalar(ty).decode(&taken).is_err() {
            self.doubt(slot, Doubt::Invalid);
            return self.unfounded(&shown, "it does not fit the slot's type");
        }
        Some(taken)
    }

    pub(super) fn unfounded<T>(&mut self, shown: &str, why: &str) -> Option<T> {
        self.dropped.push(format!("{shown}: {why}"));
        None
    }

    pub(super) fn doubt(&mut self, slot: &Name, why: Doubt) {
        if self.menu.workflow.flows.values().any(|flow| flow.slots.contains_key(slot)) || self.on_menu(slot).is_some() {
            self.commands.push(Command::Doubt { slot: slot.clone(), why });
        }
    }

    /// Whether the quote is the user's, and calls the slot by one of its names.
    fn names(&self, slot: &Name, quote: &str) -> bool {
        let own = slot.rsplit('/').next().unwrap_or(slot);
        let mut declared = self.menu.workflow.flows.values().filter_map(|flow| flow.slots.get(own));
        self.evidence.verbatim(quote).is_some() && declared.any(|it| Phrases::new(&it.called).occurs_in(&words(quote)))
    }

    /// Whether the quote is no more than the slot's name and a word such as "no" or "without".
    fn denies(&self, slot: &Name, quote: &str) -> bool {
        let (vocabulary, quoted) = (&self.lexicon.vocabulary, words(quote));
        let lacking = &vocabulary[Word::Lacking];
        self.names(slot, quote)
            && lacking.occurs_in(&quoted)
            && vocabulary.content(&lacking.removed_from(&quoted)).is_empty()
    }

    /// Models that feel bound to give a label quote whatever is there. So for a slot that nobody asked about, the quote
    /// has to say more than an id or the name of a task, unless it has the label's own words.
    fn label(&self, ty: &Type, written: &str, quote: &str, is_asked: bool) -> Finding {
        let spelt = |name: &str| wf_text::searchable(name);
        let (value, own): (Json, Vec<String>) = match (ty, &*spelt(written)) {
            (Type::Bool, "yes" | "true") => (true.into(), vec![]),
            (Type::Bool, "no" | "false") => (false.into(), vec![]),
            (Type::Enum(all), wanted) => {
                let exact = all.variants.iter().find(|it| *it.name == *written);
                let Some(label) = exact.or_else(|| all.variants.iter().find(|it| spelt(&it.name) == wanted)) else {
                    return Finding::Unfounded("it is none of the slot's values");
                };
                ((*label.name).into(), label.examples.iter().cloned().chain([label.name.replace('_', " ")]).collect())
            }
            _ => return Finding::Unfounded("it is neither yes nor no"),
        };
        let is_extracted = matches!(self.menu.question, Question::Extraction(_));
        if is_asked && !is_extracted
            || ty.decode(&value).is_ok_and(|it| *ty != Type::Bool && self.evidence.is_held(ty, &it))
        {
            return Finding::Stands(value);
        }
        if self.evidence.verbatim(quote).is_none() && (is_extracted || !self.evidence.echoes(quote)) {
            return Finding::Unfounded("its quote is not in the user's words");
        }
        let quoted = words(quote);
        let names: Vec<_> =
            self.menu.flows.iter().copied().chain(self.menu.flow).flat_map(|it| words(&it.about)).collect();
        let says_more = self
            .lexicon
            .vocabulary
            .content(&quoted)
            .iter()
            .any(|word| names.iter().all(|it| stem(&it.word) != stem(&word.word)));
        let has_id = !self.lexicon.ids(&wf_text::parse::clean(quote)).is_empty() || quote.contains('@');
        match is_extracted || Phrases::new(own).occurs_in(&quoted) || says_more && !has_id {
            true => Finding::Stands(value),
            false => Finding::Unfounded("its quote is about something else"),
        }
    }

    /// Marks each record as new of which half is given. "77 Pine St, Reno" does not lie in the old address's state.
    pub(super) fn mark_new_records(&self, fills: &mut Fills, slots: &[(&Name, &Slot)]) {
        for (name, slot) in slots.iter().filter(|(_, slot)| slot.has_fields()) {
            let Type::Record(record) = slot.ty.required() else { continue };
            let required: Vec<&Name> =
                record.fields.iter().filter(|(_, it)| !it.ty.is_optional()).map(|it| it.0).collect();
            let given = required.iter().filter(|field| fills.contains_key(format!("{name}.{field}").as_str())).count();
            if given > 1 && 2 * given >= required.len() && given < required.len() {
                fills.entry((*name).clone()).or_insert(Json::Null);
            }
        }
    }

    pub(super) fn choose(&mut self, slot: &Name, options: &[Json], edit: Edit, quote: &str) -> Option<()> {
        let Some((on_menu, offered)) = self.on_menu(slot).and_then(|it| Some((it, it.offered?))) else {
            return self.unfounded(slot, "there is no such list");
        };
        let is_answer = on_menu.asked.is_some() && !matches!(self.menu.question, Question::Description);
        if !is_answer && !self.evidence.echoes(quote) {
            return self.unfounded(slot, "nothing in the user's words chooses that");
        }
        let held = held_options(on_menu, offered);
        let mut chosen = match edit {
            Edit::Add | Edit::Remove if offered.many => held.clone(),
            Edit::Remove => offered.shown().iter().map(|it| it.value.clone()).collect(),
            Edit::Add | Edit::Set => vec![],
        };
        for option in options.iter().take(MAX_ELEMENTS) {
            let count = |all: &mut dyn Iterator<Item = &Json>| all.filter(|it| *it == option).count();
            match (edit, chosen.iter().position(|it| it == option)) {
                (Edit::Remove, Some(at)) => _ = chosen.remove(at),
                (Edit::Remove, None) => {}
                // An order can hold the same item twice.
                _ if count(&mut chosen.iter()) < count(&mut offered.options.iter().map(|it| &it.value)) => {
                    chosen.push(option.clone())
                }
                _ => {}
            }
        }
        let is_same = chosen.len() == held.len() && chosen.iter().all(|it| held.contains(it));
        let slot = slot.clone();
        match &chosen[..] {
            _ if is_same && on_menu.asked.is_none() => self.has_restated = true,
            [] if edit == Edit::Remove && !held.is_empty() => {
                self.commands.push(Command::Fill { slot, value: Json::Null })
            }
            [] => self.commands.push(Command::Doubt { slot, why: Doubt::NoSuchOption }),
            _ if offered.many => self.commands.push(Command::Fill { slot, value: Json::Array(chosen) }),
            [only] => self.commands.push(Command::Fill { slot, value: only.clone() }),
            _ => self.commands.push(Command::Doubt { slot, why: Doubt::Between(chosen) }),
        }
        Some(())
    }
}

/// The keys of the options that a slot has: the user's answer, or the only one that there was.
pub(crate) fn held_options(slot: &MenuSlot<'_>, offered: &Offered) -> Vec<Json> {
    match (slot.value, &offered.shown()[..]) {
        (Some(Json::Array(all)), _) if offered.many => all.clone(),
        (Some(one), _) => vec![one.clone()],
        (None, [only]) if slot.slot.chosen && slot.asked.is_none() => vec![only.value.clone()],
        (None, _) => vec![],
    }
}
