//! `Extract` without an LLM. With nobody to ask, a slot gets a value only if the text leaves no doubt.

use wf_engine::{Command, MenuSlot};
use wf_lang::{Json, Name, Slot, Type};

use super::mentions::MAX_MENTIONS;
use super::senses::Sense;
use super::{Message, fill, scalar};

/// A label has to lead the next by this much, over all the text's clauses.
const MARGIN: f32 = 0.03;

/// The slot's value, if `values` are all of a list's, or else exactly one, and it has the slot's type.
pub(crate) fn extracted(name: &Name, slot: &Slot, values: Vec<Option<Json>>) -> Option<Command> {
    let mut values: Vec<Json> = values.into_iter().collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?;
    let value = match slot.ty.required() {
        // No more than this many are read, so the list may have been longer.
        Type::List(_) => Some(values).filter(|it| it.len() < MAX_MENTIONS)?.into(),
        _ => values.pop().filter(|_| values.is_empty())?,
    };
    slot.ty.decode(&value).is_ok().then(|| fill(name, value))
}

impl Message<'_> {
    pub(super) fn extraction(&self, senses: &[Sense]) -> Vec<Command> {
        let one = |it: &MenuSlot<'_>| {
            let values: Vec<Option<Json>> = match scalar(&it.slot.ty) {
                Type::Enum(labels) => self.labels(&labels.name, it.slot, senses),
                _ if self.mentions.len() == MAX_MENTIONS => vec![],
                _ => {
                    let own = self.mentions.iter().filter(|own| !own.withdrawn && own.slots == [it.name.clone()]);
                    own.map(|own| own.value.clone()).collect()
                }
            };
            let firsts = values.iter().enumerate().filter(|(at, value)| !values[..*at].contains(value));
            extracted(&it.name, it.slot, firsts.map(|it| it.1.clone()).collect())
        };
        self.menu.slots.iter().filter_map(one).chain(self.named_texts()).collect()
    }

    fn labels(&self, of: &Name, slot: &Slot, senses: &[Sense]) -> Vec<Option<Json>> {
        let mut found: Vec<_> = senses.iter().flat_map(|it| &it.variants).filter(|it| it.0 == *of).collect();
        found.sort_by(|left, right| right.2.total_cmp(&left.2));
        let best = found.first().map_or(0.0, |it| it.2);
        found.retain(|it| matches!(slot.ty.required(), Type::List(_)) || it.2 + MARGIN >= best);
        found.into_iter().map(|it| Some(Json::from(&*it.1))).collect()
    }
}
