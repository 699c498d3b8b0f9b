//! One user's excess is refused, and the others go on. How quickly they do is for `wf-bench overload`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, shop};
use crate::service::{ADMIN, ASYNC, Service, answer, bearer, failure};
use crate::support::{each, eventually, payment, reached, refund, small_refund, yes};

fn text(session: &str, text: &str) -> serde_json::Value {
    json!({"session": session, "text": text})
}

/// It may have 128 connections.
fn with_few_files(deployment: &Deployment, args: &[&str]) -> Service {
    let (wf, mut limited) = (deployment.command(), Command::new("sh"));
    limited.args(["-c", "ulimit -n 256 && exec \"$@\"", "sh"]).arg(wf.get_program()).args(["run", refund()]).args(args);
    Service::spawn(
        limited.current_dir(deployment.path(".")).envs([("WF_MODEL", "lexical"), ("WF_ADMIN_TOKEN", "admin-token")]),
    )
}

#[test]
fn sessions_behind_a_hung_tool_leave_room_for_others_and_for_operators() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|_| true, shop));
    let service = deployment.serve(refund(), &mock.flag());
    let long = "a".repeat(60_000);
    let taken = ["a", "b", "c", "d", "e"].map(|hog| {
        assert_eq!(service.message(&[ASYNC], small_refund(hog)).0, 202);
        (0..100).take_while(|_| service.message(&[ASYNC], text(hog, &long)).0 == 202).count()
    });
    // 4 MiB each, until they have 16 together.
    assert_eq!(taken, [69, 69, 69, 69, 3]);
    assert_eq!(failure(service.message(&[], text("e", &long))), "429 busy");
    assert_eq!(service.send(text("bystander", "hello"))["turn"], 1);
    assert_eq!(service.request("GET /readyz", &[], "").0, 200);
    let cancel = service.begin("POST /v1/sessions/e/cancel", &[ADMIN], b"");
    drop(gate);
    assert_eq!(answer(cancel).0, 200);
}

#[test]
fn an_operator_gets_into_a_full_queue() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|_| true, shop));
    let service = deployment.serve(refund(), &["--max-queue", "1", "--tools-at", &mock.url]);
    let inputs = [small_refund("s"), text("s", "hello"), text("s", "hello")];
    assert_eq!(inputs.map(|it| service.message(&[ASYNC], it).0), [202, 202, 429]);
    let cancel = service.begin("POST /v1/sessions/s/cancel", &[ADMIN], b"");
    eventually(|| service.raw("GET /metrics", &[ADMIN]).contains("\nwf_inputs_waiting 2\n").then_some(()));
    drop(gate);
    assert_eq!(answer(cancel).1["turn"], 3);
}

