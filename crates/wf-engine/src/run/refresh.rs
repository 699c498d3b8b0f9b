//! Reads that are made again on the way to a state: for a session value that has gone stale, or for a rule.

use wf_lang::{Name, State, Target, Tool, Value, setting_name};

use super::call::gathered;
use super::{Fault, astray};
use crate::step::Engine;
use crate::stored::{Source, Stored};
use crate::task::{Progress, Purpose};

impl Engine<'_> {
    fn stale_source(&self, name: &str) -> Option<Source> {
        self.session.values.get(name)?.source.clone().filter(|it| it.stale)
    }

    /// Reads again what `state` needs and is stale. True while there is such work to do.
    pub(super) fn refresh(&mut self, state: &State) -> Result<bool, Fault> {
        let Some(progress) = &self.frame()?.progress else {
            let stale = state.reads.iter().find_map(|name| Some((name, self.stale_source(name)?)));
            return stale.map_or(Ok(false), |(name, source)| self.begin_refresh(name, source).map(|()| true));
        };
        match progress.purpose.clone() {
            Purpose::Own => return Ok(false),
            Purpose::Value(name) => self.refresh_value(name, progress.clone())?,
            Purpose::Evidence { tool, each, was } => {
                self.refresh_evidence(self.tool(&tool)?, each, &was, progress.clone())?
            }
        }
        Ok(true)
    }

    fn refresh_evidence(&mut self, tool: &Tool, each: bool, was: &Value, progress: Progress) -> Result<(), Fault> {
        if let Some(args) = progress.next_call() {
            return self.send(tool, args);
        }
        self.frame_mut()?.progress = None;
        if gathered(progress.results.clone(), each) != *was {
            self.task_mut()?.since.renewed_in = Some(self.session.turn);
        }
        if each { self.note_each_read(tool, &progress) } else { Ok(()) }
    }

    fn refresh_value(&mut self, name: Name, progress: Progress) -> Result<(), Fault> {
        let source = self.stale_source(&name).ok_or_else(astray)?;
        match progress.next_call() {
            Some(args) => self.send(self.tool(&source.tool)?, args),
            None => {
                let value = gathered(progress.results, source.each);
                let broken = self.broken_conditions(&setting_name(&name), std::slice::from_ref(&value))?;
                if value != Value::None && !broken.is_empty() {
                    return self.give_up(&name);
                }
                self.replace(&name, value, Some(Source { stale: false, at: progress.at, ..source }))
            }
        }
    }

    pub(super) fn may_read_again(&self, tool: &Name, calls: &[Value]) -> bool {
        let broken = self.broken_conditions(tool, calls);
        self.workflow.rules.forbidding(&Target::Tool(tool.clone())).is_none() && broken.is_ok_and(|it| it.is_empty())
    }

    /// Marks the session values that hold such a read to be read again, and gives their names.
    pub(super) fn outdate_session_values(&mut self, is_stale: impl Fn(&Name) -> bool) -> Vec<Name> {
        self.session.values.iter_mut().filter_map(|(name, it)| it.outdate(&is_stale).then(|| name.clone())).collect()
    }

    /// A read that the rules no longer allow is not made, and what it gave is given up.
    fn begin_refresh(&mut self, name: &Name, source: Source) -> Result<(), Fault> {
        if !self.may_read_again(&source.tool, &source.calls) {
            return self.give_up(name);
        }
        let progress =
            Progress { purpose: Purpose::Value(name.clone()), ..Progress::new(source.calls, self.session.now) };
        self.frame_mut()?.progress = Some(progress);
        Ok(())
    }

    fn give_up(&mut self, name: &Name) -> Result<(), Fault> {
        self.replace(name, self.workflow.session.get(name).ok_or_else(astray)?.initial.clone(), None)
    }

    fn replace(&mut self, name: &Name, value: Value, source: Option<Source>) -> Result<(), Fault> {
        let value = self.workflow.session.get(name).ok_or_else(astray)?.declared.ty.admit(&value)?;
        let stored = Stored { source, ..Stored::new(value, self.session.values.get(name).is_some_and(|it| it.fact)) };
        // The states from here on see this value, so it is the one that a rerun to one of them puts back.
        self.task_mut()?
            .position
            .touched
            .values_written
            .entry(name.clone())
            .and_modify(|written| written.clone_from(&stored));
        self.set_value(name, Some(stored), 1);
        self.frame_mut()?.progress = None;
        Ok(())
    }
}
