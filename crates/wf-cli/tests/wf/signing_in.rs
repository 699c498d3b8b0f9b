//! Links to the inspector, tokens that change under a running worker, and sessions that are created with a key.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::service::{ADMIN, Service, bearer, failure};
use crate::support::{eventually, refund};

fn code(deployment: &Deployment) -> Value {
    json!(deployment.wf(&["inspector"]).ok().split_once("/#code=").unwrap().1.trim())
}

fn sign_in(service: &Service, code: &Value) -> (u16, Value) {
    service.request("POST /v1/sign-in", &[], json!({"code": code}).to_string())
}

fn is_operator(service: &Service, token: &Value) -> bool {
    service.request("GET /v1/operator", &[&bearer(token)], "").0 == 200
}

#[test]
fn a_link_is_not_logged_and_signs_in_once() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let code = code(&deployment);
    assert!(!is_operator(&service, &code));
    let answers: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| sign_in(&service, &code))).collect();
        racers.into_iter().map(|it| it.join().unwrap()).filter(|it| it.0 == 200).collect()
    });
    let [(_, answer)] = &answers[..] else { panic!("{answers:?}") };
    let pass = &answer["token"];
    assert_eq!(failure(sign_in(&service, pass)), "401 unauthorized");
    let page = service.raw("GET /", &[]);
    assert!(
        page.contains("content-security-policy: default-src 'none'; script-src 'self';") && page.contains("main.js")
    );
    assert!(service.raw("GET /inspector/main.js", &[]).contains("text/javascript"));
    let log = service.stop();
    assert!(!log.contains("#code=") && !log.contains("admin-token"), "{log}");

    let service = deployment.serve(refund(), &[]);
    assert_eq!(failure(sign_in(&service, &code)), "401 unauthorized");
    assert!(is_operator(&service, pass));
    service.stop();

    let service = deployment.serve(refund(), &["--no-inspector"]);
    assert!(!is_operator(&service, pass));
    assert_eq!(failure(service.request("GET /", &[], "")), "404 not_found");
    deployment.wf(&["inspector"]).refused("no worker serves the inspector");
}

#[test]
fn signing_out_ends_that_pass_for_good_and_no_other() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let [ended, other] = [(); 2].map(|()| sign_in(&service, &code(&deployment)).1["token"].clone());
    assert_eq!(service.request("POST /v1/sign-out", &[&bearer(&ended)], ""), (200, json!({"ended": true})));
    assert_eq!(service.request("POST /v1/sign-out", &[ADMIN], ""), (200, json!({"ended": false})));
    assert!(!is_operator(&service, &ended));
    drop(service);
    let service = deployment.serve(refund(), &[]);
    assert!(!is_operator(&service, &ended) && is_operator(&service, &other));
}

#[test]
fn tokens_are_rotated_with_no_restart_and_no_gap() {
    let deployment = Deployment::new();
    let file = deployment.write("tokens", "WF_CLIENT_TOKEN=old-client\nWF_ADMIN_TOKEN=old-admin\n");
    let service = deployment.serve(refund(), &["--tokens", file]);
    let is_client =
        |token: &str| service.message(&[&bearer(&json!(token))], json!({"session": "s", "text": "hi"})).0 == 200;
    let pass = sign_in(&service, &code(&deployment)).1["token"].clone();
    assert!(is_client("old-client") && !is_client("new-client") && is_operator(&service, &pass));

    // As Notepad saves it.
    let both = "\u{feff}WF_CLIENT_TOKEN=old-client\r\nWF_CLIENT_TOKEN=\"new-client\"\r\nWF_ADMIN_TOKEN=old-admin\r\n";
    deployment.write(file, both);
    eventually(|| {
        assert!(is_client("old-client"));
        is_client("new-client").then_some(())
    });

    // Neither a broken file nor one without a client token opens or closes anything.
    for (count, broken) in (1..).zip(["WF_CLIENT=x", "WF_ADMIN_TOKEN=old-admin"]) {
        deployment.write(file, broken);
        eventually(|| (service.log().matches("new tokens were refused").count() == count).then_some(()));
        assert!(is_client("new-client") && service.message(&[], json!({"session": "s", "text": "hi"})).0 == 401);
    }

    deployment.write(file, "WF_CLIENT_TOKEN=new-client\nWF_ADMIN_TOKEN=new-admin\n");
    eventually(|| (!is_client("old-client")).then_some(()));
    assert!(is_client("new-client") && is_operator(&service, &json!("new-admin")));
    assert!([json!("old-admin"), json!("admin-token"), pass].iter().all(|it| !is_operator(&service, it)));
    assert!(!service.stop().contains("-client"));
}

#[test]
fn a_session_that_is_created_again_with_its_key_is_the_same_for_the_same_sender_alone() {
    let deployment = Deployment::new();
    let create = |service: &Service, headers: &[&str], body: &str| service.request("POST /v1/sessions", headers, body);
    let (service, key) = (deployment.serve(refund(), &[]), "Idempotency-Key: k1");
    let first = create(&service, &[key], "{}");
    assert_eq!(first.0, 200);
    drop(service);
    let service = deployment.serve(refund(), &[]);
    assert_eq!(create(&service, &[key], "{}"), first);
    let turns = format!("GET /v1/sessions/{}/messages", first.1["session"].as_str().unwrap());
    assert_eq!(service.request(&turns, &[&bearer(&first.1["token"])], "").0, 200);
    assert_eq!(failure(create(&service, &[key], r#"{"workflow": "refund"}"#)), "409 id_conflict");
    for headers in [&["Idempotency-Key: k2"][..], &[key, ADMIN], &[]] {
        assert_ne!(create(&service, headers, "{}").1["session"], first.1["session"]);
    }
    assert_eq!(deployment.sessions(&[]).len(), 4);
}
