//! A path with values for everything that the outside supplies along it.

use jiff::civil::Date;
use wf_lang::{Name, Value};

use super::Edge;
use super::step::Needs;
use crate::logic::Model;

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) flow: usize,
    pub(crate) params: Vec<(Name, Value)>,
    /// Session values that a backend has to set first.
    pub(crate) facts: Vec<(Name, Value)>,
    pub(crate) started: Date,
    /// In Unix milliseconds, if the time of day matters.
    pub(crate) now: Option<i64>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// `None` between tasks.
    pub(crate) edge: Option<Edge>,
    pub(crate) supply: Supply,
    pub(crate) today: Date,
}

#[derive(Clone, Debug)]
pub(crate) enum Supply {
    Nothing,
    Answers(Vec<(Name, Value)>),
    /// The positions of the options that are chosen. With none, the question is declined.
    Choice(Name, Vec<usize>),
    /// One for each call.
    Results(Vec<Value>),
    Undo,
}

impl Model<'_> {
    pub(super) fn named(&mut self, terms: &[(Name, crate::logic::Term)]) -> Option<Vec<(Name, Value)>> {
        terms.iter().map(|(name, term)| Some((name.clone(), self.value(*term)?))).collect()
    }

    pub(super) fn supply(&mut self, needs: &Needs, is_many: bool) -> Option<Supply> {
        Some(match needs {
            Needs::Nothing => Supply::Nothing,
            Needs::Answers(answers) => Supply::Answers(self.named(answers)?),
            Needs::Choice(slot, chosen, from) => {
                let (chosen, from, mut positions) = (self.value(*chosen)?, self.value(*from)?, Vec::new());
                for element in if is_many { chosen.elements() } else { std::slice::from_ref(&chosen) } {
                    let is_it = |at: &usize| from.elements()[*at] == *element && !positions.contains(at);
                    positions.extend((0..from.elements().len()).find(is_it));
                }
                Supply::Choice(slot.clone(), positions)
            }
            Needs::Result(result) => Supply::Results(vec![self.value(*result)?]),
            Needs::Results(results) => Supply::Results(self.value(*results)?.elements().to_vec()),
            Needs::Undo => Supply::Undo,
        })
    }
}
