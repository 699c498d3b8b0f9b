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
    // So small a model misreads nearly all. The customer tries each answer in a sentence, and then gives it bare.
    let mut tried = std::collections::HashSet::new();
    while deployment.refunds().is_empty() {
        let last = turns.last().unwrap();
        assert!(turns.len() < 30, "{turns:#?}");
        let slot = last["expects"]["slot"].as_str();
        let mut answer =
            |sentence, bare| text("s", if tried.insert(slot.map(str::to_owned)) { sentence } else { bare });
        let input = match (last["flow"].as_str(), slot) {
            (Some("refund"), Some("order_id")) => answer("The slip shows order number W1000001 on it", "W1000001"),
            (Some("refund"), Some("email")) => answer("I probably used ana@example.com back then", "ana@example.com"),
            (Some("refund"), Some("reason")) => answer("The left speaker is damaged and crackles", "damaged"),
            (Some("refund"), None) => text("s", "yes"),
            (Some(_), _) => text("s", "never mind"),
            (None, _) => json!({"session": "s", "start": "refund"}),
        };
        turns.push(wf.send(input));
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
