//! HTTP tools on an API that was not made for them: methods, templates and headers.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::jobs::came_to;
use crate::mock::{Answer, Mock};
use crate::support::Exit;

const TOKEN: &str = "tok-5f1e9a77c3";

fn api(deployment: &Deployment) -> &'static str {
    let via = |method: &str, rest: &str| {
        format!(
            r#"returns: "Text?", attempts: 1, via: Http(method: {method}, url: "${{API}}/orders{rest},
               headers: {{"Authorization": "Bearer ${{TOKEN}}", "X-Region": "${{REGION:-eu}}"}})"#
        )
    };
    deployment.jobs(
        "",
        &[
            ("get", "id: Text", &via("Get", r#"/{id}", none_on: [404]"#)),
            ("list", "q: Text, tag: List<Text>, page: Int?", &via("Get", r#"?v=2&search={q}""#)),
            ("put", "id: Text, total: Money, note: Text?", &format!("Write {}", via("Put", r#"/{id}""#))),
            ("patch", "id: Text, total: Money, note: Text?", &format!("Write {}", via("Patch", r#"/{id}""#))),
            ("delete", "id: Text, why: Text", &format!("Write {}", via("Delete", r#"/{id}""#))),
        ],
    )
}

#[test]
fn arguments_go_into_the_path_the_query_or_the_body() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(json!("fine"))]));
    let mut wf = deployment.lines_with(api(&deployment), &[("API", &mock.url), ("TOKEN", TOKEN)]);
    for (tool, args, line, body) in [
        ("get", json!({"id": "W1"}), "GET orders/W1", Value::Null),
        ("list", json!({"q": "a b", "tag": ["x", "y"]}), "GET orders?v=2&search=a%20b&tag=x&tag=y", Value::Null),
        ("list", json!({"q": "", "tag": [], "page": 3}), "GET orders?v=2&search=&page=3", Value::Null),
        ("put", json!({"id": "W1", "total": 5}), "PUT orders/W1", json!({"total": "5.00", "note": null})),
        ("patch", json!({"id": "W1", "total": 5}), "PATCH orders/W1", json!({"total": "5.00"})),
        ("delete", json!({"id": "W1", "why": "late"}), "DELETE orders/W1?why=late", Value::Null),
    ] {
        assert_eq!(wf.result(tool, args), "fine");
        let sent = mock.all().pop().unwrap();
        assert_eq!((format!("{} {}", sent.method, sent.path), sent.args), (line.to_owned(), body));
        assert_eq!([&sent.headers["authorization"], &sent.headers["x-region"]], [&format!("Bearer {TOKEN}"), "eu"]);
        assert_eq!(sent.key.is_some(), sent.method != "GET");
    }
}

#[test]
fn a_said_value_stays_one_value() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(json!("fine"))]));
    let mut wf = deployment.lines_with(api(&deployment), &[("API", &mock.url), ("TOKEN", TOKEN)]);
    for (id, encoded) in [
        ("a/b?c=d#e", "a%2Fb%3Fc%3Dd%23e"),
        ("//@other.invalid", "%2F%2F%40other.invalid"),
        ("${TOKEN}{id}", "%24%7BTOKEN%7D%7Bid%7D"),
        ("%2e%2e é&\r\nX: y", "%252e%252e%20%C3%A9%26%0D%0AX%3A%20y"),
    ] {
        wf.result("delete", json!({"id": id, "why": id}));
        assert_eq!(mock.all().pop().unwrap().path, format!("orders/{encoded}?why={encoded}"));
    }
    let sent = mock.count();
    for id in ["", ".", "..", "../admin", "a/../../b", "..\\x", "..;"] {
        came_to(&wf.call("get", json!({"id": id})), "refused", "another path");
    }
    assert_eq!(mock.count(), sent);
}

#[test]
fn a_status_can_mean_none_and_an_error_keeps_no_secret() {
    let mock = Mock::new(|request| match &*request.path {
        "orders/gone" => Answer::Http(404, "<html>".into()),
        _ => Answer::Http(401, format!("bad token {}", request.headers["authorization"])),
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines_with(api(&deployment), &[("API", &mock.url), ("TOKEN", TOKEN)]);
    assert_eq!(wf.result("get", json!({"id": "gone"})), Value::Null);
    came_to(&wf.call("get", json!({"id": "W1"})), "failed", "bad token Bearer ${TOKEN}");
    assert!(!deployment.wf(&["export"]).ok().contains(TOKEN));
}

#[test]
fn an_unfit_environment_stops_the_start() {
    let deployment = Deployment::new();
    let file = api(&deployment);
    for (url, token, cause) in [
        ("http://127.0.0.1:1", "", "the variable TOKEN is not set"),
        ("http://127.0.0.1:1", "a\nb", "line break"),
        ("nonsense", TOKEN, "tool `get`"),
    ] {
        Exit::of(deployment.command().args(["run", file, "--json"]).envs([("API", url), ("TOKEN", token)]))
            .refused(cause);
    }
    let file = deployment.jobs("", &[("get", "id: Text", r#"returns: "Text", via: Http(url: "${API}/{id}")"#)]);
    Exit::of(deployment.command().args(["run", file, "--json"]).env("API", "http:/")).refused("tool `get`");
}

#[test]
fn a_request_that_could_go_astray_does_not_load() {
    let deployment = Deployment::new();
    for (via, problem) in [
        (r#"url: "http://{id}/x""#, "cannot be part of the host"),
        (r#"url: "http://127.0.0.1{id}""#, "cannot be part of the host"),
        (r#"url: "http://127.0.0.1:{id}/x""#, "cannot be part of the host"),
        (r#"url: "${API}{id}""#, "cannot be part of the host"),
        (r#"url: "{id}""#, "starts with http"),
        (r#"url: "http://127.0.0.1/{di}""#, "`di`"),
        (r#"url: "http://127.0.0.1/{id""#, "not closed"),
        (r#"url: "http://127.0.0.1/", method: Delete"#, "make it a `Write`"),
        (r#"url: "http://127.0.0.1/", headers: {"Authorization": "Bearer abc"}"#, "take it from the environment"),
        (r#"url: "http://127.0.0.1/", headers: {"Host": "x"}"#, "sets this header itself"),
        (r#"url: "http://127.0.0.1/", headers: {"X-Id": "{id}"}"#, "cannot stand in a header"),
        (r#"url: "http://127.0.0.1/", none_on: [404]"#, "optional"),
    ] {
        let file = deployment.jobs("", &[("get", "id: Text", &format!(r#"returns: "Text", via: Http({via})"#))]);
        let report = deployment.wf(&["check", file]).finding();
        assert!(report.contains(problem), "{via}: {report}");
    }
}

#[test]
fn a_server_that_asks_for_a_pause_gets_it() {
    let mock = Mock::answering(&[Answer::Headed(429, "Retry-After: 1", String::new()), Answer::ok(json!(7))]);
    let deployment = Deployment::new();
    let file = deployment.jobs("", &[("get", "", r#"returns: "Int""#)]);
    assert_eq!(deployment.lines(file, &mock.flag()).result("get", json!({})), 7);
    let [first, second] = <[_; 2]>::try_from(mock.all()).unwrap();
    assert!(second.at - first.at >= std::time::Duration::from_secs(1));
}
