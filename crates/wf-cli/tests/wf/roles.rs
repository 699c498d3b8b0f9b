//! What each token opens, and which web pages are served.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::Mock;
use crate::returns::{ACCOUNT, PARCEL, send_back, warehouse};
use crate::service::{ADMIN, Service, bearer, failure};
use crate::support::{Exit, each, reached, refund};

const CLIENT: &str = "Authorization: Bearer c";
const BACKEND: &str = "Authorization: Bearer b";
const CLERK: &str = "Authorization: Bearer k";
const LEAD: &str = "Authorization: Bearer l";
const SHOP: &str = "Origin: https://shop.example";

fn serve(deployment: &Deployment, mock: &Mock) -> Service {
    let tokens = [
        ("WF_ADMIN_TOKEN", "admin-token"),
        ("WF_CLIENT_TOKEN", "c"),
        ("WF_BACKEND_TOKEN", "b"),
        ("WF_APPROVERS", "dee:handoff+clerk:k, eve:lead:l"),
    ];
    let run = ["run", deployment.returns(&[]), "--allow-origin", "https://Shop.example:443/"];
    Service::spawn(deployment.command().envs(tokens).args(run).args(mock.flag()))
}

/// By the OpenAPI document, so that no route can be added without being listed here.
#[test]
fn each_route_takes_the_tokens_that_it_should_and_no_others() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = serve(&deployment, &mock);
    let created = service.request("POST /v1/sessions", &[CLIENT], "").1;
    let (own, session) = (bearer(&created["token"]), created["session"].as_str().unwrap());
    let other = bearer(&service.request("POST /v1/sessions", &[CLIENT], "").1["token"]);
    let tokens = [("own", &*own), ("other", &other), ("client", CLIENT), ("backend", BACKEND), ("clerk", CLERK)];
    let document = service.request("GET /openapi.json", &[], "").1;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let expected: &[_] = match operation["operationId"].as_str().unwrap() {
                "getHealth" | "getReadiness" | "getOpenApi" | "signIn" => continue,
                "createSession" | "callMcp" => &["client", "backend"],
                "sendMessage" | "getTranscript" | "streamEvents" => &["own", "client", "backend"],
                "sendSignal" => &["backend"],
                "listSessions" | "getSession" | "explainSession" | "replaySession" | "getSessionAsTest" | "approve"
                | "reply" | "handBack" | "listWorkflows" | "getMetrics" => &["clerk"],
                "getOperator" | "getMoment" | "getGraph" | "getRules" | "getTraffic" | "getSpend" => &["clerk"],
                "getQueue" | "getOverview" => &["clerk"],
                _ => &[],
            };
            // With a query that no route takes, so that none streams.
            let request =
                format!("{} {}?x", method.to_uppercase(), path.replace("{id}", session).replace("{name}", "ping"));
            let status = |headers: &[&str]| service.raw(&request, headers)[9..12].to_owned();
            let admitted: Vec<_> = tokens.iter().filter(|it| status(&[it.1]) != "403").map(|it| it.0).collect();
            assert_eq!(admitted, expected, "{request}");
            assert_eq!([status(&[]), status(&["Authorization: Bearer x.y"])], ["401", "401"], "{request}");
        }
    }
}

#[test]
fn a_created_session_greets_and_keeps_its_token_across_a_restart() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = serve(&deployment, &mock);
    let facts = json!({"facts": {"member": "m-17"}}).to_string();
    assert_eq!(failure(service.request("POST /v1/sessions", &[CLIENT], &facts)), "403 forbidden");
    let (status, created) = service.request("POST /v1/sessions", &[BACKEND], &facts);
    assert_eq!((status, &created["turn"]["turn"], created["turn"].get("slots")), (200, &json!(1), None));
    assert!(created["turn"]["say"][0].as_str().unwrap().contains("return a parcel"), "{created}");
    drop(service);
    let (service, token, session) =
        (serve(&deployment, &mock), bearer(&created["token"]), created["session"].as_str().unwrap());
    assert_eq!(reached(&service.message(&[&token], json!({"session": session, "text": "return my parcel"})).1), "ask");
    let claim = json!({"session": session, "facts": {"member": "m-18"}});
    assert_eq!(failure(service.message(&[&token], claim)), "403 forbidden");
    let page = |query| service.request(&format!("GET /v1/sessions/{session}/messages{query}"), &[&token], "").1;
    assert_eq!(
        (each(&page("?limit=1")["messages"], "from"), &page("?limit=1")["next"]),
        (vec![json!("wf")], &json!(1))
    );
    let rest = page("?after=1");
    assert_eq!(each(&rest["messages"], "text"), ["return my parcel", "Which account shall I pay into?"]);
    assert_eq!((each(&rest["messages"], "from"), &rest["next"]), (vec![json!("user"), json!("wf")], &Value::Null));
    let secret = created["token"].as_str().unwrap().split_once('.').unwrap().1;
    assert!(!deployment.wf(&["export"]).ok().contains(secret));
}

