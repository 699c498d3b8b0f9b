//! Finding sessions among enough of them for the index to be used.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::mock::Mock;
use crate::postgres::{new_database, url};
use crate::service::ADMIN;
use crate::support::{each, eventually, refund, small_refund, yes};

/// More than two segments hold.
const CROWD: usize = 1_100;

fn crowd(wf: &mut Lines, name: &str) {
    (0..CROWD).for_each(|it| wf.write(json!({"session": format!("{name}-{it}"), "start": "order_status"}).to_string()));
    (0..CROWD).for_each(|_| _ = wf.read());
}

/// A search that may read only a few records gets this far only by the index.
fn wait_for_index(deployment: &Deployment, file: &str) {
    let service = deployment.serve(file, &[]);
    let page = || service.request("GET /v1/sessions?search=nothinglikeit&scan=2600", &[ADMIN], "").1;
    eventually(|| page()["next"].is_null().then_some(()));
    service.stop();
}

fn answers(deployment: &Deployment) -> Value {
    let searches = [
        "#W1000001",
        "1000001",
        "box überrasch",
        "won't",
        "won’t come",
        "箱",
        "Zebra",
        "crowd-1099",
        "hello nothing",
        "nonce",
    ];
    let found = searches.map(|it| deployment.sessions(&["--search", it]));
    let audit =
        |args: &[&str]| each(&deployment.wf(&[&["audit", "--json"], args].concat()).json()["entries"], "session");
    let erased =
        |args: &[&str]| deployment.wf(&[&["erase", "--dry-run", "--json"], args].concat()).json()["erased"].take();
    json!({
        "found": found,
        "audit": [audit(&["--tool", "issue_refund"]), audit(&["--since", "1h"]), audit(&["--since", "2999-01-01"])],
        "erased": [erased(&["--customer", "ANA@example.com"]), erased(&["zebra"])],
    })
}

fn the_index_changes_no_answer(deployment: Deployment) {
    let mock = Mock::shop();
    let mut wf = deployment.lines(refund(), &mock.flag());
    let text = |text: &str| json!({"session": "zebra", "text": text});
    for input in
        [small_refund("paid"), yes("paid"), text("hello, my Überraschung\nbox won’t come"), text("空の箱が届いた")]
    {
        wf.send(input);
    }
    deployment.wf(&["fork", "zebra", "--as", "copy"]).ok();
    let mut expected = answers(&deployment);
    let theirs = json!(["copy", "zebra"]);
    assert_eq!(
        expected,
        json!({
            "found": [["paid"], ["paid"], theirs, theirs, theirs, theirs, ["zebra"], [], [], []],
            "audit": [["paid"], ["paid", "paid", "copy"], []],
            "erased": [["paid"], theirs],
        })
    );
    crowd(&mut wf, "crowd");
    wf.finish();
    wait_for_index(&deployment, refund());
    expected["found"][7] = json!(["crowd-1099"]);
    assert_eq!(answers(&deployment), expected);
    let service = deployment.serve(refund(), &[]);
    let (mut listed, mut before) = (Vec::new(), json!(u64::MAX));
    while !before.is_null() {
        let mut page =
            service.request(&format!("GET /v1/sessions?search=crowd&limit=300&before={before}"), &[ADMIN], "").1;
        listed.extend(each(&page["sessions"], "session").iter().map(Value::to_string));
        before = page["next"].take();
    }
    assert_eq!([listed.len(), BTreeSet::from_iter(listed).len()], [CROWD; 2]);
    service.stop();

    // One moves out of its segment, and the erasure of another leaves a gap.
    deployment.lines(refund(), &mock.flag()).send(text("thanks"));
    deployment.wf(&["erase", "crowd-600"]).ok();
    // The erasure's own line names no session.
    expected["audit"][1].as_array_mut().unwrap().push(Value::Null);
    assert_eq!(answers(&deployment), expected);
    assert_eq!(deployment.sessions(&["--search", "crowd-60"]).len(), 10);
}

#[test]
fn the_index_changes_no_answer_in_a_file() {
    the_index_changes_no_answer(Deployment::new());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_has_the_same_index() {
    the_index_changes_no_answer(Deployment { store: Some(url("POSTGRES_URL", &new_database())), ..Deployment::new() });
}

#[test]
fn a_customer_is_found_by_a_computed_value_whenever_its_mark_was_added() {
    let (deployment, marked) = (Deployment::new(), r#""member": "customer Text?""#);
    let workflow = format!(
        r#"Workflow(format: 1, name: "club", session: {{{marked}}}, flows: {{
            "order_status": Flow(about: "see an order", states: {{"end": End(say: "None.")}}),
            "join": Flow(about: "join", slots: {{"name": "Text"}}, states: {{
                "ask": Ask(slot: "name", say: "Who?"), "keep": Set(name: "member", to: "'club' + name"), "end": End(say: "Done."),
            }}),
        }})"#
    );
    for (name, text) in [("early", workflow.replace("customer ", "")), ("late", workflow)] {
        let mut wf = deployment.lines(deployment.write("club.ron", &text), &[]);
        wf.send(json!({"session": name, "start": "join", "fill": {"name": "ana"}}));
        crowd(&mut wf, name);
        wf.finish();
        wait_for_index(&deployment, "club.ron");
    }
    let report = deployment.wf(&["erase", "--customer", "clubana", "--json"]).json();
    assert_eq!(report["erased"], json!(["early", "late"]));
}
