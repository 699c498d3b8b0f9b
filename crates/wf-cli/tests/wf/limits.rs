//! Limits on size, rate and queue length answer without waiting.

use std::io::{Read, Write};

use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Mock, shop};
use crate::service::{ADMIN, ASYNC, bearer, failure};
use crate::support::{eventually, refund, small_refund, with};

#[test]
fn a_body_that_is_said_to_be_too_long_is_refused_before_it_is_sent() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let mut stream = std::net::TcpStream::connect(&service.address).unwrap();
    stream
        .write_all(b"POST /v1/sessions/s/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
        .unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    assert_eq!(failure(service.request("POST /v1/sessions", &[], vec![b' '; 8 << 20])), "413 too_large");
}

#[test]
fn a_full_queue_refuses_while_the_session_is_still_busy() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|_| true, shop));
    let service = deployment.serve(refund(), &["--max-queue", "3", "--tools-at", &mock.url]);
    let hello = |id: u32| with(json!({"session": "s", "text": "hello"}), "id", id.to_string());
    assert_eq!(service.message(&[ASYNC], small_refund("s")).0, 202);
    assert_eq!([1, 2, 3].map(|id| service.message(&[ASYNC], hello(id)).0), [202; 3]);
    assert_eq!(failure(service.message(&[ASYNC], hello(4))), "429 busy");
    assert_eq!(failure(service.message(&[], hello(4))), "429 busy");
    assert_eq!(failure(service.message(&[], json!({"session": "s", "text": "a".repeat(70_000)}))), "413 too_large");
    assert!(service.raw("GET /metrics", &[ADMIN]).contains("\nwf_inputs_waiting 3\n"));
    assert_eq!(service.send(json!({"session": "t", "text": "hello"}))["turn"], 1);
    drop(gate);
    assert_eq!(eventually(|| Some(service.message(&[], hello(4))).filter(|it| it.0 == 200)).1["turn"], 5);
}

#[test]
fn each_token_has_a_rate_of_its_own_and_an_admin_none() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &["--rate", "1", "--session-rate", "1"]);
    let [one, other] = [(); 2].map(|()| service.request("POST /v1/sessions", &[ADMIN], "").1);
    let read = |created: &serde_json::Value, headers: &[&str]| {
        service.raw(&format!("GET /v1/sessions/{}/messages", created["session"].as_str().unwrap()), headers)
    };
    for headers in [&[&*bearer(&one["token"])][..], &[]] {
        let answers: Vec<_> = (0..60).map(|_| read(&one, headers)).collect();
        assert!(answers[..5].iter().all(|it| it.starts_with("HTTP/1.1 200")));
        let refused = answers.iter().find(|it| it.starts_with("HTTP/1.1 429")).unwrap();
        assert!(refused.contains("retry-after: 1") && refused.contains("rate_limited"), "{refused}");
    }
    assert!(read(&other, &[&bearer(&other["token"])]).starts_with("HTTP/1.1 200"));
    assert!((0..60).all(|_| read(&one, &[ADMIN]).starts_with("HTTP/1.1 200")));
}
