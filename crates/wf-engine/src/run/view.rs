//! Answering from a view. An answer says which rows it is about, so that the user can see a misreading.

use wf_lang::{Call, Fields, Name, Phrase, Tool, Type, Value, View, WHAT, With};

use super::{Fault, astray};
use crate::query::{cell, sum};
use crate::step::{Engine, texts};
use crate::task::remember;
use crate::{Comparison, Condition, Query, Take};

const MAX_LISTED: usize = 30;

fn spoken(field: &str) -> Value {
    Value::text(field.rsplit('.').next().unwrap_or(field).replace('_', " "))
}

impl Engine<'_> {
    /// Adds a write that has gone through to the view `done`.
    pub(super) fn note_done(&mut self, call: &Call, tool: &Tool, args: &Value, what: &str) {
        let paid = tool.params.keys().filter_map(|name| Some((name.clone(), args.field(name)?.clone())));
        let declared = call.amounts.iter().filter_map(|(name, it)| Some((name.clone(), it.eval(&self.view()).ok()?)));
        let mut amounts: Vec<(Name, Value)> = if call.amounts.is_empty() { paid.collect() } else { declared.collect() };
        amounts.retain(|(_, value)| matches!(value, Value::Money(amount) if !amount.is_zero()));
        amounts.push((WHAT.into(), Value::text(what)));
        remember(&mut self.session.past.done, Value::record(amounts));
    }

    pub(crate) fn answer_query(&mut self, query: &Query, rows: &[Value]) -> Result<(), Fault> {
        let view = self.workflow.views.get(&query.view).ok_or_else(astray)?;
        let mut selected = query.select(view, rows)?;
        if let Take::Cell { field, slot } = &query.take
            && let Some(first) = selected.first().map(|row| cell(row, field))
            && selected.iter().all(|row| cell(row, field) == first)
            && self.take_cell(slot, first)
        {
            return Ok(());
        }
        let mut lines = vec![self.heading(view, query, selected.len(), rows.len())?];
        if let Take::Least(field) | Take::Greatest(field) = &query.take
            && let Some(best) = selected.first().map(|row| cell(row, field)).filter(|it| **it != Value::None)
        {
            selected.retain(|row| cell(row, field) == best);
            let phrase = if matches!(query.take, Take::Least(_)) { Phrase::Lowest } else { Phrase::Highest };
            lines.push(self.about_field(phrase, field, best)?);
        }
        for row in selected.iter().take(MAX_LISTED) {
            lines.push(self.workflow.wording.phrase(Phrase::Row, &[Value::text(self.row(view, row)?)])?);
        }
        if selected.len() > MAX_LISTED {
            let more = Value::text((selected.len() - MAX_LISTED).to_string());
            lines.push(self.workflow.wording.phrase(Phrase::MoreRows, &[more])?);
        }
        // What was paid beside what was refunded is part of any honest total.
        let amounts = view.fields.iter().filter(|(_, ty)| matches!(ty.required(), Type::Money(..)));
        let summed: Vec<&Name> = match &query.take {
            Take::List | Take::Sum(_) if view.flow.is_none() => amounts.map(|(name, _)| name).collect(),
            Take::Sum(field) => vec![field],
            _ => vec![],
        };
        for field in summed {
            if let Some(total) = sum(&selected, field)? {
                lines.push(self.about_field(Phrase::Total, field, &total)?);
            }
        }
        self.say(lines.join("\n"));
        Ok(())
    }

    fn heading(&self, view: &View, query: &Query, count: usize, total: usize) -> Result<String, Fault> {
        let conditions = query.conditions.iter().map(|it| self.condition(view, it)).collect::<Result<Vec<_>, _>>()?;
        let [count_text, total] = [count, total].map(|it| Value::text(it.to_string()));
        let wording = &self.workflow.wording;
        Ok(match (&view.flow, count) {
            (None, 0) => wording.phrase(Phrase::NothingDone, &[]),
            (None, _) => wording.phrase(Phrase::Done, &[texts(&conditions)]),
            _ => wording.phrase(Phrase::Found, &[Value::text(&*view.called), texts(&conditions), count_text, total]),
        }?)
    }

    fn condition(&self, view: &View, condition: &Condition) -> Result<String, Fault> {
        let wanted = condition.wanted(view.field(&condition.field).ok_or_else(astray)?)?;
        let phrase = match condition.test {
            Comparison::Below => Phrase::Below,
            Comparison::AtMost => Phrase::AtMost,
            Comparison::Above => Phrase::Above,
            Comparison::AtLeast => Phrase::AtLeast,
            Comparison::Is | Comparison::IsNot => {
                let shown: Vec<String> = wanted.iter().map(|it| it.print(self.style())).collect();
                let phrase = if condition.test == Comparison::Is { Phrase::Is } else { Phrase::IsNot };
                return Ok(self.workflow.wording.phrase(phrase, &[spoken(&condition.field), texts(&shown)])?);
            }
        };
        self.about_field(phrase, &condition.field, wanted.first().ok_or_else(astray)?)
    }

    fn about_field(&self, phrase: Phrase, field: &str, value: &Value) -> Result<String, Fault> {
        let value = Value::text(value.print(self.style()));
        Ok(self.workflow.wording.phrase(phrase, &[spoken(field), value])?)
    }

    fn row(&self, view: &View, row: &Value) -> Result<String, Fault> {
        let (currency, style) = (self.workflow.currency, self.style());
        if let Some(label) = &view.label {
            return Ok(label.say(&With(&Fields(&Value::None, currency), "it", row), style)?);
        }
        let (Value::Record(fields), None) = (row, &view.flow) else { return Ok(row.print(style)) };
        let amounts = fields.iter().filter(|(name, _)| ***name != *WHAT).map(|(name, it)| (name.clone(), it.clone()));
        let (what, amounts) = (cell(row, WHAT).print(style), Value::record(amounts).print(style));
        Ok(if amounts.is_empty() { what } else { format!("{what} ({amounts})") })
    }
}
