//! The tools, and how a model takes a task through its questions and waits.

use serde_json::{Value, json};

use super::{CONTINUE, Stdio, accept, next_call, status, tool};
use crate::harness::{Deployment, repository};
use crate::returns::{ACCOUNT, PARCEL, warehouse};
use crate::service::ADMIN;
use crate::support::{each, large_refund, refund, with};

fn outfitter() -> String {
    repository("tests/workflows/outfitter.ron").to_str().unwrap().to_owned()
}

fn field<'a>(result: &'a Value, name: &str) -> &'a Value {
    &result["structuredContent"][name]
}

#[test]
fn the_tools_are_the_flows_that_users_may_start_even_for_an_admin() {
    let deployment = Deployment::new();
    let service = deployment.serve(&outfitter(), &[]);
    let tools = service.mcp(&[ADMIN], "tools/list", json!({})).1["result"]["tools"].take();
    assert_eq!(each(&tools, "name"), ["exchange", "move", "top_up", "browse", CONTINUE]);
    assert!(tools[2]["description"].as_str().unwrap().contains("add credit"));
    let slots = &tools[2]["inputSchema"]["properties"];
    assert_eq!([&slots["amount"]["format"], &slots["email"]["format"]], ["decimal", "email"]);
    assert_eq!(tools[0]["inputSchema"]["properties"]["items"]["items"], json!({"type": "string"}));
    for name in ["gift", "identify"] {
        assert_eq!(service.mcp(&[ADMIN], "tools/call", tool(name, json!({}))).1["error"]["code"], -32602);
    }
    for arguments in [json!({"user": "u1"}), json!({"facts": {"user": "u1"}})] {
        assert_eq!(status(&service.call(&[ADMIN], tool("top_up", arguments))), "unknown_slot");
    }
    assert_eq!(deployment.sessions(&[]), [""; 0]);
}

#[test]
fn with_several_workflows_a_tool_is_named_after_its_own() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[&outfitter()]);
    let asked = service.call(&[], tool("refund-refund", json!({"order_id": null, "wf_session": ""})));
    assert_eq!(field(&asked, "expects")["slot"], "order_id");
    let elsewhere = tool("outfitter-move", json!({"wf_session": field(&asked, "wf_session")}));
    assert_eq!(status(&service.call(&[], elsewhere)), "unknown_workflow");
}

#[test]
fn a_model_answers_questions_and_chooses_options_and_the_user_stays_known() {
    let deployment = Deployment::new();
    let mut wf = Stdio::start(&deployment, &[&outfitter()], json!({"elicitation": {}}));
    let first = wf.call(tool("exchange", json!({})));
    assert_eq!((status(&first), &field(&first, "expects")["slot"]), ("needs_input", &json!("email")));
    assert_eq!(status(&wf.call(next_call(&first, json!({"values": {"email": "nonsense"}})))), "invalid_value");
    let which = wf.call(next_call(&first, json!({"values": {"email": "ana@example.com"}})));
    assert_eq!(field(&which, "say").as_array().unwrap().last().unwrap(), "Which items?");
    let item = &field(&which, "expects")["options"][0]["value"];
    assert_eq!(field(&wf.call(next_call(&first, json!({"values": {"items": [item]}}))), "expects")["slot"], "new");
    assert_eq!(status(&wf.call(next_call(&first, json!({"cancel": true})))), "finished");

    let session = json!({"wf_session": field(&first, "wf_session")});
    assert_eq!(field(&wf.call(tool("top_up", with(session.clone(), "amount", 5))), "expects")["slot"], "note");
    let asked = wf.call_that_asks(1, next_call(&first, json!({"skip": true})));
    assert_eq!(asked["params"]["message"], "Add $5.00?");
    assert_eq!(field(&wf.answer(&asked, accept())["result"], "expects")["slot"], "receipt");
    assert_eq!(status(&wf.call(next_call(&first, json!({"text": "no"})))), "finished");

    let shelves = wf.call(tool("browse", with(session, "budget", "100")));
    assert_eq!(field(&shelves, "expects")["labels"], json!(["again", "enough"]));
    assert_eq!(field(&wf.call(next_call(&first, json!({"choice": "enough"}))), "say"), &json!(["Bye then."]));
}

#[test]
fn a_model_hears_of_an_approval_and_of_what_a_person_says() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let asked = service.call(&[ADMIN], tool("refund", large_refund("")["fill"].take()));
    let waiting = service.answer(&[ADMIN], &asked, accept());
    let (session, look) = (waiting["_meta"]["wf/session"].as_str().unwrap(), next_call(&waiting, json!({})));
    assert_eq!([status(&waiting), status(&service.call(&[], look.clone()))], ["waiting"; 2]);
    deployment.wf(&["approve", session]).ok();
    let done = service.call(&[ADMIN], look.clone());
    assert_eq!((status(&done), &field(&done, "ended")[0]["outcome"]), ("finished", &json!("done")));
    let fields: Vec<_> = done["structuredContent"].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["ended", "next", "say", "status", "wf_session"]);
    assert_eq!(
        serde_json::from_str::<Value>(done["content"][0]["text"].as_str().unwrap()).unwrap(),
        done["structuredContent"]
    );

    let handed = service.call(&[], next_call(&waiting, json!({"text": "I want to talk to a person"})));
    assert_eq!(field(&handed, "expects")["kind"], "person");
    deployment.wf(&["reply", session, "Dee here."]).ok();
    assert_eq!(
        field(&service.call(&[], next_call(&waiting, json!({"text": "hello"}))), "earlier"),
        &json!(["Dee here."])
    );
}

#[test]
fn a_backend_can_signal_a_session_that_a_model_began() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = deployment.serve(deployment.returns(&[]), &mock.flag());
    let waiting = service.call(&[], tool("return", json!({"account": ACCOUNT})));
    assert_eq!((status(&waiting), &field(&waiting, "expects")["signal"]), ("waiting", &json!("arrived")));
    deployment.wf(&["signal", waiting["_meta"]["wf/session"].as_str().unwrap(), "arrived", PARCEL]).ok();
    assert_eq!(field(&service.call(&[], next_call(&waiting, json!({}))), "expects")["kind"], "approval");
}

#[test]
fn a_session_is_reached_only_by_the_handle_that_its_own_result_gave() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(large_refund("s1"));
    let begun = service.call(&[], tool("refund", json!({})));
    let id = begun["_meta"]["wf/session"].as_str().unwrap();
    for guess in ["s1", id, id.trim_start_matches("mcp-")] {
        for name in ["refund", CONTINUE] {
            assert_eq!(status(&service.call(&[], tool(name, json!({"wf_session": guess})))), "not_found");
        }
    }
    assert_eq!(deployment.sessions(&[]), [id, "s1"]);
    assert!(!deployment.wf(&["export"]).ok().contains(field(&begun, "wf_session").as_str().unwrap()));
}

#[test]
fn a_new_session_for_each_guess_gains_no_guesses() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let guess = |email: &str| {
        service.call(&[], tool("refund", json!({"order_id": "W1000001", "email": email, "reason": "damaged"})))
    };
    assert_eq!(guess("ana@example.com")["resultType"], "input_required");
    (0..30).for_each(|number| _ = guess(&format!("guess{number}@example.com")));
    let slowed = guess("ana@example.com");
    assert!(slowed["resultType"] == "complete" && !slowed.to_string().contains("headphones"), "{slowed}");
}
