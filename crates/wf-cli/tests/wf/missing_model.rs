//! When a model cannot be had, `wf` says so once and goes on.

use std::fs::{self, File};

use serde_json::json;

use crate::harness::{Deployment, Lines};
use crate::mock::{Answer, Mock};
use crate::support::{reached, refund};

fn refund_with_a_hub_that_gives(answer: Answer) {
    let (deployment, hub) = (Deployment::new(), Mock::answering(&[answer]));
    let mut command = deployment.command();
    command.env_remove("WF_MODEL").env("HF_ENDPOINT", &hub.url).env("NO_PROXY", "127.0.0.1");
    command.env("HOME", deployment.path("home")).env("XDG_CACHE_HOME", deployment.path("cache"));
    command.args(["run", refund(), "--json"]).stderr(File::create(deployment.path("stderr")).unwrap());
    let mut wf = Lines::spawn(&mut command);
    let texts = ["my headphones arrived broken, I want my money back", "W1000001", "ana@example.com", "yes"];
    assert_eq!(reached(&texts.map(|text| wf.send(json!({"session": "s", "text": text})))[3]), "done");
    wf.send(json!({"session": "t", "text": "could I have my money back"}));
    wf.finish();
    let stderr = fs::read_to_string(deployment.path("stderr")).unwrap();
    assert!(stderr.matches("lexical reader").count() == 1 && stderr.contains(&hub.url), "{stderr}");
    assert_eq!(deployment.show("s")["turns"][0]["readings"][0]["reader"], "lexical");
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn a_hub_that_does_not_have_it() {
    refund_with_a_hub_that_gives(Answer::status(404));
}

#[test]
fn a_hub_that_sends_other_bytes() {
    refund_with_a_hub_that_gives(Answer::Http(200, "not the model".into()));
}

#[test]
fn multilingual_asks_for_each_languages_own_model_when_it_is_needed() {
    let (deployment, hub) = (Deployment::new(), Mock::answering(&[Answer::status(404)]));
    let mut command = deployment.command();
    command.env("WF_MODEL", "multilingual").env("HF_ENDPOINT", &hub.url).env("NO_PROXY", "127.0.0.1");
    command.args(["run", refund(), "--json", "--model-dir", "models"]);
    let mut wf = Lines::spawn(command.stderr(File::create(deployment.path("stderr")).unwrap()));
    let warnings = |about: &str| fs::read_to_string(deployment.path("stderr")).unwrap().matches(about).count();
    let asked_for = || (warnings("/all-MiniLM-L6-v2/"), warnings("/paraphrase-multilingual-MiniLM-L12-v2/"));

    wf.send(json!({"session": "en", "text": "could I have my money back"}));
    assert_eq!(asked_for(), (1, 0));
    for session in ["es", "es-again"] {
        let turn = wf.send(json!({"session": session, "text": "necesito un reembolso urgente", "language": "es"}));
        assert_eq!((&turn["readers"], &turn["flow"]), (&json!(["lexical"]), &json!("refund")));
    }
    assert_eq!(asked_for(), (1, 1));
    assert_eq!(warnings("models/multilingual"), 1);
    wf.finish();
}

#[test]
fn the_english_model_is_not_asked_about_another_language() {
    let (deployment, hub) = (Deployment::new(), Mock::answering(&[Answer::status(404)]));
    let mut command = deployment.command();
    command.env("WF_MODEL", "embedded").env("HF_ENDPOINT", &hub.url).env("NO_PROXY", "127.0.0.1");
    let mut wf = Lines::spawn(command.args(["run", refund(), "--json", "--model-dir", "models"]));
    let turn = wf.send(json!({"session": "s", "text": "necesito un reembolso urgente", "language": "es"}));
    assert_eq!((&turn["readers"], &turn["flow"], hub.count()), (&json!(["lexical"]), &json!("refund"), 0));
}
