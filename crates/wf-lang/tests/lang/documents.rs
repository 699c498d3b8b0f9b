//! What a workflow can answer.

use crate::support::{errors, files, load_files, loaded, workflow};

fn with(markdown: &str) -> Result<wf_lang::Workflow, wf_lang::LoadError> {
    let root = workflow(r#"documents: ["help/policy.md"],"#, "", r#""a": End()"#);
    load_files(&files(&[("main.ron", &root), ("help/policy.md", markdown)]))
}

fn topics(markdown: &str) -> Vec<String> {
    loaded(with(markdown)).topics.values().map(|it| format!("{} = {}", it.source, it.answer)).collect()
}

#[test]
fn each_heading_with_text_of_its_own_is_a_topic() {
    let markdown = "---\ntitle: x\n---\n# Policy\n## Returns ##\nWithin\n30 days.\n\n- a\n- b\n\nShipping\n---\nFree.\n# C#\nYes.\n# C#\nNo.";
    let wanted = ["Returns = Within 30 days.\n- a\n- b", "Shipping = Free.", "C# = Yes.", "C# = No."];
    assert_eq!(topics(markdown), wanted.map(|it| format!("policy.md, {it}")));
}

#[test]
fn a_fence_holds_no_headings() {
    assert_eq!(topics("# A\n```\n~~~\n# not one\n```\n# B\nb").len(), 2);
}

#[test]
fn a_topic_is_asked_for_by_its_heading_and_its_sentences() {
    let workflow = loaded(with("# Returns\nYes. You have thirty days to decide."));
    assert_eq!(workflow.topics[0].questions, ["Returns", "You have thirty days to decide."]);
}

#[test]
fn a_document_without_sections_is_an_error() {
    assert_eq!(errors(with("Just text."))[0].message, "`policy.md` has no section to answer from");
}
