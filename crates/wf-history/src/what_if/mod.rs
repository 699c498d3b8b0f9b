//! How a recorded session would have gone on another workflow, as far as its recorded answers reach.

mod past;
mod rerun;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::Effect;
use wf_lang::{Json, Name, Secrecy, Workflow};

use crate::{Recording, Sight};
use past::{Course, Question};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WhatIf {
    pub session: Name,
    /// The first turn to take another course, or if none does, the first to be worded otherwise.
    pub difference: Difference,
    /// What the workflow would have needed next, and nobody recorded.
    pub needs: Option<String>,
    pub writes: Vec<WriteChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    pub turn: u64,
    pub wording_only: bool,
    pub recorded: Vec<String>,
    pub now: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WriteChange {
    pub change: Change,
    pub tool: Name,
    /// The arguments.
    pub recorded: Option<Json>,
    pub now: Option<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    Added,
    Removed,
    Changed,
    /// It depends on what was not recorded.
    Undecided,
}

impl Course {
    /// States' names are left out, since no user or tool can tell when one is renamed.
    fn lines(&self, with_words: bool) -> Vec<String> {
        let line = |effect: &Effect| match effect {
            Effect::Say(text) if with_words => Some(format!("says: {text}")),
            Effect::Show(data) if with_words => Some(format!("shows: {data}")),
            Effect::Call(call) if call.retries == 0 => Some(format!("calls {} {}", call.tool, call.args)),
            Effect::Ended(ended) if ended.result.is_null() => Some(format!("ends {} as {}", ended.flow, ended.outcome)),
            Effect::Ended(ended) => Some(format!("ends {} as {} with {}", ended.flow, ended.outcome, ended.result)),
            Effect::Denied(denial) => Some(denial.to_string()),
            _ => None,
        };
        let waits = self.then.iter().filter(|it| **it != Question::Open).map(|it| format!("waits for {it}"));
        self.effects.iter().filter_map(line).chain(waits).collect()
    }
}

fn first_difference(recorded: &[Course], now: &[Course]) -> Option<Difference> {
    let lines =
        |turns: &[Course], at: usize, with_words| turns.get(at).map(|it| it.lines(with_words)).unwrap_or_default();
    [false, true].into_iter().find_map(|with_words| {
        let differs = |at: &usize| lines(recorded, *at, with_words) != lines(now, *at, with_words);
        let at = (0..recorded.len().max(now.len())).find(differs)?;
        let (recorded, now) = (lines(recorded, at, true), lines(now, at, true));
        Some(Difference { turn: at as u64 + 1, wording_only: with_words, recorded, now })
    })
}

fn writes(turns: &[Course]) -> Vec<(Name, Json)> {
    let write = |effect: &Effect| match effect {
        Effect::Call(call) if call.key.is_some() && call.retries == 0 => Some((call.tool.clone(), call.args.clone())),
        _ => None,
    };
    turns.iter().flat_map(|turn| &turn.effects).filter_map(write).collect()
}

fn write_changes(recorded: &[Course], now: &[Course], is_open: bool) -> Vec<WriteChange> {
    let (mut before, mut after) = (writes(recorded), writes(now));
    after.retain(|write| before.iter().position(|it| it == write).map(|at| before.remove(at)).is_none());
    let pending =
        now.last().and_then(|it| it.then.as_ref()).filter(|_| is_open).map(Question::calls).unwrap_or_default();
    let mut changes = Vec::new();
    for ((tool, args), is_made) in
        after.into_iter().map(|it| (it, true)).chain(pending.into_iter().map(|it| (it, false)))
    {
        let same = before.iter().position(|it| (&it.0, &it.1) == (&tool, &args));
        let recorded = same.or(before.iter().position(|it| it.0 == tool)).map(|at| before.remove(at).1);
        let change = match (is_made, &recorded) {
            (false, _) => Change::Undecided,
            (true, Some(_)) => Change::Changed,
            (true, None) => Change::Added,
        };
        changes.push(WriteChange { change, tool, recorded, now: Some(args) });
    }
    let change = if is_open { Change::Undecided } else { Change::Removed };
    changes.extend(before.into_iter().map(|(tool, args)| WriteChange {
        change,
        tool,
        recorded: Some(args),
        now: None,
    }));
    changes
}

impl Recording {
    /// `None` if it would have gone the same. The recording has to replay.
    pub(crate) fn what_if(&self, workflow: &Workflow) -> Option<WhatIf> {
        let past = past::Past::of(self);
        let (now, needs, computed) = rerun::rerun(workflow, Secrecy::of(workflow, &self.versions()), &past);
        let mut difference = first_difference(&past.courses, &now)?;
        let mut writes = write_changes(&past.courses, &now, needs.is_some());
        let secrets = self.secrets(Sight::Masked, Some((workflow, &computed)));
        difference.recorded.iter_mut().chain(&mut difference.now).for_each(|it| secrets.prose(it));
        let mut needs = needs.map(|it| secrets.cause(&it));
        needs.iter_mut().for_each(|it| secrets.prose(it));
        for WriteChange { tool, recorded, now, .. } in &mut writes {
            recorded.iter_mut().chain(now).for_each(|it| secrets.args(tool, it));
        }
        Some(WhatIf { session: self.session.clone(), difference, needs, writes })
    }
}
