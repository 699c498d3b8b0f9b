//! Writes for each element of a list. If the list is begun again, what went through is not done twice.

use wf_lang::{Arguments, Name, Phrase, Value};

use super::{Fault, fingerprint};
use crate::step::{Engine, texts};
use crate::task::{Element, Task, Written};

/// How long the elements that an ended task wrote count as done for a new one.
const KEPT_MILLIS: i64 = 24 * 3_600_000;

impl Element {
    pub(super) fn fingerprint(&self) -> u32 {
        fingerprint(self.id.to_json().to_string().as_bytes())
    }
}

/// What an element is known by, so that a fresh read does not make it another.
pub(crate) fn identity(value: &Value) -> &Value {
    value.field("id").unwrap_or(value)
}

impl Engine<'_> {
    pub(super) fn elements(&self, args: &Arguments) -> Result<Vec<Element>, Fault> {
        let (frame, list) = (self.frame()?, args.each.as_ref().map(|it| it.eval(&self.view())).transpose()?);
        let element = |it| Element { path: frame.path.clone(), state: frame.state, id: identity(it).clone() };
        Ok(list.iter().flat_map(Value::elements).map(element).collect())
    }

    /// Takes over what ended tasks wrote of these calls.
    pub(super) fn inherit_written(&mut self, tool: &Name, calls: &[Value]) -> Result<(), Fault> {
        let now = self.session.now;
        self.session.past.written.retain(|(_, until)| *until > now);
        let is_among = |(it, _): &mut (Written, i64)| it.target == *tool && calls.contains(&it.args);
        let inherited: Vec<_> =
            self.session.past.written.extract_if(.., is_among).map(|(written, _)| written).collect();
        self.task_mut()?.written.extend(inherited);
        Ok(())
    }

    /// For each call, what it came to if it has gone through before.
    pub(super) fn written_before(
        &self,
        target: &Name,
        calls: &[Value],
        elements: &[Element],
    ) -> Result<Vec<Option<Written>>, Fault> {
        let mut left: Vec<&Written> = self.task()?.written.iter().filter(|it| it.target == *target).collect();
        let mut take =
            |is_it: &dyn Fn(&Written) -> bool| left.iter().position(|it| is_it(it)).map(|at| left.remove(at).clone());
        let mut found: Vec<_> = calls.iter().map(|args| take(&|it| it.args == *args)).collect();
        for (found, element) in found.iter_mut().zip(elements).filter(|(found, _)| found.is_none()) {
            *found = take(&|it| it.element.as_ref() == Some(element));
        }
        Ok(found)
    }

    /// The user has agreed to the whole list, and has to know which of it is not done now.
    pub(super) fn tell_written(&mut self, written: &[Option<Written>]) {
        let done = texts(written.iter().flatten().filter_map(|it| it.did.as_ref()).filter(|did| !did.is_empty()));
        if !done.elements().is_empty() {
            self.tell(Phrase::AlreadyDone, &[done]);
        }
    }

    /// The user may well ask again for what has just failed half way.
    pub(super) fn keep_written(&mut self, task: &mut Task) {
        let until = self.session.now.saturating_add(KEPT_MILLIS);
        let writes = task.written.drain(..).filter(|it| it.did.is_some());
        self.session.past.written.extend(writes.map(|it| (Written { element: None, ..it }, until)));
    }
}
