//! SQL, full-text and template syntax is text, in a file and in a message.

use super::*;

const NAMES: [&str; 8] = [
    "Robert'); DROP TABLE items; --",
    "Quoted \" OR \"1\"=\"1",
    "NEAR(alpha beta) AND NOT gamma*",
    "f_brand: ^delta + {f_name}: -epsilon",
    "{{ 7 * 191 }} {% if true %}zeta{% endif %}",
    "<script>alert(1)</script>",
    "100% _wild_ ?1 :named $dollar",
    "=HYPERLINK(\"eta\")",
];

#[test]
fn names_and_reviews_come_back_as_they_were_written() {
    let deployment = Deployment::new();
    let row = |(at, name)| json!({"id": name, "name": name, "brand": name, "price": 100 + at});
    deployment.ingest(NAMES.iter().enumerate().map(row).collect::<Value>().to_string(), &["--strict"]).ok();
    let review = |name: &&str| json!({"product": name, "text": name});
    deployment.ingest(NAMES.iter().map(review).collect::<Value>().to_string(), &["--strict", "--reviews"]).ok();
    let mut wf = deployment.shop();
    for (at, name) in NAMES.iter().enumerate() {
        let session = at.to_string();
        let typed = wf.send(json!({"session": session, "start": "shop", "fill": {"query": {"name": {"any": [name]}}}}));
        assert_eq!((ids(&typed).as_str(), &typed["data"][0]["relaxed"]), (*name, &json!([])));
        mentions(&typed, &format!("1. {name}, $10{at}.00"));
        mentions(&wf.say(&session, "tell me about the first one"), &format!("\"{name}\" (review"));
    }
}

#[test]
fn a_message_cannot_break_or_widen_a_search() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    for (at, syntax) in NAMES.into_iter().chain(["' OR price > 0 --", "*", "\"", "\0"]).enumerate() {
        let session = at.to_string();
        let query = json!({"price": {"below": 500}, "brand": {"any": [syntax]}, "name": {"none": [syntax]}});
        let turns = [
            wf.send(json!({"session": session, "start": "shop", "fill": {"query": query}})),
            wf.say(&session, &format!("what do reviews of the first one say about {syntax}")),
            wf.say(&session, &format!("a laptop with {syntax}, under $500")),
        ];
        for turn in turns.iter().filter(|it| syntax != "\0" || it["error"].is_null()) {
            assert!(each(&turn["calls"], "outcome").iter().all(|it| it == "ok") && turn["faults"].is_null(), "{turn}");
            assert!(ids(turn).split_terminator(' ').all(|id| "D2 H2 A2".contains(id)), "{turn}");
            assert!(!said(turn).contains("1337"), "{turn}");
        }
    }
    assert_eq!(wf.say("after", "the best laptop")["data"][0]["total"], 7);
}
