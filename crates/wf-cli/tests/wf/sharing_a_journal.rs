//! The `wf` command on the journal of a program that embeds wf, and the other way round.

use serde_json::json;
use wf_embed::{Builder, Input, Outcome, Worker, Workflow};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::postgres::{new_database, url};

const TIP: &str = include_str!("../../../wf-embed/examples/tip.ron");

/// The tip workflow under this name, with a `via` that the program replaces.
fn tip(name: &str, bank: &Mock) -> String {
    let via = format!("via: Http(url: {:?}), idempotent_for", bank.url);
    TIP.replace("idempotent_for", &via).replace("name: \"tip\"", &format!("name: {name:?}"))
}

fn program(deployment: &Deployment, workflow: &str) -> Builder {
    let builder = Worker::builder(deployment.path(".wf")).workflow(Workflow::parse(workflow).unwrap()).lexical();
    let builder = builder.tool("pay", async |_| Outcome::Done(json!("OWN")));
    deployment.store.iter().fold(builder, Builder::postgres)
}

/// Gives the request for approval.
async fn ask_for_approval(worker: &Worker, session: &str) -> String {
    let start = Input::from_json(&json!({"start": "tip", "fill": {"amount": 80}})).unwrap();
    worker.send(session, start).await.unwrap();
    worker.send(session, Input::text("yes")).await.unwrap().request.unwrap()
}

fn on_postgres() -> Deployment {
    Deployment { store: Some(url("POSTGRES_URL", &new_database())), ..Deployment::new() }
}

async fn a_command_calls_no_via_in_place_of_a_closure(deployment: &Deployment) {
    let bank = Mock::answering(&[Answer::ok(json!("VIA"))]);
    let start = async || program(deployment, &tip("tip", &bank)).start().await.unwrap();
    let worker = start().await;
    let request = ask_for_approval(&worker, "a").await;
    ask_for_approval(&worker, "b").await;
    worker.stop().await;

    assert_eq!(deployment.sessions(&[]), ["a", "b"]);
    deployment.wf(&["replay", "--all"]).ok();
    deployment.wf(&["approve", "a"]).refused("`pay` of `tip` is supplied by a program that embeds wf");
    assert_eq!(bank.count(), 0);
    assert!(deployment.wf(&["approve", "b", "--tools-at", &bank.url]).ok().contains("VIA"));

    let worker = start().await;
    assert!(worker.approve("a", &request, true, "dee").await.unwrap().say.concat().contains("OWN"));
    worker.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_on_a_programs_folder_calls_no_via_in_place_of_a_closure() {
    a_command_calls_no_via_in_place_of_a_closure(&Deployment::new()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_of_a_program_is_refused_to_wf_run_and_the_other_way_round() {
    let (programs, commands, bank) = (on_postgres(), on_postgres(), Mock::shop());
    a_command_calls_no_via_in_place_of_a_closure(&programs).await;
    let workflow = tip("tip", &bank);
    programs
        .wf(&["run", programs.write("tip.ron", &workflow), "--json"])
        .refused("belongs to a program that embeds wf");

    commands.wf(&["run", commands.write("tip.ron", &workflow), "--json"]).ok();
    let error = program(&commands, &workflow).start().await.err().unwrap();
    assert!(error.code == "cannot_start" && error.message.contains("belongs to `wf run`"), "{error}");

    // The way out that the refusal names.
    let export = commands.write("export.jsonl", &programs.wf(&["export"]).ok());
    commands.wf(&["import", export]).ok();
    assert_eq!(commands.lines("tip.ron", &[]).send(json!({"session": "a", "repair": "help"}))["turn"], 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_keeps_one_programs_closure_from_anothers_session() {
    let (deployment, bank) = (on_postgres(), Mock::shop());
    let start = async |name| program(&deployment, &tip(name, &bank)).start().await.unwrap();
    let (owner, copy, other) = (start("tip").await, start("tip").await, start("other").await);
    let request = ask_for_approval(&owner, "s").await;
    assert!(other.approve("s", &request, true, "dee").await.unwrap_err().message.contains("is supplied by a program"));
    assert!(copy.approve("s", &request, true, "dee").await.unwrap().say.concat().contains("OWN"));
    for worker in [owner, copy, other] {
        worker.stop().await;
    }
}
