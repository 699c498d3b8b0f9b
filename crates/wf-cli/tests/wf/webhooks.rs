//! The turns that no user waits for reach the webhook: signed, in order, and whatever fails on the way.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, Request};
use crate::service::{ASYNC, Service};
use crate::support::{Exit, large_refund, reached, refund, yes};

const KEY: &[u8] = b"0123456789abcdef01234567";

fn serve(deployment: &Deployment, receiver: &Mock) -> Service {
    let (secret, url) = (format!("whsec_{}", STANDARD.encode(KEY)), format!("{}/hook", receiver.url));
    Service::spawn(deployment.command().env("WF_WEBHOOK_SECRET", secret).args(["run", refund(), "--webhook", &url]))
}

fn is_signed(Request { headers, body, .. }: &Request) -> bool {
    let signed = format!("{}.{}.", headers["webhook-id"], headers["webhook-timestamp"]);
    let mac = Hmac::<sha2::Sha256>::new_from_slice(KEY).unwrap().chain_update(signed).chain_update(body);
    mac.verify_slice(&STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap()).is_ok()
}

#[test]
fn a_refused_delivery_is_tried_again_before_the_next_turn_is_sent() {
    let (deployment, receiver) = (Deployment::new(), Mock::answering(&[Answer::status(500), Answer::status(204)]));
    let service = serve(&deployment, &receiver);
    service.send(large_refund("s"));
    deployment.wf(&["fork", "s", "--as", "copy"]).ok();
    service.message(&[ASYNC], json!({"session": "copy", "text": "hello"}));
    service.message(&[ASYNC], yes("s"));
    deployment.settled("s", "approval");
    deployment.wf(&["approve", "s"]).ok();
    receiver.wait_for("hook", 3);
    service.stop();
    let requests = receiver.requests("hook");
    assert_eq!(requests.iter().map(|it| reached(&it.args)).collect::<Vec<_>>(), ["approve", "approve", "done"]);
    assert!(requests.iter().all(|it| is_signed(it) && it.args["session"] == "s" && it.args.get("calls").is_none()));
    let ids: Vec<_> = requests.iter().map(|it| &it.headers["webhook-id"]).collect();
    assert!(ids[0] == ids[1] && ids[1] != ids[2], "{ids:?}");
}

#[test]
fn a_turn_made_with_no_worker_running_is_delivered_across_a_kill() {
    let (deployment, receiver) = (Deployment::new(), Mock::answering(&[Answer::Hang, Answer::status(200)]));
    let service = serve(&deployment, &receiver);
    service.send(large_refund("s"));
    service.send(yes("s"));
    service.stop();
    deployment.wf(&["approve", "s"]).ok();
    let killed = serve(&deployment, &receiver);
    receiver.wait_for("hook", 1);
    drop(killed);
    let service = serve(&deployment, &receiver);
    receiver.wait_for("hook", 2);
    service.stop();
    serve(&deployment, &receiver).stop();
    let requests = receiver.requests("hook");
    assert_eq!((requests.len(), reached(&requests[1].args)), (2, "done"));
    assert_eq!(requests[0].headers["webhook-id"], requests[1].headers["webhook-id"]);
}

#[test]
fn a_webhook_needs_a_url_and_a_secret() {
    let deployment = Deployment::new();
    let run = |url| ["run", refund(), "--json", "--webhook", url];
    deployment.wf(&run("http://127.0.0.1:1")).refused("WF_WEBHOOK_SECRET");
    for (secret, url, cause) in [
        ("c2hvcnQ=", "http://127.0.0.1:1", "shorter"),
        ("whsec_!", "http://127.0.0.1:1", "base64"),
        ("0123456789abcdef", "127.0.0.1", "URL"),
    ] {
        Exit::of(deployment.command().env("WF_WEBHOOK_SECRET", secret).args(run(url))).refused(cause);
    }
}