#[test]
fn an_approval_takes_its_role_and_records_who_gave_it() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = serve(&deployment, &mock);
    service.message(&[CLIENT], send_back("s"));
    let asked = service.request("POST /v1/sessions/s/signals/arrived", &[BACKEND], PARCEL).1;
    let approval = json!({"request": asked["expects"]["request"], "approve": true, "id": "a1"});
    let approve = |token, body: &Value| service.request("POST /v1/sessions/s/approval", &[token], body.to_string());
    assert_eq!(failure(approve(LEAD, &approval)), "403 forbidden");
    assert_eq!(failure(service.request("POST /v1/sessions/s/hand-back", &[LEAD], "")), "403 forbidden");
    let reveal = |token| service.request("GET /v1/sessions/s?reveal=true", &[token], "");
    assert_eq!(failure(reveal(LEAD)), "403 forbidden");
    let shown = reveal(CLERK).1;
    assert!(shown["requests"][0]["args"]["account"] == ACCOUNT && !shown["turns"].to_string().contains(ACCOUNT));
    let first = approve(CLERK, &approval);
    assert_eq!((reached(&first.1), approve(CLERK, &approval)), ("done", first.clone()));
    assert_eq!(failure(approve(ADMIN, &json!({"request": approval["request"], "approve": true}))), "409 stale_request");
    assert_eq!(deployment.show("s")["turns"][2]["input"]["approval"]["by"], "dee");
    assert_eq!(mock.attempts_and_keys("pay_out"), (1, 1));
    assert_eq!(failure(service.request("GET /v1/sessions/s?reveal=true", &[CLERK], "")), "403 forbidden");
}

#[test]
fn an_allowed_site_reaches_the_client_routes_alone() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = serve(&deployment, &mock);
    let allows = "access-control-allow-origin: https://shop.example";
    let preflight = service.raw("OPTIONS /v1/sessions/s/messages", &[SHOP, "Access-Control-Request-Method: POST"]);
    assert!(preflight.starts_with("HTTP/1.1 204") && preflight.contains(allows) && preflight.contains("Authorization"));
    for (headers, status) in [(&[SHOP, CLIENT][..], "200"), (&[SHOP], "401")] {
        let answer = service.raw("POST /v1/sessions", headers);
        assert!(answer[9..].starts_with(status) && answer.contains(allows), "{answer}");
    }
    for (request, origin) in [
        ("GET /v1/sessions", SHOP),
        ("POST /v1/sessions", "Origin: https://shop.example.test"),
        ("OPTIONS /v1/sessions", "Origin: http://shop.example"),
    ] {
        let answer = service.raw(request, &[ADMIN, origin]);
        assert!(answer.starts_with("HTTP/1.1 403") && !answer.contains("access-control"), "{answer}");
    }
    let own_page = format!("Origin: http://{}", service.address);
    assert_eq!(service.request("GET /v1/sessions", &[ADMIN, &own_page], "").0, 200);
    assert_eq!(service.request("POST /v1/sessions", &[CLIENT, "Host: wf.shop.example"], "").0, 200);
}

#[test]
fn an_open_worker_takes_nothing_from_another_host_or_through_a_proxy() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let rebound = ["Host: shop.example", "Origin: http://shop.example"];
    assert_eq!(failure(service.request("POST /v1/sessions", &rebound, "")), "403 forbidden");
    assert_eq!(failure(service.request("GET /v1/sessions", &[ADMIN, rebound[0]], "")), "403 forbidden");
    assert_eq!(failure(service.request("POST /v1/sessions", &["X-Forwarded-For: 192.0.2.1"], "")), "401 unauthorized");
}

#[test]
fn tokens_and_origins_that_make_no_sense_are_refused_without_being_quoted() {
    let deployment = Deployment::new();
    let run = ["run", refund(), "--listen", "127.0.0.1:0"];
    for (approvers, cause) in
        [("dee:s3cret", "NAME:ROLE:TOKEN"), ("a:r:s3cret,b:r:s3cret", "same"), ("admin:r:s3cret", "name")]
    {
        let exit = Exit::of(deployment.command().env("WF_APPROVERS", approvers).args(run));
        assert!(!exit.err.contains("s3cret"), "{exit:?}");
        exit.refused(cause);
    }
    for (origin, cause) in [("*", "WF_CLIENT_TOKEN"), ("shop.example", "scheme"), ("https://shop.example/a", "scheme")]
    {
        deployment.wf(&[&run[..], &["--allow-origin", origin]].concat()).refused(cause);
    }
}
