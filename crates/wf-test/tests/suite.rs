//! The entry point, as a user's own tests call it.

use wf_test::{Model, Suite};

const REFUND: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workflows/refund.ron");

#[test]
fn the_refund_policy_holds() {
    let report = Suite::of(REFUND).assert_passes();
    assert!(report.tests().count() > 20, "{report}");
    let properties = report.properties.unwrap();
    assert!(properties.coverage.is_complete() && properties.result.writes > 500, "{properties}");
}

#[test]
#[ignore = "downloads the embedded model"]
fn the_refund_policy_holds_with_the_embedded_model() {
    assert!(Suite::of(REFUND).model(Model::default()).assert_passes().tests().count() > 20);
}

#[tokio::test]
async fn it_runs_inside_a_runtime() {
    assert_eq!(Suite::of(REFUND).filter("a BROKEN item is refunded").assert_passes().tests().count(), 1);
}

#[test]
#[should_panic(expected = "wrong.txt:3: the reply is different")]
fn a_failure_is_a_panic_with_the_report() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("wrong.txt"), "test: a\nstart: refund\nwf: Who are you?").unwrap();
    Suite::of(REFUND).script(folder.path().join("wrong.txt")).assert_passes();
}
