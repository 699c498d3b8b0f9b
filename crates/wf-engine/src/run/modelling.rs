//! `Extract` and `Compose`. Each runs twice: to ask the model, and then with its answer, which a rerun uses again.

use wf_lang::{Compose, Exit, Expr, Extract, Json, Name, Product, Type, Value};

use super::{Fault, Then, fingerprint};
use crate::session::Awaiting;
use crate::step::Engine;
use crate::task::slot_of;
use crate::{Command, Effect, Fills, Reading};

impl Engine<'_> {
    /// Tells one question to a model from another.
    fn request(&self, inputs: &impl serde::Serialize) -> Result<u32, Fault> {
        let frame = self.frame()?;
        Ok(fingerprint(&serde_json::to_vec(&(&frame.path, frame.state, inputs)).unwrap_or_default()))
    }

    fn recall(&mut self, request: u32) -> Result<Option<Json>, Fault> {
        let modelled = &mut self.task_mut()?.since.results.modelled;
        let Some((_, answer)) = modelled.reuse(|(asked, _)| *asked == request) else { return Ok(None) };
        modelled.note((request, answer.clone()));
        Ok(Some(answer))
    }

    fn keep(&mut self, request: u32, answer: Json) {
        if let Some(task) = self.session.tasks.last_mut() {
            task.since.results.modelled.supply((request, answer));
        }
    }

    pub(super) fn extract(&mut self, extract: &Extract) -> Result<Then, Fault> {
        // If the task waits here, the text has been read.
        if self.task()?.wait.is_none() && self.values_of(&extract.slots)?.iter().any(Option::is_none) {
            let text = extract.from.eval(&self.view())?.display(self.workflow.currency);
            let request = self.request(&text)?;
            let Some(found) = self.recall(request)? else {
                self.suspend(Awaiting::Extraction { text, request }, Effect::Understand);
                return Ok(Then::Continue);
            };
            self.frame_mut()?.found.extend(serde_json::from_value::<Fills>(found).unwrap_or_default());
        }
        let called_wrong = self.called_wrong(extract)?;
        if !called_wrong.is_empty() {
            return self.ask_for(called_wrong);
        }
        let (mut values, mut exit) = (Vec::new(), Exit::Next);
        for (slot, value) in extract.slots.iter().zip(self.values_of(&extract.slots)?) {
            match (value, self.type_of(slot)?.is_optional()) {
                (None, false) => exit = Exit::Failed,
                (value, is_optional) => values.push((slot, value.unwrap_or(Value::None), is_optional)),
            }
        }
        // After a failure, the other values wait for an `Ask`, as answers that came early do.
        for (slot, value, _) in values.into_iter().filter(|it| exit == Exit::Next || it.2) {
            if self.frame()?.vars.contains_key(slot) {
                self.derive(slot, value)?;
                continue;
            }
            // That the text has nothing for it is a finding too.
            self.frame_mut()?.found.entry(slot.clone()).or_insert(Json::Null);
            self.take_derived(slot, value)?;
        }
        self.go(exit).map(|()| Then::Continue)
    }

    /// The slots and fields whose values the user has taken back, and has yet to replace.
    fn called_wrong(&self, extract: &Extract) -> Result<Vec<Name>, Fault> {
        let (task, frame, flow) = (self.task()?, self.frame()?, self.flow()?);
        let is_open = |name: &&Name| {
            let (key, slot) = (frame.key(name), slot_of(name));
            let is_given = task.given().keys().any(|it| key.covers(it));
            extract.fills(name) && task.answers.reopened.contains(&key) && !is_given && !frame.vars.contains_key(slot)
        };
        Ok(flow.slots.keys().filter(is_open).cloned().collect())
    }

    /// What each slot holds already, or the user gave for it, or else what was found.
    fn values_of(&mut self, slots: &[Name]) -> Result<Vec<Option<Value>>, Fault> {
        let mut values = Vec::new();
        for slot in slots {
            let (whole, ty) = (self.answer(slot)?, self.type_of(slot)?.required());
            let Type::Record(record) = ty else {
                values.push(whole);
                continue;
            };
            let field =
                |name: &Name| Some((name.to_string(), self.offered_for(&format!("{slot}.{name}").into())?.clone()));
            let fields: serde_json::Map<_, _> = record.fields.keys().filter_map(field).collect();
            values.push(
                whole.or_else(|| Some(fields).filter(|it| !it.is_empty()).and_then(|it| ty.decode(&it.into()).ok())),
            );
        }
        Ok(values)
    }

    pub(crate) fn extraction(&mut self, reading: &Reading, text: &str, request: u32) {
        self.session.current.awaiting = None;
        if !self.takes_way_out(reading) {
            let found = self.admit_extracted(reading, text);
            self.keep(request, serde_json::json!(found));
        }
    }

    pub(super) fn compose(&mut self, compose: &Compose) -> Result<(), Fault> {
        let record = |inputs: &[(Name, Expr)]| -> Result<Value, Fault> {
            let one = |(name, value): &(Name, Expr)| Ok((name.clone(), value.eval(&self.view())?));
            Ok(Value::record(inputs.iter().map(one).collect::<Result<Vec<_>, Fault>>()?))
        };
        let (facts, context) = (record(&compose.facts)?, record(&compose.context)?);
        let request = self.request(&(&facts, &context))?;
        let Some(written) = self.recall(request)? else {
            self.suspend(Awaiting::Composition { facts, context, request }, Effect::Understand);
            return Ok(());
        };
        let written =
            written.as_str().map(str::trim).filter(|it| (1..=compose.max_chars).contains(&it.chars().count()));
        let text = match &compose.product {
            Product::Text(template) => match written.filter(|it| self.fits(compose, &Value::text(*it))) {
                Some(text) => text.to_owned(),
                None if compose.into.is_some() => template.render(&self.view())?,
                None => template.say(&self.view(), self.style())?,
            },
            Product::Value(ty) => {
                let value = written.and_then(|it| ty.decode(&wf_lang::read_json(it).ok()?).ok());
                let value = value.filter(|it| self.fits(compose, it)).unwrap_or(Value::None);
                return self.store_and_go(compose.into.as_ref(), value, None);
            }
        };
        if compose.into.is_none() {
            self.emit_once(Some(text).filter(|it| !it.is_empty()).map(Effect::Say).into_iter().collect())?;
            return self.go(Exit::Next);
        }
        self.store_and_go(compose.into.as_ref(), Value::text(text), None)
    }

    /// Whether the name that it goes into can hold it.
    fn fits(&self, compose: &Compose, value: &Value) -> bool {
        let declared = compose.into.as_ref().and_then(|name| {
            let flow = self.flow().ok()?;
            let own = flow.slots.get(name).map(|it| &it.ty).or(flow.params.get(name).map(|it| &it.ty));
            own.or(self.workflow.session.get(name).map(|it| &it.declared.ty))
        });
        declared.is_none_or(|ty| ty.admit(value).is_ok())
    }

    /// A spent budget only means the template here: the user may be waiting to hear that a write went through.
    pub(crate) fn composition(&mut self, reading: &Reading, request: u32) {
        self.session.current.awaiting = None;
        let text =
            reading.commands.iter().find_map(|it| if let Command::Text(text) = it { Some(&**text) } else { None });
        self.keep(request, text.into());
    }
}
