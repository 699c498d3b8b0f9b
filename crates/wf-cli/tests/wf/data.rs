//! `wf export`, `import` and `backup`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Mock, shop};
use crate::service::{ADMIN, ASYNC, answer, bearer, failure};
use crate::support::{Exit, large_refund, reached, refund, small_refund, with, yes};

fn import(deployment: &Deployment, export: impl AsRef<[u8]>) -> Exit {
    fs::write(deployment.path("in.jsonl"), export).unwrap();
    deployment.wf(&["import", "in.jsonl"])
}

fn two_sessions() -> String {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [small_refund("a"), small_refund("b")] {
        wf.send(input);
    }
    deployment.wf(&["export"]).ok()
}

#[test]
fn sessions_move_to_another_deployment_and_go_on_there() {
    let (from, to) = (Deployment::new(), Deployment::new());
    let service = from.serve(refund(), &[]);
    let asked = service.send(with(small_refund("asked"), "id", "m1"));
    for input in [large_refund("pending"), yes("pending")] {
        service.send(input);
    }
    let created = service.request("POST /v1/sessions", &[], "").1;
    let export = from.wf(&["export"]).ok();
    assert!(export.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    let service = to.serve(refund(), &[]);
    assert_eq!(import(&to, &export).ok(), "Imported 3 sessions.\n");
    assert_eq!(to.wf(&["export"]).ok(), export);
    assert_eq!(service.send(with(small_refund("asked"), "id", "m1")), asked);
    assert_eq!(reached(&service.send(yes("asked"))), "done");
    assert_eq!(reached(&to.wf(&["approve", "pending", "--json"]).json()), "done");
    let hello = json!({"session": created["session"], "text": "hello"});
    assert_eq!(service.message(&[&bearer(&created["token"])], hello).1["turn"], 2);
    assert_eq!(import(&to, &export).ok(), "Imported 0 sessions; 3 already there.\n");
    assert_eq!(from.wf(&["export", "asked"]).ok().matches("{\"session\"").count(), 1);
    from.wf(&["export", "nobody", "-o", "out.jsonl"]).refused("no session");
    assert!(!from.path("out.jsonl").exists());
    from.wf(&["export", "-o", ".wf/journal.redb"]).refused("data folder");
    for (route, body) in
        [("POST /v1/export", r#"{"sessions": []}"#), ("POST /v1/import", "junk\n"), ("POST /v1/import", "")]
    {
        assert_eq!(failure(service.request(route, &[ADMIN], body)), "400 invalid_input", "{route} {body}");
    }
}

#[test]
fn an_export_replays_with_no_store() {
    let deployment = Deployment::new();
    let file = deployment.write("all.jsonl", &two_sessions());
    assert_eq!(
        deployment.wf(&["replay", "--all", "--export", file]).ok(),
        "Replayed 2 sessions: 2 went as recorded.\n"
    );
    assert!(deployment.wf(&["replay", "b", "--export", file]).ok().contains("Refund $49.90"));
    deployment.wf(&["replay", "c", "--export", file]).refused("no session `c`");
    assert!(!deployment.path(".wf").exists());
}

#[test]
fn an_export_imports_the_same_however_it_was_saved() {
    let export = two_sessions();
    for saved in [
        format!("\u{feff}{}", export.replace('\n', "\r\n")),
        export.replace('\n', "\n\n"),
        export.trim_end().to_owned(),
        export.repeat(2),
    ] {
        let deployment = Deployment::new();
        import(&deployment, saved).ok();
        assert_eq!(deployment.wf(&["export"]).ok(), export);
    }
}

#[test]
fn what_cannot_be_imported_is_named_and_the_rest_is_taken() {
    let (export, deployment) = (two_sessions(), Deployment::new());
    let utf_16: Vec<u8> = "\u{feff}".encode_utf16().chain(export.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for (file, cause) in [
        (&b""[..], "empty"),
        (b"a,b\n1,2\n", "begins with"),
        (&utf_16, "UTF-8"),
        (b"{\"export\":{\"format\":2}}\n", "upgrade"),
    ] {
        import(&deployment, file).refused(cause);
    }
    assert!(!deployment.path(".wf").exists());
    let forged = import(&deployment, export.replacen("Refund $49.90", "Refund $94.90", 1)).finding();
    assert!(forged.contains("session a: it does not replay") && forged.contains("Imported 1 session"), "{forged}");
    assert!(import(&deployment, &export[..export.len() - 200]).finding().contains("cut short"));
    assert_eq!(deployment.sessions(&[]), ["a", "b"]);
    assert!(
        import(&deployment, two_sessions()).finding().contains("session a: the journal has a session of that name")
    );
}

#[test]
fn a_write_in_flight_starts_as_unknown_in_a_backup_and_in_an_import() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|it| it.path == "issue_refund", shop));
    let service = deployment.serve(refund(), &mock.flag());
    service.send(small_refund("s"));
    let held = service.begin_message(&[], yes("s"));
    mock.wait_for("issue_refund", 1);
    let (restored, imported) = (Deployment::new(), Deployment::new());
    deployment.wf(&["backup", restored.path(".wf").to_str().unwrap()]).ok();
    assert!(import(&imported, deployment.wf(&["export"]).ok()).ok().contains("`wf resolve`, in: s"));
    drop(gate);
    assert_eq!(reached(&answer(held).1), "done");
    for copy in [restored, imported] {
        let service = copy.serve(refund(), &mock.flag());
        assert_eq!(service.send(yes("s"))["expects"]["kind"], "operator");
        assert_eq!(reached(&copy.wf(&["resolve", "s", "--done", r#"{"refund_id": "R1"}"#, "--json"]).json()), "done");
        copy.wf(&["replay", "s"]).ok();
    }
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1), "not even a tool that honours keys is sent it again");
}

#[test]
fn a_copy_does_not_send_the_write_that_a_waiting_input_leads_to() {
    let (deployment, (mock, gate)) = (Deployment::new(), Mock::gated(|it| it.path == "find_order", shop));
    let service = deployment.serve(refund(), &mock.flag());
    for input in [small_refund("s"), with(yes("s"), "after", 1)] {
        assert_eq!(service.message(&[ASYNC], input).0, 202);
    }
    let (restored, imported) = (Deployment::new(), Deployment::new());
    deployment.wf(&["backup", restored.path(".wf").to_str().unwrap()]).ok();
    import(&imported, deployment.wf(&["export"]).ok()).ok();
    drop(gate);
    assert_eq!(reached(&deployment.settled("s", "idle")), "done");
    for copy in [restored, imported] {
        let service = copy.serve(refund(), &mock.flag());
        assert_eq!(copy.settled("s", "operator")["calls"][0]["outcome"], "unknown");
        copy.wf(&["resolve", "s", "--done", r#"{"refund_id": "R1"}"#]).ok();
        assert_eq!(reached(&service.send(small_refund("s"))), "confirm");
        assert_eq!(reached(&service.send(with(yes("s"), "after", 4))), "done");
    }
    assert_eq!(mock.requests("issue_refund").len(), 3);
}

#[test]
fn a_backup_under_load_has_all_that_was_acknowledged_and_the_databases() {
    let (deployment, restored) = (Deployment::new(), Deployment::new());
    let (service, to) = (deployment.serve(refund(), &[]), restored.path(".wf"));
    for input in [small_refund("done"), yes("done"), large_refund("asked")] {
        service.send(input);
    }
    std::thread::scope(|scope| {
        let backup = scope.spawn(|| deployment.wf(&["backup", to.to_str().unwrap(), "--json"]).json());
        (0..).take_while(|_| !backup.is_finished()).for_each(|n| _ = service.send(large_refund(&format!("load{n}"))));
        assert_eq!(backup.join().unwrap()["databases"], json!(["refund.store.sqlite"]));
    });
    deployment.wf(&["backup", to.to_str().unwrap()]).refused("new or empty");
    assert_eq!(
        (restored.show("done"), restored.refunds()),
        (deployment.show("done"), vec!["W1000001 49.90".to_owned()])
    );
    assert_eq!(reached(&restored.serve(refund(), &[]).send(yes("asked"))), "approve");
    restored.wf(&["replay", "--all"]).ok();
}
