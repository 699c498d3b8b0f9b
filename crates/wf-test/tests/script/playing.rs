//! What stubs, time and expectations mean.

use crate::support::{BOUNDS, LARGE_REFUND, OUTFITTER, REFUND, edited, fails, load, passes};

#[test]
fn a_misspelt_name_fails_with_a_suggestion() {
    let workflow = load(REFUND);
    for (lines, help) in [
        ("not called: isue_refund", "`issue_refund`"),
        ("never called: issue_refund with amont = 5", "`amount`"),
        ("at: refund.confrm", "`refund.confirm`"),
        ("slots: emial = none", "`email`"),
        ("ended: refnd", "`refund`"),
        ("start: refnd", "`refund`"),
        ("supervsor approves\ninput refused", "`supervisor`"),
        ("tool: issue_refund\nreturns: refund_di = R1\nconfirm: yes", "`refund_id`"),
    ] {
        fails(&workflow, &format!("{LARGE_REFUND}{lines}"), &format!("did you mean {help}?"));
    }
}

#[test]
fn the_latest_stubs_win_and_among_them_the_most_exact() {
    let script = "tool: find_order with order_id = W1000001\nrefuses\n
        test: a
        tool: find_order with order_id = W1000001
          fails
          then returns: id = W1000001, email = a@example.com, item = lamp, total = 1, status = shipped
        tool: find_order
          returns: nothing
        start: order_status with order_id = W1000001, email = a@example.com
        wf mentions: has shipped
        tool: find_order
          returns: nothing
        start: order_status with order_id = W1000001, email = a@example.com
        wf mentions: can't find";
    passes(&load(REFUND), script);
}

#[test]
fn an_ill_typed_stub_has_to_be_marked() {
    let script = |keyword| {
        format!(
            "{LARGE_REFUND}confirm: yes\ntool: issue_refund\n{keyword}: 7\nsupervisor approves\ncalled: issue_refund\nexpects: operator"
        )
    };
    fails(&load(REFUND), &script("returns"), ":9: `issue_refund` cannot return this: expected an object");
    passes(&load(REFUND), &script("returns ill-typed"));
}

#[test]
fn an_amount_is_compared_as_one_and_never_guessed() {
    let (workflow, pay) = (load(REFUND), |amount| {
        format!("{LARGE_REFUND}confirm: yes\nsupervisor approves\ncalled: issue_refund with amount = {amount}")
    });
    ["649", "649.0", "\"649.00\"", "$649.00"].into_iter().for_each(|amount| drop(passes(&workflow, &pay(amount))));
    ["€649", "6,49", "649,00"]
        .into_iter()
        .for_each(|amount| fails(&workflow, &pay(amount), "expected an amount in USD"));
    fails(&workflow, &pay("$1,649.00"), "an expectation is not met");
}

#[test]
fn each_called_line_takes_a_call_of_its_own() {
    let script = |calls| {
        format!("test: a\ntool: release\nreturns: nothing\nstart: release with items = [\"a\", \"b\"]\n{calls}")
    };
    passes(&load(BOUNDS), &script("called: release\ncalled: release with item = a"));
    fails(&load(BOUNDS), &script("called: release"), "add:\n    called: release with item = b");
    fails(&load(BOUNDS), &script("called: release\ncalled: release\ncalled: release"), ":7: an expectation is not met");
}

#[test]
fn one_of_several_requests_has_to_be_named() {
    let two = format!("{LARGE_REFUND}confirm: yes
        tool: find_order with order_id = W1000006
        returns: id = W1000006, email = b@example.com, item = desk, total = 700, status = delivered, delivered_on = today
        start: refund with order_id = W1000006, email = b@example.com, reason = damaged
        confirm: yes
        supervisor approves\n");
    fails(&load(REFUND), &two, "several requests are pending");
    passes(
        &load(REFUND),
        &format!("{two}and request: issue_refund with amount = 649\ncalled: issue_refund with order_id = W1000005"),
    );
}

#[test]
fn the_date_is_the_workflows() {
    let workflow = edited(REFUND, &[("currency: \"USD\",", "currency: \"USD\", time_zone: \"Pacific/Auckland\",")]);
    let script = |wait| {
        LARGE_REFUND
            .replace("3 days ago", "90 days ago")
            .replace("test: large", &format!("test: a\ndate: 2026-06-01 23:00\nwait: {wait}"))
    };
    passes(&workflow, &format!("{}at: refund.confirm", script("59 minutes")));
    passes(&workflow, &format!("{}ended: refund as too_late", script("1h")));
}

#[test]
fn time_has_bounds() {
    let workflow = load(REFUND);
    fails(&workflow, "test: a\nwait: 9999999d\nat: nowhere", "beyond the year 9999");
    fails(&workflow, "test: a\nstart: refund\ndate: 2020-01-01\nat: nowhere", "cannot go back");
    let endless = edited(REFUND, &[("within: \"3d\",", "within: \"1s\", expired: Go(\"approve\"),")]);
    fails(&endless, &format!("{LARGE_REFUND}confirm: yes\nwait: 99999d\nat: nowhere"), "more than 50000 steps");
}

#[test]
fn records_options_and_backends_need_little_json() {
    let script = r#"test: a
        tool: stock
          returns: [
            # JSON can go on over several lines.
            {"id": "7", "name": "lamp", "colour": "red", "size": "S", "price": 10}
          ]
        start: browse with budget = $1,000
        wf shows: 1
        wf offers: red lamp
        fill: focus = red lamp
        wf mentions: $10.00
        slots: focus = 7, budget = 1000
        cancel
        start: gift with message = "Hi, Bo"
        input refused: may not start
        start: gift with message = "Hi, Bo"
          and facts: to = 123, amount = 10
        wf: 123: Hi, Bo
        ended: gift as done
        result: 11"#;
    let workflow = load(OUTFITTER);
    passes(&workflow, script);
    fails(&workflow, &script.replace("result: 11", "result: 12"), "happened:\n    result: 11.00");
    fails(&workflow, &script.replace("shows: 1", "shows: 2"), "happened:\n    wf shows: 1");
}

#[test]
fn a_test_has_to_check_something_and_use_its_readings() {
    fails(&load(REFUND), "test: a\nstart: refund", ":1: this test checks nothing");
    fails(&load(REFUND), "test: a\nstart: refund\nread as: nothing\nat: refund.ask_order", "more `read as:` lines");
}
