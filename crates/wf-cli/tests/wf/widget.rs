//! Serving the widget's files. `tests/widget` runs them in a browser.

use std::fs;

use crate::harness::{Deployment, repository};
use crate::service::Service;
use crate::support::refund;

#[test]
fn any_page_may_load_the_widget_even_with_no_inspector_and_need_not_load_it_twice() {
    let deployment = Deployment::new();
    let run = ["run", refund(), "--no-inspector"];
    let service = Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "c").args(run));
    for (path, file) in [("/widget.js", "loader.js"), ("/widget/main.js", "main.js")] {
        let get = |header: &str| service.raw(&format!("GET {path}"), &["Origin: https://other.example", header]);
        let answer = get("If-None-Match: \"another\"");
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        assert_eq!(body, fs::read_to_string(repository("crates/wf-server/widget").join(file)).unwrap());
        assert!(head.contains("text/javascript") && head.contains("access-control-allow-origin: *"), "{head}");
        let tag = head.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
        assert_eq!(&get(&format!("If-None-Match: W/{tag}"))[9..12], "304");
    }
    assert_eq!(&service.raw("GET /", &[])[9..12], "404");
}
