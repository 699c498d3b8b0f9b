//! The session's earlier calls of the writes that some expression asks about. A call counts from when it is sent,
//! until it is known to have had no effect.

use wf_lang::{Tool, Value, calls_name};

use super::Fault;
use crate::session::Past;
use crate::step::Engine;

impl Past {
    pub(crate) fn calls_of(&self, name: &str) -> &[Value] {
        self.calls.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Engine<'_> {
    pub(super) fn remember_call(&mut self, tool: &Tool, args: &Value) {
        self.edit_calls(tool, |calls| calls.push(args.clone()));
    }

    /// The running state's write has come to nothing.
    pub(super) fn forget_call(&mut self, tool: &Tool) -> Result<(), Fault> {
        let args = self.frame()?.progress.as_ref().and_then(|progress| progress.next_call().cloned());
        self.edit_calls(tool, |calls| {
            if let Some(at) = calls.iter().rposition(|call| Some(call) == args.as_ref()) {
                calls.remove(at);
            }
        });
        Ok(())
    }

    fn edit_calls(&mut self, tool: &Tool, edit: impl FnOnce(&mut Vec<Value>)) {
        let name = calls_name(&tool.name);
        if self.workflow.remembered.contains_key(&name) {
            self.session.tasks.iter_mut().rev().skip(1).for_each(|task| task.note_overwritten(&name));
            edit(self.session.past.calls.entry(name).or_default());
        }
    }
}
