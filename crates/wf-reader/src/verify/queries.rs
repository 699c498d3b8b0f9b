//! A reader's question to a view. The answer repeats its conditions, so they must not be a way to state anything.

use wf_engine::Query;
use wf_lang::{Bounds, Json, Type, View};
use wf_text::clip;
use wf_text::words::words;

use super::Verifier;
use super::evidence::Finding;
use crate::{Condition, Inquiry};

/// Of a text to look for that nobody has said, such as "delivered" for "has it come?".
const MAX_OWN_WORDS: usize = 4;

impl Verifier<'_> {
    /// `None` if any part of it does not stand, since the answer to the rest would be another one.
    pub(super) fn query(&mut self, inquiry: &Inquiry) -> Option<Query> {
        let (workflow, shown) = (self.menu.workflow, format!("the view `{}`", clip(&inquiry.view, 80)));
        let Some(view) = workflow.views.get(&inquiry.view) else { return self.unfounded(&shown, "there is none") };
        let fill = match view.flow.as_ref().and_then(|name| workflow.flows.get(name)) {
            Some(flow) => self.values_for(flow, &inquiry.values),
            None => Default::default(),
        };
        let conditions = inquiry.conditions.iter().map(|it| self.condition(view, it)).collect::<Option<_>>()?;
        let query = Query { view: view.name.clone(), fill, conditions, take: inquiry.take.clone() };
        match query.check(view) {
            Ok(()) => Some(query),
            Err(why) => self.unfounded(&shown, &why),
        }
    }

    fn condition(&mut self, view: &View, condition: &Condition) -> Option<wf_engine::Condition> {
        let Condition { field, test, values, quote } = condition;
        let Some(ty) = view.field(field) else { return self.unfounded(&clip(field, 80), "the view has no such field") };
        let value = |written: &String| self.compared(ty, written.trim(), quote);
        let Some(values) = values.iter().map(value).collect::<Option<Vec<_>>>() else {
            return self.unfounded(field, "what it is compared with is not in the conversation");
        };
        Some(wf_engine::Condition { field: field.clone(), test: *test, values })
    }

    fn compared(&self, ty: &Type, written: &str, quote: &str) -> Option<Json> {
        let is_said = self.menu.transcript.lines().any(|it| it.text.to_lowercase().contains(&written.to_lowercase()));
        let unbounded = match ty {
            Type::Bool => return Some(matches!(&*written.to_lowercase(), "true" | "yes").into()),
            Type::Int(bounds) | Type::Decimal(bounds) => {
                Type::Decimal(Bounds { unit: bounds.unit, ..Bounds::default() })
            }
            Type::Money(currency, _) => Type::Money(*currency, Bounds::default()),
            Type::Date(_) | Type::Time | Type::DateTime(_) | Type::Duration => ty.clone(),
            _ => {
                let is_plain = written.chars().all(|c| c.is_alphabetic() || " -_'()".contains(c));
                let is_harmless = is_plain && words(written).len() <= MAX_OWN_WORDS;
                return (is_said || is_harmless || self.evidence.echoes(written)).then(|| written.into());
            }
        };
        // "Cheaper than mine" compares with a price that the user was shown.
        let as_written = unbounded.decode(&written.into()).ok();
        let printed = as_written.as_ref().map(|it| it.display(self.menu.workflow.currency));
        if printed.is_some_and(|it| self.menu.transcript.lines().any(|line| !line.is_users && line.text.contains(&it)))
        {
            return as_written.map(|it| it.to_json());
        }
        match self.evidence.parsed(&unbounded, written, quote, false) {
            Finding::Stands(value) | Finding::Corrected(value) => Some(value),
            Finding::WorkedOut(value, _) => Some(value.to_json()),
            Finding::Doubtful(_) | Finding::Unfounded(_) => None,
        }
    }
}
