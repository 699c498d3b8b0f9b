//! What stands in for the tools.

use wf_engine::{Call, Outcome};
use wf_lang::{Tool, Type};

use super::Checked;
use crate::script::Failure;
use crate::script::meaning::{Context, Matcher};
use crate::script::tree::{Answer, Stub};
use crate::script::wording::result_type;

#[derive(Default)]
pub(super) struct Stubs<'a> {
    /// Those of a group were written together, and override the groups before.
    groups: Vec<Vec<Standby<'a>>>,
}

struct Standby<'a> {
    matcher: Matcher<'a>,
    outcomes: std::vec::IntoIter<Outcome>,
    latest: Option<Outcome>,
}

impl<'a> Stubs<'a> {
    /// Adds a group, and tells what is wrong with each stub that is left out of it.
    pub(super) fn add(&mut self, context: Context<'a, '_>, stubs: &[Stub]) -> Vec<Failure> {
        let (mut group, mut mistakes) = (Vec::new(), Vec::new());
        for stub in stubs {
            match standby(context, stub) {
                Ok(standby) => group.push(standby),
                Err(mistake) => mistakes.push(*mistake),
            }
        }
        self.groups.extend(Some(group).filter(|it| !it.is_empty()));
        mistakes
    }

    /// The outcome of one attempt. A stub's last answer repeats.
    pub(super) fn answer(&mut self, call: &Call) -> Option<Outcome> {
        let stub = self.groups.iter_mut().rev().find_map(|group| {
            group
                .iter_mut()
                .filter(|it| it.matcher.matches(&call.tool, &call.args))
                .max_by_key(|it| it.matcher.args.len())
        })?;
        stub.latest = stub.outcomes.next().or(stub.latest.take());
        stub.latest.clone()
    }
}

fn standby<'a>(context: Context<'a, '_>, stub: &Stub) -> Checked<Standby<'a>> {
    let matcher = context.matcher(&stub.call).map_err(|cause| Failure::at(stub.line, cause))?;
    let outcomes = stub
        .answers
        .iter()
        .map(|(line, answer)| outcome(context, matcher.tool, answer).map_err(|cause| Failure::at(*line, cause)));
    Ok(Standby { outcomes: outcomes.collect::<Checked<Vec<_>>>()?.into_iter(), matcher, latest: None })
}

fn outcome(context: Context<'_, '_>, tool: &Tool, answer: &Answer) -> Result<Outcome, String> {
    match answer {
        Answer::Other(outcome) => Ok(outcome.clone()),
        Answer::IllTyped(value) => context.written(value, None).map(Outcome::Ok),
        Answer::Returns(value) => {
            let value = context.written(value, result_type(tool))?;
            match result_type(tool).and_then(|ty| ty.decode(&value).err()) {
                Some(mismatch) => Err(format!(
                    "`{}` cannot return this: {mismatch}. If that is the point, write `returns ill-typed:`",
                    tool.name
                )),
                None => Ok(Outcome::Ok(value)),
            }
        }
    }
}

/// The lines that would answer a call.
pub(super) fn outline(context: Context<'_, '_>, call: &Call) -> [String; 2] {
    let value = match context.workflow.tools.get(&call.tool).and_then(result_type).map(Type::required) {
        Some(Type::Record(record)) => record.fields.keys().map(|it| format!("{it} = …")).collect::<Vec<_>>().join(", "),
        Some(other) => format!("… ({other})"),
        None => "nothing".into(),
    };
    [format!("tool: {}", context.call_text(&call.tool, &call.args)), format!("  returns: {value}")]
}
