//! A write does not rest on old reads. They are made again, and consent holds only if the arguments do.

use wf_lang::{Json, Name, Tool, Value, Workflow};

use super::{Fault, astray};
use crate::step::Engine;
use crate::task::{Key, Position, Progress, Purpose, Read, Rerun};

fn is_old(workflow: &Workflow, now: i64, tool: &str, at: i64) -> bool {
    workflow.tools.get(tool).is_some_and(|it| now.saturating_sub(at) > it.fresh_seconds * 1000)
}

impl Engine<'_> {
    /// The tools whose old results the running task has used since its barrier.
    fn old_reads(&self) -> Result<Vec<Name>, Fault> {
        let position = &self.task()?.position;
        let sources =
            position.touched.values_read.iter().filter_map(|name| self.session.values.get(name)?.source.as_ref());
        let reads =
            position.touched.tools_read.iter().chain(sources.filter(|it| !it.stale).map(|it| (&it.tool, &it.at)));
        let old = reads.filter(|(tool, at)| is_old(self.workflow, self.session.now, tool, **at));
        Ok(old.map(|(tool, _)| tool.clone()).collect())
    }

    /// Marks the running task to be run again if it has used an old read, or yesterday's date. True if it did.
    pub(super) fn outdate_run(&mut self) -> Result<bool, Fault> {
        let (workflow, now, today, turn) = (self.workflow, self.session.now, self.session.today, self.session.turn);
        let (old, task) = (self.old_reads()?, self.task()?);
        let is_from_another_day = |position: &Position| position.touched.today.is_some_and(|day| day != today);
        // What a rerun has left old lies where no rerun can go.
        if task.since.aged_in == Some(turn) || old.is_empty() && !is_from_another_day(&task.position) {
            return Ok(false);
        }
        let is_affected = |tool: &Name| old.contains(tool);
        let mut values = self.outdate_session_values(is_affected);
        let task = self.task_mut()?;
        values.extend(task.outdate_values(is_affected));
        task.since.results.reads.forget(|read| is_old(workflow, now, &read.tool, read.at));
        task.rerun_if(|position| {
            is_from_another_day(position)
                || position.touched.tools_read.keys().any(is_affected)
                || values.iter().any(|it| position.touched.values_read.contains(it))
        });
        task.since.aged_in = Some(turn);
        Ok(true)
    }

    /// The user has gone along with an option that was taken unasked. A new read that adds others does not undo that.
    pub(super) fn agreed_lone_option(&self, key: &Key) -> Option<Json> {
        let task = self.task().ok().filter(|it| it.since.aged_in == Some(self.session.turn) && !it.is_repeating())?;
        task.choices.lone.get(key).cloned()
    }

    /// Begins to make an old read again that the tool's rules need from before the barrier. True if it did.
    pub(super) fn renew_evidence(&mut self, tool: &Tool, calls: &[Value]) -> Result<bool, Fault> {
        let is_due = |read: &Read| is_old(self.workflow, self.session.now, &read.tool, read.at);
        let Some((read, each)) = self.evidence_for(tool, calls)?.into_iter().find(|(read, _)| is_due(read)) else {
            return Ok(false);
        };
        let calls: Vec<Value> = match self.tool(&read.tool)?.only_param() {
            Some(param) if each => {
                read.args.elements().iter().map(|it| Value::record([(param.clone(), it.clone())])).collect()
            }
            None if each => read.args.elements().to_vec(),
            _ => vec![read.args],
        };
        if !self.may_read_again(&read.tool, &calls) {
            return Err(format!("the rules no longer allow `{}`, which has to be read again", read.tool).into());
        }
        let now = self.session.now;
        self.task_mut()?.since.results.reads.forget_spare(|spare| spare.tool == read.tool);
        let purpose = Purpose::Evidence { tool: read.tool, each, was: read.result };
        self.frame_mut()?.progress = Some(Progress { purpose, ..Progress::new(calls, now) });
        Ok(true)
    }

    /// A list of writes has stood still, since one outcome was unknown. Unless all is as it was, the task comes to the
    /// rest of the list anew, through its guards and rules.
    pub(super) fn reconsider_rest(&mut self, tool: &Tool, has_changed: bool) -> Result<(), Fault> {
        let Some(progress) = self.frame()?.progress.clone().filter(|it| it.next_call().is_some()) else {
            return Ok(());
        };
        let is_same_day = progress.day == Some(self.session.today);
        let mut in_rules = self.workflow.rules.on(&tool.name).flat_map(wf_lang::Before::expressions);
        let is_timed = !self.task()?.position.touched.time_tests.is_empty() || in_rules.any(wf_lang::Expr::reads_now);
        if !has_changed && !is_timed && is_same_day && !self.outdate_run()? {
            return Ok(());
        }
        self.outdate_run()?;
        let write = tool.write.as_ref().ok_or_else(astray)?;
        self.frame_mut()?.consents.extend(progress.consents);
        let task = self.task_mut()?;
        task.since.results.reads.forget(|read| write.makes_stale(&read.tool));
        task.since.rerun = Some(Rerun::FromBarrier);
        self.tell_deeds();
        Ok(())
    }
}
