//! The commands on a database, and moving a deployment into one and out.

use super::machines;
use crate::harness::Deployment;
use crate::mock::Mock;
use crate::support::{Exit, each, edited, large_refund, payment, reached, refund, small_refund, yes};

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_serves_the_commands_of_a_machine_with_no_worker() {
    let ([server, laptop], tools) = (machines("POOLER_URL"), Mock::shop());
    laptop.wf(&["sessions"]).refused("there is none");
    let worker = server.serve(refund(), &tools.flag());
    [large_refund("s"), yes("s"), small_refund("t")].into_iter().for_each(|input| _ = worker.send(input));
    assert!(server.wf(&["inspector"]).ok().contains(&worker.address));
    assert_eq!(laptop.sessions(&["--status", "approval", "--search", "649"]), ["s"]);
    assert!(laptop.wf(&["why", "s"]).ok().contains("order.total > 500"));
    assert!(!laptop.path(".wf").exists());
    laptop.wf(&["fork", "s", "--as", "copy"]).ok();
    assert!(laptop.wf(&["approve", "s"]).ok().contains("Done: $649.00"));
    assert_eq!(tools.requests("issue_refund").len(), 1);
    assert_eq!(laptop.wf(&["audit", "--json"]).json()["totals"]["writes"], 1);
    laptop.wf(&["backup", "copy"]).ok();
    assert_eq!(
        laptop.wf(&["erase", "--customer", "ben@example.com", "--json"]).json()["erased"],
        serde_json::json!(["copy", "s"])
    );
    assert_eq!((server.sessions(&[]), reached(&worker.send(yes("t")))), (vec!["t".into()], "done"));
    let restored = Deployment { store: None, ..laptop };
    assert_eq!(restored.wf(&["replay", "--all", "--json", "--data", "copy"]).json()["same"], 3);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_takes_a_deployment_and_gives_it_back_with_its_timers() {
    let ([database], file, back, bank) =
        (machines("POSTGRES_URL"), Deployment::new(), Deployment::new(), crate::load::bank());
    let waits = "\"one\": Wait(for: \"2s\"), \"two\": Wait(for: \"1d\"), \"done\": End(";
    let text = edited(file.path(file.payment("")), &[("\"done\": End(", waits)]);
    let move_to = |from: &Deployment, to: &Deployment| {
        let mut export = from.command().arg("export").stdout(std::process::Stdio::piped()).spawn().unwrap();
        assert_eq!(
            Exit::of(to.command().args(["import", "--moved", "--json"]).stdin(export.stdout.take().unwrap())).json()["imported"],
            2
        );
        assert!(export.wait().unwrap().success());
    };
    let mut wf = file.lines(file.write("pay.ron", &text), &bank.flag());
    [payment("asked"), payment("timed"), yes("timed")].into_iter().for_each(|input| _ = wf.send(input));
    wf.finish();
    move_to(&file, &database);
    let worker = database.serve(database.write("pay.ron", &text), &bank.flag());
    crate::support::eventually(|| (database.show("timed")["state"] == "two").then_some(()));
    worker.stop();
    move_to(&database, &back);
    assert_eq!(each(&back.show("timed")["turns"], "input").iter().filter(|it| **it == "deadline").count(), 1);
    assert_eq!(back.show("timed"), database.show("timed"));
    assert_eq!(reached(&back.lines(back.write("pay.ron", &text), &bank.flag()).send(yes("asked"))), "one");
}

#[test]
fn a_store_that_cannot_be_used_is_refused_without_its_password() {
    for (url, cause) in [
        ("postgres://wf:hunter2@127.0.0.1:1/wf", "PostgreSQL at 127.0.0.1:1/wf: error connecting"),
        ("mysql://wf:hunter2@127.0.0.1/wf", "is not like postgres://"),
        ("postgres://127.0.0.1:1/hunter2@127.0.0.1/wf", "percent-encoded"),
        ("postgres://127.0.0.1:1?hunter2@127.0.0.1/wf", "percent-encoded"),
        ("postgres://wf:hunter2@127.0.0.1:1/wf?sslmode=perhaps", "sslmode is"),
        ("", "is not like postgres://"),
    ] {
        for command in [&["run", refund(), "--json"][..], &["sessions"]] {
            let exit = Deployment::new().wf(&[command, &["--store", url]].concat());
            assert!(!exit.err.contains("hunter2"), "{exit:?}");
            exit.refused(cause);
        }
    }
}
