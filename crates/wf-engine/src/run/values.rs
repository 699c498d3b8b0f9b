//! Storing what a state computed, in its frame or in the session.

use wf_lang::{Exit, Name, Phrase, Value};

use super::Fault;
use crate::step::Engine;
use crate::stored::{Source, Stored};

impl Engine<'_> {
    /// `source` is the read that the value is the result of.
    pub(super) fn store_and_go(
        &mut self,
        name: Option<&Name>,
        value: Value,
        source: Option<Source>,
    ) -> Result<(), Fault> {
        let Some(name) = name else { return self.go(Exit::Next) };
        // Typing has matched the shapes. A declared name may still have narrower bounds than the value.
        let Some(declared) = self.workflow.session.get(name) else {
            let flow = self.flow()?;
            let ty = flow.slots.get(name).map(|it| &it.ty).or(flow.params.get(name).map(|it| &it.ty));
            self.derive(name, ty.map_or(Ok(value.clone()), |ty| ty.admit(&value))?)?;
            return self.go(Exit::Next);
        };
        let (value, fact) = (declared.declared.ty.admit(&value)?, declared.declared.fact);
        if self.may_not_be_set(name, &value)? {
            return Ok(());
        }
        let stored = Stored { value, source, fact, is_fixed: declared.fixed };
        let before = self.session.values.get(name).cloned();
        if !declared.fixed {
            let (task, is_computed) = (self.task_mut()?, stored.source.is_none());
            task.since.overwritten.entry(name.clone()).or_insert(before);
            task.position.touched.values_written.insert(name.clone(), stored.clone());
            self.set_value(name, Some(stored), 1);
            self.go(Exit::Next)?;
            if is_computed {
                self.task_mut()?.note_set();
            }
            return Ok(());
        }
        match before.map(|it| it.value).filter(|it| *it != Value::None) {
            Some(fixed) if fixed == stored.value => self.go(Exit::Next),
            None if stored.value == Value::None => self.go(Exit::Next),
            None if !self.contradicts_former(name, &stored.value) => {
                self.set_value(name, Some(Stored { source: None, ..stored }), 1);
                let task = self.task_mut()?;
                task.answers.locked.extend(task.position.used.iter().cloned());
                self.turn_to(Exit::Next)
            }
            _ => {
                self.tell(Phrase::Fixed, &[]);
                self.finish("fixed", &Value::None);
                Ok(())
            }
        }
    }

    /// Gives a name of the running frame a value that is not simply the user's answer to an `Ask`. If it is a slot,
    /// a correction has to come back through the running state, and cannot just replace the value.
    pub(super) fn derive(&mut self, name: &Name, value: Value) -> Result<(), Fault> {
        if self.flow()?.slots.contains_key(name) {
            let key = self.frame()?.key(name);
            self.task_mut()?.position.used.insert(key);
        }
        self.frame_mut()?.vars.insert(name.clone(), value);
        Ok(())
    }

    /// Sets a session value, or with `None` gives it its first value back. Every task but the top `spared` runs again
    /// if it had read another value.
    pub(crate) fn set_value(&mut self, name: &Name, stored: Option<Stored>, spared: usize) {
        if self.session.values.get(name).map(|it| &it.value) != stored.as_ref().map(|it| &it.value) {
            self.session.tasks.iter_mut().rev().skip(spared).for_each(|task| task.note_overwritten(name));
        }
        match stored {
            Some(stored) => self.session.values.insert(name.clone(), stored),
            None => self.session.values.remove(name),
        };
    }
}
