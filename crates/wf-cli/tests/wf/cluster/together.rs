//! What workers have to agree on while all goes well.

use serde_json::json;

use super::machines;
use crate::events::Events;
use crate::harness::Deployment;
use crate::mock::{Answer, Mock, shop};
use crate::postgres::{new_database, psql, url};
use crate::service::{ADMIN, ASYNC, Service, answer, bearer};
use crate::support::{each, edited, eventually, large_refund, payment, reached, refund, small_refund, with, yes};

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_workers_that_start_together_in_one_folder_take_turns_in_one_session() {
    let [machine] = machines("POOLER_URL");
    let start = || Service::spawn(machine.command().args(["run", refund()]));
    let workers = std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(start)).map(|it| it.join().unwrap()));
    let created = workers[0].request("POST /v1/sessions", &[], "").1;
    let (session, token) = (created["session"].as_str().unwrap(), bearer(&created["token"]));
    let mut events = Events::open(&workers[0], &format!("{session}/events?after=1"), &[&token]);
    for (text, worker) in
        ["I want a refund", "W1000001", "ana@example.com", "it is broken", "yes"].into_iter().zip([1, 2, 1, 0, 2])
    {
        let turn = workers[worker].message(&[&token], json!({"session": session, "text": text})).1;
        assert_eq!(events.next(), Some(turn));
    }
    assert_eq!(machine.refunds(), ["W1000001 49.90"]);
    let admin = bearer(&json!(std::fs::read_to_string(machine.path(".wf/admin.token")).unwrap().trim()));
    for worker in &workers {
        assert_eq!(worker.request("GET /v1/workflows/refund/traffic", &[&admin], "").1["messages"], 5);
    }
    assert_eq!(workers[1].request(&format!("DELETE /v1/sessions/{session}"), &[&admin], "").0, 200);
    assert_eq!(events.next(), None);
    assert_eq!(reached(&workers[2].send(json!({"session": session, "start": "order_status"}))), "ask_order");
    assert!(workers.into_iter().all(|it| !it.stop().contains("test-password")));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_gives_racing_inputs_a_turn_each_and_a_yes_one_refund() {
    let (machines, tools) = (machines::<3>("POSTGRES_URL"), Mock::shop());
    let workers = machines.each_ref().map(|it| it.serve(refund(), &tools.flag()));
    let race = |input: &dyn Fn(usize) -> serde_json::Value| {
        let sent: Vec<_> = (0..12).map(|index| workers[index % 3].begin_message(&[], input(index))).collect();
        let turns = sent.into_iter().map(answer).inspect(|it| assert_eq!(it.0, 200, "{}", it.1));
        let mut numbers: Vec<_> = turns.map(|it| it.1["turn"].as_u64().unwrap()).collect();
        numbers.sort();
        numbers
    };
    for session in (0..10).map(|it| format!("s{it}")) {
        assert_eq!(race(&|_| with(small_refund(&session), "id", "first")), [1; 12]);
        assert!(race(&|index| with(with(yes(&session), "after", 1), "id", index.to_string())).into_iter().eq(2..14));
        // Whoever finds the turn under way waits for its end.
        workers[0].send(small_refund(&session));
        assert_eq!(race(&|_| with(yes(&session), "id", "last")), [15; 12]);
    }
    assert_eq!(tools.attempts_and_keys("issue_refund"), (20, 20));
    assert_eq!(machines[0].wf(&["replay", "--all", "--json"]).json()["same"], 10);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_holds_a_session_for_the_worker_whose_write_is_in_flight() {
    let (machines, (tools, gate)) = (machines::<2>("POSTGRES_URL"), Mock::gated(|it| it.path == "issue_refund", shop));
    let [one, other] = machines.each_ref().map(|it| it.serve(refund(), &tools.flag()));
    one.send(small_refund("s"));
    let paying = one.begin_message(&[], yes("s"));
    tools.wait_for("issue_refund", 1);
    let waiting = other.begin_message(&[], json!({"session": "s", "cancel": true}));
    machines[1].wf(&["erase", "s"]).refused("has a write in flight");
    // Beyond the lease, which a worker that is alive renews.
    std::thread::sleep(std::time::Duration::from_secs(8));
    drop(gate);
    assert_eq!((reached(&answer(paying).1), &answer(waiting).1["turn"]), ("done", &json!(3)));
    assert_eq!(tools.requests("issue_refund").len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_workers_share_a_rate_and_a_day_s_budget() {
    let (machines, bank) = (machines::<2>("POSTGRES_URL"), Mock::new(|_| Answer::ok(json!({"id": "P"}))));
    let agent = r#"budgets: (day: (calls: 3)), agents: {"till": Agent(tools: ["pay"], rates: {"pay": (calls: 2, per: "1d")})}, flows:"#;
    let model = Mock::new(|request| crate::llm::reply(request, r#"{"requests": []}"#, None));
    let options =
        ["--tools-at", &bank.url, "--model", "ollama:m,lexical", "--model-url", &model.url, "--model-within", "60s"];
    let workers = machines.each_ref().map(|it| {
        let text = edited(it.path(it.payment("")), &[("flows:", agent), ("about:", "agent: \"till\", about:")]);
        it.serve(it.write("pay.ron", &text), &options)
    });
    let all = |input: &dyn Fn(&str) -> serde_json::Value| {
        let sent: Vec<_> =
            (0..8).map(|index| workers[index % 2].begin_message(&[], input(&index.to_string()))).collect();
        sent.into_iter().for_each(|it| assert_eq!(answer(it).0, 200));
    };
    // Racing for one write spends one call of the rate.
    workers[0].send(payment("raced"));
    let racing: Vec<_> = workers.iter().map(|it| it.begin_message(&[], with(yes("raced"), "id", "yes"))).collect();
    racing.into_iter().for_each(|it| assert_eq!(reached(&answer(it).1), "done"));
    all(&payment);
    all(&yes);
    all(&|session| json!({"session": session, "text": "the gadget is kaput, what now"}));
    assert_eq!((bank.count(), model.count()), (2, 3));
    assert_eq!(
        workers[0].request("GET /v1/workflows/pay/spend?days=1", &[ADMIN], "").1["spending"][0]["days"][0]["calls"],
        3
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_has_one_worker_deliver_every_turn_and_another_take_that_over() {
    let (machines, tools, receiver) =
        (machines::<2>("POSTGRES_URL"), Mock::shop(), Mock::answering(&[Answer::status(204)]));
    let start = |machine: &crate::harness::Deployment| {
        let mut command = machine.command();
        command
            .env("WF_WEBHOOK_SECRET", "MDEyMzQ1Njc4OWFiY2RlZg==")
            .env("WF_WEBHOOK", format!("{}/hook", receiver.url));
        Service::spawn(command.args(["run", refund()]).args(tools.flag()))
    };
    let first = start(&machines[0]);
    first.message(&[ASYNC], large_refund("s"));
    receiver.wait_for("hook", 1);
    let second = start(&machines[1]);
    second.message(&[ASYNC], yes("s"));
    receiver.wait_for("hook", 2);
    first.stop();
    machines[0].wf(&["approve", "s"]).ok();
    eventually(|| (receiver.count() == 3).then_some(()));
    second.stop();
    assert_eq!(each(&receiver.all().into_iter().map(|it| it.args).collect(), "turn"), [1, 2, 3]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_that_was_restored_by_its_own_means_repeats_no_write() {
    let (original, copy, mock) = (new_database(), new_database(), Mock::answering(&[Answer::ok(json!({"id": "R"}))]));
    let serve = |database: &str| {
        let machine = Deployment { store: Some(url("POSTGRES_URL", database)), ..Deployment::new() };
        (machine.serve(machine.payment(""), &mock.flag()), machine)
    };
    serve(&original).0.send(payment("s"));
    psql("postgres", &format!("drop database {copy}"));
    psql("postgres", &format!("create database {copy} template {original}"));
    assert_eq!(reached(&serve(&original).0.send(yes("s"))), "done");
    assert_eq!(serve(&copy).0.send(yes("s"))["expects"]["kind"], "operator");
    assert_eq!(mock.count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_workers_share_the_limit_on_guesses() {
    let (machines, tools) = (machines::<2>("POSTGRES_URL"), Mock::shop());
    let workers = machines.each_ref().map(|it| it.serve(refund(), &tools.flag()));
    let is_tested = |number: &usize| {
        let fill = json!({"order_id": "W1000001", "email": format!("x{number}@example.com")});
        let input = json!({"session": format!("s{number}"), "start": "refund", "fill": fill});
        workers[number % 2].send(input)["expects"]["kind"] != "person"
    };
    assert_eq!((0..30).filter(is_tested).count(), 10);
}