#[test]
fn a_tool_with_too_many_calls_under_way_refuses_a_turn_that_has_changed_nothing() {
    let (deployment, (mock, gate)) =
        (Deployment::new(), Mock::gated(|it| it.path == "pay", |_| Answer::ok(json!({"id": "P"}))));
    let service = deployment.serve(deployment.payment(r#"timeout: "1h""#), &mock.flag());
    for session in (0..258).map(|it| it.to_string()) {
        service.send(payment(&session));
    }
    (0..256).for_each(|it| assert_eq!(service.message(&[ASYNC], yes(&it.to_string())).0, 202));
    mock.wait_for("pay", 256);
    assert_eq!(service.message(&[ASYNC], yes("256")).0, 202);
    assert_eq!(failure(service.message(&[], yes("257"))), "429 busy");
    assert_eq!((mock.count(), &deployment.show("257")["turn"]), (256, &json!(1)));
    drop(gate);
    deployment.settled("256", "idle");
    assert_eq!(reached(&service.send(yes("257"))), "done");
}

#[test]
fn connections_that_send_no_request_give_way_to_users_and_to_calls() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let service = with_few_files(&deployment, &mock.flag());
    service.send(small_refund("s"));
    let open = |_| {
        let mut stream = TcpStream::connect(&service.address).unwrap();
        stream.write_all(b"GET /healthz HTTP/1.1\r\nX-Unfinished: ").map(|()| stream).unwrap()
    };
    let _idle: Vec<_> = (0..300).map(open).collect();
    assert_eq!(reached(&service.send(yes("s"))), "done");

    let (mut endless, mut status) = (open(0), [0; 12]);
    endless.write_all(&[b'a'; 33 << 10]).unwrap();
    assert!(endless.read_exact(&mut status).is_err() || &status == b"HTTP/1.1 431");
}

#[test]
fn a_worker_with_no_room_says_so_and_still_serves_operators() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|_| true, shop));
    let service = with_few_files(&deployment, &mock.flag());
    let begin = |number: usize| {
        let held = service.begin_message(&[], small_refund(&number.to_string()));
        mock.wait_for("find_order", number + 1);
        held
    };
    let held: Vec<_> = (0..80).map(begin).collect();
    let refused = service.raw("GET /v1/sessions/0/messages", &[]);
    assert!(refused.starts_with("HTTP/1.1 429") && refused.contains("retry-after: 1"), "{refused}");
    assert_eq!(service.request("GET /readyz", &[], ""), (503, json!({"status": "overloaded"})));
    assert_eq!(service.request("GET /v1/sessions", &[ADMIN], "").0, 200);
    drop(gate);
    assert!(held.into_iter().all(|it| answer(it).0 == 200));
    eventually(|| (service.request("GET /readyz", &[], "").0 == 200).then_some(()));
}

#[test]
fn a_transcript_comes_in_pages_of_turns_and_of_bytes() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(json!({"session": "s", "repair": "person"}));
    let sent: Vec<String> = (0..80).map(|it| format!("{it} ").repeat(if it < 10 { 30_000 } else { 1 })).collect();
    sent.iter().for_each(|it| _ = service.send(text("s", it)));
    for (limit, expected_pages) in [(1000, 3), (40, 4)] {
        let (mut after, mut pages, mut texts) = (json!(1), 0, Vec::new());
        while !after.is_null() {
            let mut page =
                service.request(&format!("GET /v1/sessions/s/messages?after={after}&limit={limit}"), &[], "").1;
            assert!(page.to_string().len() < 330_000 && page["turn"] == 81);
            page["messages"].as_array_mut().unwrap().retain(|it| it["from"] == "user");
            texts.extend(each(&page["messages"], "text"));
            (after, pages) = (page["next"].take(), pages + 1);
        }
        assert!(texts == sent && pages == expected_pages, "{pages} pages");
    }
}

#[test]
fn a_full_session_refuses_its_user_across_restarts_and_takes_an_operator_s_reply() {
    let deployment = Deployment::new();
    let serve = || deployment.serve(refund(), &["--max-session", "200000"]);
    let (service, long) = (serve(), "a ".repeat(5_000));
    service.send(json!({"session": "s", "repair": "person"}));
    let taken = (0..30).take_while(|_| service.message(&[], text("s", &long)).0 == 200).count();
    assert!((12..20).contains(&taken), "{taken}");
    drop(service);
    let service = serve();
    assert_eq!(failure(service.message(&[ASYNC], text("s", "hello"))), "413 too_large");
    deployment.wf(&["reply", "s", "Hello"]).ok();
}

#[test]
fn clients_may_send_only_so_much_in_a_day() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &["--daily-mib", "1"]);
    let (created, long) = (service.request("POST /v1/sessions", &[], "").1, "a".repeat(60_000));
    let answers: Vec<_> = (0..18).map(|it| service.message(&[], text(&it.to_string(), &long))).collect();
    assert_eq!(failure(answers[16].clone()), "200 and no error");
    assert_eq!(failure(answers[17].clone()), "429 rate_limited");
    assert_eq!(
        service.message(&[&bearer(&created["token"])], text(created["session"].as_str().unwrap(), &long)).0,
        200
    );
}
