//! A write's key is made from the write itself. A restored session then gives the same write the key that its original
//! gave it, in whatever order it comes, and never gives that key to another.

use wf_lang::Json;

use super::{Fault, astray};
use crate::digest::digest;
use crate::step::Engine;
use crate::{Call, Session};

impl Session {
    /// Whether format 1 would have given the write this key too.
    pub fn is_format_1_key(&self, key: &str) -> bool {
        key.strip_prefix(&self.ids.nonce).is_some_and(|rest| rest.starts_with('-'))
    }
}

impl Engine<'_> {
    fn stem(&self, tool: &str, args: &Json) -> String {
        digest(&(&self.session.ids.nonce, tool, args))
    }

    pub(super) fn take_key(&mut self, tool: &str, args: &Json) -> Result<String, Fault> {
        // Wrapping or staying put would use a key again.
        self.session.ids.writes = self.session.ids.writes.checked_add(1).ok_or_else(astray)?;
        let stem = self.stem(tool, args);
        let count = self.session.ids.keys.entry(stem.clone()).or_default();
        *count = count.checked_add(1).ok_or_else(astray)?;
        let key = format!("{stem}-{count}");
        let task = self.task()?;
        if task.answers.in_format_1.as_ref() == Some(&task.answers.latest) {
            return Ok(format!("{}-{}", self.session.ids.nonce, self.session.ids.writes));
        }
        Ok(key)
    }

    /// For a write that never reached its tool. A copy of the session, whose first try does, then has the same key.
    pub(super) fn release_key(&mut self, call: &Call) {
        let stem = self.stem(&call.tool, &call.args);
        if let Some(count) = self.session.ids.keys.get_mut(&stem)
            && call.key == Some(format!("{stem}-{count}"))
        {
            *count -= 1;
        }
    }
}
