//! Workflows, and recordings of scripts.

use std::sync::Arc;

use serde_json::json;
use wf_engine::{Effect, Reading, Record, Session, Step, step};
use wf_history::{Recording, Survey};
use wf_lang::{Json, Workflow};
use wf_test::script::Script;

/// Three turns, which end in a refund of $300.
pub(crate) const REFUND: &str = "tool: total
  returns: $300
tool: pay
  returns: nothing
user: money back, please
read as: start refund
fill: id = 7
confirm: yes
called: pay
";

pub(crate) fn load_file(path: &str) -> Arc<Workflow> {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let mut read = |name: &str| Ok(std::fs::read(path.with_file_name(name)).unwrap());
    wf_lang::load("main.ron", &std::fs::read(&path).unwrap(), &mut read).unwrap_or_else(|it| panic!("{it}")).into()
}

fn load(text: &str) -> Arc<Workflow> {
    wf_lang::load("a.ron", text.as_bytes(), &mut |_| Err("no files".into())).unwrap_or_else(|it| panic!("{it}")).into()
}

/// The desk, with some of its text replaced.
pub(crate) fn desk(edits: &[(&str, &str)]) -> Arc<Workflow> {
    load(&edits.iter().fold(include_str!("desk.ron").to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "the workflow has no `{from}`");
        text.replace(from, to)
    }))
}

/// As a worker commits them: a record ends with a turn, which has a checkpoint, or before a write.
pub(crate) fn recording(workflow: &Arc<Workflow>, steps: Vec<Step>) -> Recording {
    let ends = |Step(_, effects): &Step| match effects.last() {
        Some(Effect::Call(call)) => call.key.is_some(),
        last => matches!(last, Some(Effect::Reply(_))),
    };
    let mut session = Session::default();
    let record = |steps: &[Step]| {
        steps.iter().for_each(|it| drop(step(workflow, &mut session, &it.0).unwrap()));
        let checkpoint = (!session.is_mid_turn()).then(|| Box::new(session.clone()));
        (workflow.clone(), Record { steps: steps.to_vec(), checkpoint, ..Record::new(workflow) })
    };
    Recording { session: "s".into(), records: steps.split_inclusive(ends).map(record).collect(), current: None }
}

#[track_caller]
pub(crate) fn steps(workflow: &Workflow, text: &str) -> Vec<Step> {
    let script = Script::parse("a.test.txt", text.as_bytes()).unwrap_or_else(|errors| panic!("{errors}"));
    let played = script.tests()[0].play(workflow, &mut |_| Reading::default(), |_, _, value| value, &mut vec![]);
    played.failure.map_or(played.steps, |failure| panic!("{failure}"))
}

#[track_caller]
pub(crate) fn recorded_on(workflow: &Arc<Workflow>, lines: &str) -> Recording {
    recording(workflow, steps(workflow, &format!("test: t\n{lines}")))
}

#[track_caller]
pub(crate) fn recorded(lines: &str) -> Recording {
    recorded_on(&desk(&[]), lines)
}

pub(crate) fn survey(recording: &Recording, against: Option<&Workflow>) -> Json {
    let mut survey = Survey::new(against);
    survey.add(Ok(recording.clone()), against);
    json!(survey)
}

pub(crate) fn script_of(recording: Recording, sight: wf_history::Sight) -> String {
    let draft = recording.as_test(sight).unwrap();
    wf_test::script::record(&draft.workflow, &draft.title, &draft.steps).commented(&draft.comment).to_string()
}
