//! `Extract` without an LLM. With nobody to ask, a slot gets a value only if the text leaves no doubt.

use wf_engine::{Command, MenuSlot};
use wf_lang::{Json, Name, Slot, Type, Word};

use super::assign::adds_up;
use super::mentions::MAX_MENTIONS;
use super::scores::Compared;
use super::{Message, fill, scalar};
use crate::classify::{Meaning, Similarities};
use wf_text::words::{Token, tokens};

/// The least fit at which a label is given, and by how much it has to lead the next.
const LEAST: f32 = 0.25;
const MARGIN: f32 = 0.01;
const HEAD_WEIGHT: f32 = 0.7;
/// A list also takes the labels that have this share of the best one's fit.
const LIST_SHARE: f32 = 0.7;

/// The slot's value, if `values` are all of a list's, or else exactly one, and it has the slot's type.
fn extracted(name: &Name, slot: &Slot, values: Vec<Option<Json>>) -> Option<Command> {
    let mut values: Vec<Json> = values.into_iter().collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?;
    let value = match slot.ty.required() {
        // No more than this many are read, so the list may have been longer.
        Type::List(_) => Some(values).filter(|it| it.len() < MAX_MENTIONS)?.into(),
        _ => values.pop().filter(|_| values.is_empty())?,
    };
    slot.ty.decode(&value).is_ok().then(|| fill(name, value))
}

impl Message<'_> {
    pub(super) fn extraction(&self, similarities: &[Similarities]) -> Vec<Command> {
        let one = |it: &MenuSlot<'_>| {
            let values: Vec<Option<Json>> = match scalar(&it.slot.ty) {
                Type::Enum(labels) => self.labels(&labels.name, it.slot, similarities),
                _ if self.has_unread_values => vec![],
                _ => self.mentioned(it),
            };
            let firsts =
                values.iter().enumerate().filter(|(at, value)| adds_up(it.slot) || !values[..*at].contains(value));
            extracted(&it.name, it.slot, firsts.map(|it| it.1.clone()).collect())
        };
        self.menu.slots.iter().filter_map(one).chain(self.named_texts()).collect()
    }

    /// The values that can only be this slot's, and those that go on with a list of them.
    fn mentioned(&self, slot: &MenuSlot<'_>) -> Vec<Option<Json>> {
        let (mut values, mut list_end) = (Vec::new(), None);
        for mention in self.mentions.iter().filter(|it| !it.withdrawn && it.slots.contains(&slot.name)) {
            let is_link = |it: &Token| it.word == "," || self.words[Word::Joiner].has(it);
            let goes_on = list_end.is_some_and(|end| tokens(&self.text, end..mention.range.start).iter().all(is_link));
            if mention.slots.len() == 1 || goes_on {
                // "£20 each" is not the total.
                let after = self.tokens.iter().find(|it| it.range.start >= mention.range.end);
                let is_share = adds_up(slot.slot) && after.is_some_and(|it| matches!(&*it.word, "each" | "apiece"));
                values.push(mention.value.clone().filter(|_| !is_share));
                list_end = Some(mention.range.end);
            }
        }
        values
    }

    /// The label that the text as a whole, and its nearest clause, are most about. For a list, each that is near enough.
    fn labels(&self, of: &Name, slot: &Slot, similarities: &[Similarities]) -> Vec<Option<Json>> {
        let all = self.compared(similarities);
        let scores: Vec<_> = all.iter().map(|own| self.scores(*own, &all)).collect();
        let mut ranked = Vec::new();
        for (index, class) in self.lexicon.examples.classes.iter().enumerate() {
            let Meaning::Variant(own, label) = &class.meaning else { continue };
            // The score knows of negation and of examples word for word, and the head what sets the labels apart.
            let fit = |(part, scores): (&Compared<'_>, &Vec<(&Meaning, f32)>)| {
                let score = scores.iter().find(|it| *it.0 == class.meaning).map_or(0.0, |it| it.1);
                let share = part.nearness(index).filter(|_| score > 0.0).map_or(score, |it| it.share);
                (1.0 - HEAD_WEIGHT) * score + HEAD_WEIGHT * share
            };
            let fits: Vec<f32> = all.iter().zip(&scores).map(fit).collect();
            let best = fits.iter().copied().fold(0.0, f32::max);
            let whole = all.last().filter(|it| it.clause.is_whole).and(fits.last().copied());
            ranked.extend((own == of).then_some((label, best.midpoint(whole.unwrap_or(best)))));
        }
        let best = ranked.iter().map(|it| it.1).fold(0.0, f32::max);
        let least = if let Type::List(_) = slot.ty.required() { best * LIST_SHARE } else { best - MARGIN };
        ranked.into_iter().filter(|it| best >= LEAST && it.1 >= least).map(|it| Some(Json::from(&**it.0))).collect()
    }
}
