//! Which entry of `say` only lists the options.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::support::each;

const PAINT: &str = r#"Workflow(
    format: 1, name: "paint",
    flows: {"paint": Flow(
        about: "choose a paint", examples: ["choose a paint"],
        slots: {"colour": "Text", "finish": "Finish"},
        states: {
            "welcome": Say(say: "1. dark red\n2. light red\n3. green"),
            "colour": Ask(slot: "colour", from: "['dark red', 'light red', 'green']", say: "Which colour?"),
            "finish": Ask(slot: "finish", say: "Matt or gloss?"),
            "done": End(say: "{{ colour }}, {{ finish }}"),
        },
    )},
    types: {"Finish": OneOf(["matt", "gloss"])},
)"#;
const LIST: &str = "1. dark red\n2. light red\n3. green";

#[test]
fn the_list_is_marked_in_turns_and_transcripts_and_no_other_text_is() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.write("paint.ron", PAINT), &[]);
    let say = |text: &str| service.send(json!({"session": "s", "text": text}));
    // Its turn takes a second step, to read the message again for the options. The author's own list is not marked.
    let asked = say("choose a paint");
    assert_eq!((&asked["say"], &asked["listing"]), (&json!([LIST, "Which colour?", LIST]), &json!(2)));
    let repeated = service.send(json!({"session": "s", "repair": "repeat"}));
    assert_eq!((&repeated["say"], &repeated["listing"]), (&json!(["Which colour?", LIST]), &json!(1)));
    // Each has options, and no text that only lists them.
    for turn in [service.send(json!({"session": "s", "repair": "wait"})), say("red"), say("dark red")] {
        assert!(turn["expects"]["options"].is_array() && turn.get("listing").is_none(), "{turn}");
    }
    let mut messages = service.request("GET /v1/sessions/s/messages", &[], "").1["messages"].take();
    assert_eq!(each(&messages, "listing")[..4], [Value::Null, Value::Null, Value::Null, json!(true)]);
    messages.as_array_mut().unwrap().retain(|it| it.get("listing").is_some());
    assert_eq!((each(&messages, "turn"), each(&messages, "text")), (vec![json!(1), json!(2)], vec![json!(LIST); 2]));
    deployment.wf(&["replay", "--all"]).ok();
}
