//! A whole refund through a real Ollama, which `.ci/ollama` starts.

use serde_json::json;

use super::*;
use crate::support::{reached, refund};

#[test]
#[ignore = "needs Ollama: run it with .ci/ollama"]
fn a_refund_through_a_real_ollama() {
    let host = std::env::var("OLLAMA_HOST").expect("OLLAMA_HOST names the server, as .ci/ollama sets it");
    let deployment = Deployment::new();
    let run = |model: &str| {
        let mut command = deployment.command();
        command.args(["run", refund(), "--json", "--model", model, "--model-within", "5m"]).env("OLLAMA_HOST", &host);
        command
    };
    let mut wf = Lines::spawn(&mut run("ollama:smollm2:360m,lexical"));
    let mut turns = vec![wf.send(text("s", "I would be grateful for a refund of the gadget that I bought"))];
    // So small a model misreads much. The customer answers whatever is asked, in sentences that no parser reads whole.
    while deployment.refunds().is_empty() {
        let last = turns.last().unwrap();
        assert!(turns.len() < 12, "{turns:#?}");
        let message = match (last["flow"].as_str(), last["expects"]["slot"].as_str()) {
            (Some("refund"), Some("order_id")) => "The slip shows order number W1000001 on it",
            (Some("refund"), Some("email")) => "I probably used the email ana@example.com back then",
            (Some("refund"), Some("reason")) if last["models"].is_array() && last["turn"] != json!(3) => "damaged",
            (Some("refund"), Some("reason")) => "The left speaker is damaged and crackles",
            (Some("refund"), None) => "yes",
            (Some(_), _) => "never mind",
            (None, _) => "I want a refund",
        };
        turns.push(wf.send(text("s", message)));
    }
    println!("{}", deployment.wf(&["show", "s"]).ok());
    assert_eq!((reached(turns.last().unwrap()), deployment.refunds()), ("done", vec!["W1000001 49.90".to_owned()]));
    let answered: Vec<_> = turns.iter().filter(|it| it["readers"] == json!(["ollama:smollm2:360m"])).collect();
    assert!(
        answered.len() >= 3 && answered.iter().all(|it| it["models"][0]["usage"]["input_tokens"].as_u64() > Some(300))
    );
    assert!(turns.iter().flat_map(attempts).all(|it| it == "ok"), "{turns:#?}");
    wf.finish();
    deployment.wf(&["replay", "s"]).ok();

    let exit = crate::support::Exit::of(run("ollama:no-such-model,lexical").args(["--say", MESSAGE]));
    assert!(exit.code == Some(2) && exit.err.contains("check the model's name"), "{exit:?}");
}
