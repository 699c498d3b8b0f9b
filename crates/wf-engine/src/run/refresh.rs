//! Session values that hold the result of a read, which a write has made stale.

use wf_lang::{Name, State, Target, Value};

use super::call::gathered;
use super::{Fault, astray};
use crate::session::{Source, Stored};
use crate::step::Engine;
use crate::task::Progress;

impl Engine<'_> {
    fn stale_source(&self, name: &str) -> Option<Source> {
        self.session.values.get(name)?.source.clone().filter(|it| it.stale)
    }

    /// Reads a stale session value again before `state` uses it. True while there is such work to do.
    pub(super) fn refresh(&mut self, state: &State) -> Result<bool, Fault> {
        let (name, progress) = match &self.frame()?.progress {
            Some(progress @ Progress { refreshing: Some(name), .. }) => (name.clone(), progress.clone()),
            Some(_) => return Ok(false),
            None => {
                let stale = state.reads.iter().find_map(|name| Some((name, self.stale_source(name)?)));
                return stale.map_or(Ok(false), |(name, source)| self.begin_refresh(name, source).map(|()| true));
            }
        };
        let source = self.stale_source(&name).ok_or_else(astray)?;
        match progress.calls.get(progress.results.len()) {
            Some(args) => self.send(self.tool(&source.tool)?, args)?,
            None => {
                self.replace(&name, gathered(progress.results, source.each), Some(Source { stale: false, ..source }))?
            }
        }
        Ok(true)
    }

    /// A read that the rules no longer allow is not made, and what it gave is given up.
    fn begin_refresh(&mut self, name: &Name, source: Source) -> Result<(), Fault> {
        let is_allowed = self.workflow.rules.forbidding(&Target::Tool(source.tool.clone())).is_none()
            && self.broken_conditions(self.tool(&source.tool)?, &source.calls).is_ok_and(|broken| broken.is_empty());
        if !is_allowed {
            return self.replace(name, self.workflow.session.get(name).ok_or_else(astray)?.initial.clone(), None);
        }
        self.frame_mut()?.progress = Some(Progress { refreshing: Some(name.clone()), ..Progress::new(source.calls) });
        Ok(())
    }

    fn replace(&mut self, name: &Name, value: Value, source: Option<Source>) -> Result<(), Fault> {
        let value = self.workflow.session.get(name).ok_or_else(astray)?.declared.ty.admit(&value)?;
        let stored = Stored { value, source, fact: self.session.values.get(name).is_some_and(|it| it.fact) };
        // The states from here on see this value, so it is the one that a rewind to one of them puts back.
        self.task_mut()?.place.values_written.entry(name.clone()).and_modify(|written| written.clone_from(&stored));
        self.set_value(name, Some(stored), 1);
        self.frame_mut()?.progress = None;
        Ok(())
    }
}
