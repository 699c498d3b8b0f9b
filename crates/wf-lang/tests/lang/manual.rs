//! docs/language.md says what is so.

use crate::support::{load, loaded};

#[test]
fn every_complete_workflow_in_the_reference_loads() {
    let blocks = include_str!("../../../../docs/language.md").split("```ron\n").skip(1);
    let whole: Vec<_> =
        blocks.filter_map(|it| it.split("```").next()).filter(|it| it.starts_with("Workflow(")).collect();
    assert!(!whole.is_empty());
    for text in whole {
        loaded(load(text));
    }
}
