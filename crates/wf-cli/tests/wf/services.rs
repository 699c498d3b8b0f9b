//! Services, the shapes of bodies and answers, and paged lists.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::jobs::{came_to, job};
use crate::mock::{Answer, Mock};
use crate::service::{ADMIN, Service};

const SECRET: &str = "k/5f1e 9a77";
const TYPES: &str =
    r#"types: {"Line": Record({"sku": "Text", "price": "Money", "note": "Text?"}), "Row": Record({"id": "Text"})},"#;

fn signed_in(auth: &str) -> String {
    format!(r#"services: {{"api": Service(url: "${{API}}/v1/", headers: {{"X-A": "1", "X-B": "1"}}, auth: {auth})}},"#)
}

#[test]
fn each_way_to_sign_in_is_sent_and_kept_out_of_errors() {
    for (auth, sent) in [
        (r#"Bearer(token: "${KEY}")"#, "v1/a?x=1 Bearer k/5f1e 9a77"),
        (r#"Basic(user: "ana", password: "${KEY}")"#, "v1/a?x=1 Basic YW5hOmsvNWYxZSA5YTc3"),
        (r#"ApiKey(header: "Authorization", value: "${KEY}")"#, "v1/a?x=1 k/5f1e 9a77"),
        (r#"ApiKey(query: "key", value: "${KEY}")"#, "v1/a?x=1&key=k%2F5f1e+9a77 "),
    ] {
        let seen =
            |it: &crate::mock::Request| format!("{} {}", it.path, it.headers.get("authorization").map_or("", |it| it));
        let (deployment, mock) = (Deployment::new(), Mock::new(move |it| Answer::Http(400, seen(it))));
        let via = r#"returns: "Int", via: Http(service: "api", method: Get, url: "/a", headers: {"X-B": "2"})"#;
        let file = deployment.jobs(&signed_in(auth), &[("get", "x: Int", via)]);
        let call = deployment.lines_with(file, &[("API", &mock.url), ("KEY", SECRET)]).call("get", json!({"x": 1}));
        let request = mock.all().pop().unwrap();
        assert_eq!([&seen(&request), &request.headers["x-a"], &request.headers["x-b"]], [sent, "1", "2"]);
        assert!(request.headers["user-agent"].starts_with("wf/"));
        came_to(&call, "refused", "/a?x=1");
        assert!(!["5f1e", "YW5h"].iter().any(|it| call.to_string().contains(it)), "{call}");
    }
}

#[test]
fn a_token_is_kept_out_of_an_error_however_it_is_quoted() {
    let token = format!("zq9/xw7={}", "zq9".repeat(200));
    let grant = json!({"access_token": token, "token_type": "bearer", "expires_in": "3600"});
    let quoted = [
        Answer::ok(json!({"error": token})),
        Answer::ok(json!(token)),
        Answer::Http(400, token.replace('/', "\\/").replace('=', "\\u003d")),
        Answer::Http(400, token.replace('/', "%2F").replace('=', "%3d")),
    ];
    let mock =
        Mock::new(move |it| if it.path == "token" { Answer::ok(grant.clone()) } else { quoted[it.earlier].clone() });
    let auth = r#"OAuth2(token_url: "${API}/token", client_id: "wf", client_secret: "${KEY}")"#;
    let (deployment, via) = (Deployment::new(), r#"Write returns: "Int", via: Http(service: "api", url: "/a")"#);
    let mut wf = deployment
        .lines_with(deployment.jobs(&signed_in(auth), &[("put", "", via)]), &[("API", &mock.url), ("KEY", SECRET)]);
    for _ in 0..4 {
        let error = wf.call("put", json!({}))["error"].to_string();
        assert!(error.contains("[credential]") && !error.contains("zq9"), "{error}");
    }
    assert_eq!(mock.requests("token").len(), 1);
}

#[test]
fn an_amount_with_a_point_does_not_pass_for_minor_units() {
    let answers = [json!("49.00"), json!(49.9), json!("4900"), json!(4900.0)].map(Answer::ok);
    let (deployment, mock) = (Deployment::new(), Mock::answering(&answers));
    let tool = format!(r#"returns: "Money", money: MinorUnits, attempts: 1, via: Http(url: "{}/a")"#, mock.url);
    let mut wf = deployment.lines(deployment.jobs("", &[("get", "", &tool)]), &[]);
    (0..2).for_each(|_| came_to(&wf.call("get", json!({})), "failed", "not in minor units"));
    (0..2).for_each(|_| assert_eq!(wf.result("get", json!({})), "49.00"));
}

#[test]
fn a_401_is_logged_once_and_shows_in_health_until_wf_is_let_in() {
    let answers = [Answer::Http(401, SECRET.into()), Answer::status(401), Answer::ok(json!(1))];
    let (deployment, mock) = (Deployment::new(), Mock::answering(&answers));
    let via = r#"returns: "Int", attempts: 2, via: Http(service: "api", url: "/a")"#;
    let file = deployment.jobs(&signed_in(r#"Bearer(token: "${KEY}")"#), &[("get", "", via)]);
    let variables = [("API", &*mock.url), ("KEY", SECRET), ("WF_ADMIN_TOKEN", "admin-token")];
    let service = Service::spawn(deployment.command().args(["run", file]).envs(variables));
    for (outcome, status) in [("failed", "tool_unauthorized"), ("ok", "ok")] {
        assert_eq!(service.message(&[ADMIN], job(outcome, "get", json!({}))).1["calls"][0]["outcome"], outcome);
        assert_eq!(service.request("GET /healthz", &[], ""), (200, json!({"status": status})));
    }
    let log = service.stop();
    assert!(log.matches("`api` does not take wf's credentials").count() == 1 && !log.contains(SECRET), "{log}");
}

#[test]
fn a_body_has_its_declared_shape_and_form() {
    let shape = r##"body: r#"{"order": {"lines": "{lines}", "memo": "{memo}"}, "kind": "full", "v": 2}"#"##;
    let form = "lines%5B0%5D%5Bprice%5D=4990&lines%5B0%5D%5Bsku%5D=%7Bmemo%7D%26a%3D%22";
    for (options, sent) in [
        (
            shape,
            r#"{"kind":"full","order":{"lines":[{"note":null,"price":4990,"sku":"{memo}&a=\""}],"memo":null},"v":2}"#,
        ),
        (
            &format!("{shape}, omit_none: true"),
            r#"{"kind":"full","order":{"lines":[{"price":4990,"sku":"{memo}&a=\""}]},"v":2}"#,
        ),
        ("form: Brackets", form),
        (r#"headers: {"Content-Type": "application/x-www-form-urlencoded"}"#, form),
    ] {
        let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Http(200, "OK".into())]));
        let via = format!(r#"Write money: MinorUnits, via: Http(url: "{}/a", {options})"#, mock.url);
        let mut wf = deployment.lines(deployment.jobs(TYPES, &[("put", "lines: List<Line>, memo: Text?", &via)]), &[]);
        wf.result("put", json!({"lines": [{"sku": "{memo}&a=\"", "price": "49.90"}]}));
        let request = mock.all().pop().unwrap();
        assert_eq!(String::from_utf8(request.body).unwrap(), sent);
        assert_eq!(request.headers["content-type"].ends_with("urlencoded"), sent == form);
    }
}

#[test]
fn an_answer_is_read_as_services_give_it() {
    let (read, write) = (r#"returns: "Row?", attempts: 1,"#, r#"Write returns: "Row","#);
    let ok = |body: &str| Answer::Http(200, body.into());
    let in_utf_16 =
        r#"{"data":{"row":{"id":"é"}}}"#.replace('é', "\\u00e9").chars().flat_map(|it| [it, '\0']).collect();
    for (head, answer, outcome, result) in [
        (read, ok(r#"{"data": {"row": {"id": 7, "status": "failed"}}}"#), "ok", json!({"id": "7"})),
        (
            read,
            Answer::Headed(200, "Content-Type: application/json; charset=UTF-16LE", in_utf_16),
            "ok",
            json!({"id": "é"}),
        ),
        (read, ok(r#"{"data": null}"#), "ok", Value::Null),
        (read, ok(r#"{"data": null, "errors": [{"message": "too busy"}]}"#), "failed", Value::Null),
        (read, ok(r#"{"row": {"id": "7"}}"#), "failed", Value::Null),
        (write, ok(r#"{"data": {"row": {"id": "7"}}, "ok": false}"#), "unknown", Value::Null),
        (write, ok(r#"{"data": {"row": {"id": "7", "status": "failed"}}}"#), "unknown", Value::Null),
    ] {
        let (deployment, mock) = (Deployment::new(), Mock::answering(&[answer]));
        let via = format!(r#"{head} via: Http(url: "{}/a", result: "data.row")"#, mock.url);
        let call = deployment.lines(deployment.jobs(TYPES, &[("get", "", &via)]), &[]).call("get", json!({}));
        assert_eq!((&call["outcome"], &call["result"]), (&json!(outcome), &result), "{call}");
    }
    for (text, outcome) in
        [("200 OK", "ok"), ("Error: no such card", "unknown"), ("<p>Sign in", "unknown"), ("{\"o", "unknown")]
    {
        let (deployment, mock) = (Deployment::new(), Mock::answering(&[ok(text)]));
        let file = deployment.jobs("", &[("put", "", &format!(r#"Write via: Http(url: "{}/a")"#, mock.url))]);
        assert_eq!(deployment.lines(file, &[]).call("put", json!({}))["outcome"], outcome, "{text}");
    }
}

fn paged(pages: &str, mock: &Mock) -> Value {
    let via = format!(r#"Http(method: Get, url: "{}/rows?q=a%20b", result: "data", pages: {pages})"#, mock.url);
    let (deployment, tool) = (Deployment::new(), format!(r#"returns: "List<Row>", attempts: 1, via: {via}"#));
    deployment.lines(deployment.jobs(TYPES, &[("list", "", &tool)]), &[]).call("list", json!({}))
}

#[test]
fn every_page_of_a_list_is_read() {
    let mock = Mock::new(|request| match request.path.strip_prefix("rows?q=a%20b").unwrap() {
        "" | "&page=1" => {
            let body = json!({"data": [{"id": 1}, {"id": 2}], "next": "?q=a%20b&to=2", "cursor": "2", "more": true});
            Answer::Headed(200, r#"Link: </x>; rel="prev", </rows?q=a%20b&to=2>; rel="next""#, body.to_string())
        }
        "&to=2" | "&page=2" => Answer::ok(json!({"data": [{"id": 3}], "next": null, "cursor": "", "more": false})),
        "&to=3" | "&page=3" => Answer::ok(json!({"data": []})),
        _ => Answer::status(404),
    });
    for pages in [
        "Link",
        r#"NextUrl(at: "next")"#,
        r#"Cursor(param: "to", at: "cursor")"#,
        r#"Cursor(param: "to", at: "data.-1.id", more: "more")"#,
        r#"Numbered(param: "page")"#,
        r#"Offset(param: "to")"#,
    ] {
        assert_eq!(paged(pages, &mock)["result"], json!([{"id": "1"}, {"id": "2"}, {"id": "3"}]), "{pages}");
    }
}

#[test]
fn part_of_a_list_is_no_result() {
    let (elsewhere, next) = (Mock::shop(), r#"NextUrl(at: "next")"#);
    let page = |next: &str| Answer::ok(json!({"data": [{"id": 1}], "next": next}));
    came_to(&paged(next, &Mock::answering(&[page("/rows")])), "failed", "more than 100 pages");
    came_to(&paged(next, &Mock::answering(&[page(&elsewhere.url)])), "failed", "another host");
    came_to(&paged(next, &Mock::answering(&[page("?q=a%20b"), Answer::status(500)])), "failed", "HTTP 500");
    came_to(&paged(r#"NextUrl(at: "nxet")"#, &Mock::answering(&[page("/rows")])), "failed", "`nxet`");
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn mistakes_in_a_service_or_a_body_are_named() {
    let bearer = r#"Bearer(token: "${KEY}")"#;
    for (auth, options, cause) in [
        (r#"Bearer(token: "abc")"#, r#"url: "/a""#, "stored in the journal"),
        (r#"ApiKey(value: "${KEY}")"#, r#"url: "/a""#, "either `header` or `query`"),
        (bearer, r#"url: ".evil.invalid/a""#, "starts with `/`"),
        (bearer, r#"url: "/a", body: "{x}""#, "not JSON"),
        (bearer, r#"url: "/a", body: "[]""#, "`x` is in neither"),
        (bearer, r#"url: "/a", body: "[\"{x}\", \"no {x}\"]""#, "a whole string"),
        (bearer, r#"url: "/a", result: "$.data""#, "not a place"),
        (bearer, r#"url: "/a", pages: Link"#, "returns a list"),
    ] {
        let (deployment, tool) =
            (Deployment::new(), format!(r#"returns: "Int", via: Http(service: "api", {options})"#));
        let found = deployment.wf(&["check", deployment.jobs(&signed_in(auth), &[("get", "x: Int", &tool)])]).finding();
        assert!(found.contains(cause), "{found}");
    }
}
