//! Keeping one's place in some plans, while repairs take the conversation back and forth.

use wf_lang::{Name, Value};

use crate::paths::{Plan, Spot, Step, Supply};

#[derive(Default)]
pub(super) struct Guide<'a> {
    /// The latest first to be asked, each with the position of its next step.
    plans: Vec<(&'a Plan, usize)>,
    /// Texts that the user gave in place of planned ones. What was planned to equal the old now equals the new.
    replaced: Vec<(Value, Value)>,
}

impl<'a> Guide<'a> {
    pub(super) fn begin(&mut self, plan: &'a Plan) {
        self.plans.push((plan, 0));
    }

    /// The plan, and the position in it, of the nearest step from this state: the next, or else the last.
    fn find(&self, spot: Spot) -> Option<(usize, usize)> {
        self.plans.iter().enumerate().rev().find_map(|(index, (plan, next))| {
            let is_from_it = |at: &usize| plan.steps[*at].edge.is_some_and(|edge| edge.0 == spot);
            Some((index, (*next..plan.steps.len()).chain((0..*next).rev()).find(is_from_it)?))
        })
    }

    pub(super) fn step_from(&self, spot: Spot) -> Option<&'a Step> {
        self.find(spot).map(|(index, at)| &self.plans[index].0.steps[at])
    }

    /// The engine has left this state.
    pub(super) fn pass(&mut self, spot: Spot) {
        if let Some((index, at)) = self.find(spot) {
            self.plans[index].1 = at + 1;
        }
    }

    pub(super) fn next_step(&self) -> Option<&'a Step> {
        self.plans.last().and_then(|(plan, next)| plan.steps.get(*next))
    }

    pub(super) fn skip(&mut self) {
        self.plans.last_mut().into_iter().for_each(|plan| plan.1 += 1);
    }

    pub(super) fn planned_answer(&self, slot: &Name) -> Option<&'a Value> {
        let steps = self.plans.iter().rev().flat_map(|(plan, next)| plan.steps.iter().take(next + 1).rev());
        let answers =
            steps.flat_map(|step| if let Supply::Answers(answers) = &step.supply { &answers[..] } else { &[] });
        answers.into_iter().find(|it| it.0 == *slot).map(|it| &it.1)
    }

    pub(super) fn replace(&mut self, planned: &Value, given: &Value) {
        self.replaced.retain(|it| it.0 != *planned);
        self.replaced.extend(matches!(planned, Value::Text(_)).then(|| (planned.clone(), given.clone())));
    }

    pub(super) fn adapted(&self, value: &Value) -> Value {
        match value {
            _ if self.replaced.is_empty() => value.clone(),
            Value::List(elements) => Value::List(elements.iter().map(|it| self.adapted(it)).collect()),
            Value::Record(fields) => Value::record(fields.iter().map(|(name, it)| (name.clone(), self.adapted(it)))),
            _ => self.replaced.iter().find(|it| it.0 == *value).map_or(value, |it| &it.1).clone(),
        }
    }
}
