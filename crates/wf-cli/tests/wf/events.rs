//! Turns as server-sent events.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::returns::{remind, warehouse};
use crate::service::{ADMIN, Service, bearer, failure};
use crate::support::{eventually, large_refund, reached, refund, yes};

pub(crate) struct Events(BufReader<TcpStream>);

impl Events {
    pub(crate) fn open(service: &Service, path: &str, headers: &[&str]) -> Self {
        let mut stream = BufReader::new(service.begin(&format!("GET /v1/sessions/{path}"), headers, b""));
        let head: String = stream.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        assert!(head.starts_with("HTTP/1.1 200") && head.contains("text/event-stream"), "{head}");
        Self(stream)
    }

    /// `None` once the worker has ended the stream.
    pub(crate) fn next(&mut self) -> Option<Value> {
        let mut lines = self.0.by_ref().lines().map(Result::unwrap);
        let id = lines.find_map(|line| line.strip_prefix("id: ").map(str::to_owned))?;
        let turn: Value = serde_json::from_str(lines.next()?.strip_prefix("data: ")?).unwrap();
        assert_eq!(turn["turn"].to_string(), id);
        Some(turn)
    }
}

#[test]
fn a_stream_has_past_and_future_turns_and_resumes_after_a_restart() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let first = service.send(large_refund("s"));
    let mut events = Events::open(&service, "s/events", &[]);
    assert_eq!(events.next(), Some(first));
    let second = service.send(yes("s"));
    assert_eq!(events.next(), Some(second));
    service.stop();
    assert_eq!(events.next(), None);
    deployment.wf(&["approve", "s"]).ok();
    let service = deployment.serve(refund(), &[]);
    for (path, headers) in [("s/events?after=0", &["Last-Event-ID: 2"][..]), ("s/events?after=2", &[])] {
        let turn = Events::open(&service, path, headers).next().unwrap();
        assert_eq!((reached(&turn), &turn["turn"], turn.get("calls")), ("done", &json!(3), None));
    }
}

#[test]
fn a_browser_hears_of_a_deadline_with_its_token_in_the_url_until_the_session_is_erased() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let run = ["run", deployment.returns(&[("\"1d\"", "\"1s\"")]), "--tools-at", &mock.url];
    let service = Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "c").args(run));
    let created = service.request("POST /v1/sessions", &["Authorization: Bearer c"], "").1;
    let (session, token) = (created["session"].as_str().unwrap(), created["token"].as_str().unwrap());
    let mut events = Events::open(&service, &format!("{session}/events?token={token}&after=2"), &[]);
    service.message(&[&bearer(&created["token"])], remind(session));
    assert_eq!(events.next().unwrap()["say"], json!(["Here is your reminder."]));
    let get = |path: String| failure(service.request(&format!("GET /v1/sessions/{path}"), &[], ""));
    assert_eq!(get(format!("{session}/events?token=c")), "401 unauthorized");
    assert_eq!(get(format!("{session}/messages?token={token}")), "401 unauthorized");
    assert_eq!(get(format!("other/events?token={token}")), "403 forbidden");
    deployment.wf(&["erase", session]).ok();
    assert_eq!(events.next(), None);
    assert_eq!(get(format!("{session}/events?token={token}")), "401 unauthorized");
}

#[test]
fn streams_are_limited_and_counted_out_again() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let get = |headers: &[&str]| failure(service.request("GET /v1/sessions/s/events", headers, ""));
    assert_eq!(get(&[]), "404 not_found");
    service.send(large_refund("s"));
    assert_eq!(get(&["Last-Event-ID: x"]), "400 invalid_input");
    let streams: Vec<_> = (0..16).map(|_| Events::open(&service, "s/events", &[])).collect();
    assert_eq!(get(&[]), "429 busy");
    drop(streams);
    eventually(|| service.raw("GET /metrics", &[ADMIN]).contains("wf_event_streams 0\n").then_some(()));
}
